"""The desktop's processes, as one tree that has no capability."""

import ctypes
import os
import signal
import socket
import subprocess
from collections.abc import Callable

DOOR = "\0guest"
"""Where the guest is handed its connections."""
POWERLESS = ("/usr/bin/setpriv", "--inh-caps=-all", "--ambient-caps=-all")
# It is given the archive as its input, and the guest's listening socket as its output.
BOOT = 'tar --extract --directory / && cd && exec alpha-guest -m guest "$@" 3>&1 >/dev/null </dev/null'
PR_CAPBSET_DROP, PR_SET_CHILD_SUBREAPER = 24, 36

prctl = ctypes.CDLL(None).prctl


def renounce_capabilities() -> None:
    """Those that are held still pass to children. None that is given up can be had again."""
    for capability in range(64):
        prctl(PR_CAPBSET_DROP, capability)


def rooted(start: Callable[[], None]) -> int:
    """Start the desktop in a child, which then stays on to adopt whatever detaches itself. Returns its id."""
    problems, report = os.pipe()
    if root := os.fork():
        os.close(report)
        with os.fdopen(problems) as file:
            if problem := file.read():
                raise OSError(problem)
        return root
    try:
        os.setsid()
        prctl(PR_SET_CHILD_SUBREAPER, 1)
        start()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        os.execv(POWERLESS[0], [*POWERLESS, "sleep", "infinity"])
    except OSError as error:
        os.write(report, str(error).encode())
    finally:
        os._exit(1)


def boot(archive: int, variables: dict[str, str], screen: list[int]) -> None:
    with socket.create_server(DOOR, family=socket.AF_UNIX) as door:
        command = [*POWERLESS, "sh", "-c", BOOT, "sh", *map(str, screen)]
        subprocess.Popen(command, env=variables, stdin=archive, stdout=door.fileno())


def await_guest() -> None:
    """Return once the guest has finished with every connection that it was handed."""
    with socket.socket(socket.AF_UNIX) as door:
        door.settimeout(30)
        door.connect(DOOR)
        door.shutdown(socket.SHUT_WR)
        door.recv(1)
