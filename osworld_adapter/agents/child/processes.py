"""Wait, and fork for each request."""

import ctypes
import faulthandler
import gc
import os
import select
import signal
import socket
import stat
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .agent import Agent
from .channel import HOST, Json

PR_SET_CHILD_SUBREAPER = 36


def main(folder: str, first: int) -> None:
    """`first` is a connection to the host. When that closes, every process of the agent is killed."""
    # The path of a socket is limited to about 100 bytes.
    sockets = f"/proc/self/fd/{os.open(folder, os.O_RDONLY)}"
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    agent, connection, root = Agent(), socket.socket(fileno=first), os.getpid()
    listener = None
    try:
        while listener := _serve(agent, connection, sockets):
            if not (accepted := _wait(listener, connection)):
                break
            connection = accepted
    finally:
        if os.getpid() == root:
            os.killpg(0, signal.SIGKILL)
        # The children of a process that forks are other branches.
        for child in () if listener and listener.forks else _descendants(os.getpid()):
            with suppress(OSError):
                os.kill(child, signal.SIGKILL)
        os._exit(0)


def _serve(agent: Agent, connection: socket.socket, sockets: str) -> "_Listener | None":
    """Carry out the host's request. Unless it fails, returns the socket at which to wait for the next."""
    request = HOST.open(connection)
    log = os.open(f"{sockets}/{request['name']}.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(log, stream)
    os.close(log)
    faulthandler.register(signal.SIGUSR1, 2)
    work: Callable[..., Json] = getattr(agent, request["method"])
    try:
        result = work(**request["arguments"])
    except BaseException as error:  # noqa: BLE001 - An agent may raise anything, `SystemExit` included.
        problem = f"{type(error).__name__}: {error}"
        HOST.ask("error", problem=problem, traceback=traceback.format_exc())
        return None
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    # What a library starts on import is no part of any path's memory.
    forks = request["method"] == "load" or _can_fork()
    listener = _Listener(f"{sockets}/{request['name']}", forks=forks)
    if forks:
        _disconnect({connection.fileno(), listener.socket.fileno()})
    HOST.ask("done", result=result, forks=forks)
    HOST.release()
    return listener


class _Listener:
    def __init__(self, path: str, *, forks: bool) -> None:
        self.socket, self.forks = socket.socket(socket.AF_UNIX), forks
        self.socket.bind(path)
        self.socket.listen(64)


def _wait(listener: _Listener, lifeline: socket.socket) -> "socket.socket | None":
    """Returns the next connection, in a new fork. A process that cannot fork takes it itself, once."""
    # The collector would write to every page, which forks could then no longer share.
    gc.freeze()
    on_child = signal.signal(signal.SIGCHLD, signal.SIG_IGN) if listener.forks else None
    while listener.socket in select.select([listener.socket, lifeline], [], [])[0]:
        connection, _ = listener.socket.accept()
        if listener.forks and os.fork():
            connection.close()
            continue
        if on_child is not None:
            signal.signal(signal.SIGCHLD, on_child)
        listener.socket.close()
        lifeline.close()
        return connection
    return None


def _can_fork() -> bool:
    """A fork has none of its parent's other threads, and would share its child processes."""
    return threading.active_count() == 1 and not _descendants(os.getpid())


def _descendants(pid: int) -> "list[int]":
    with suppress(OSError):
        files = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for file in files for child in file.read_text().split()]
        return children + [each for child in children for each in _descendants(child)]
    return []


def _disconnect(kept: "set[int]") -> None:
    """Forks must not share a connection to a server. To a pool, each now looks closed by its server."""
    closed, other = socket.socketpair()
    other.close()
    with closed:
        for number in {int(each.name) for each in Path("/proc/self/fd").iterdir()} - kept - {closed.fileno()}:
            with suppress(OSError):
                if stat.S_ISSOCK(os.fstat(number).st_mode) and _is_network(number):
                    os.dup2(closed.fileno(), number, inheritable=False)


def _is_network(number: int) -> bool:
    with socket.socket(fileno=os.dup(number)) as copy:
        return copy.family != socket.AF_UNIX
