"""The host's handle on one of the agent's processes. `child/__init__.py` describes them."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from alpha.envs.rpc import last_line
from alpha.envs.scratch import Scratch, open_folder

Json = dict[str, Any]
Answer = Callable[[Json], Awaitable[Json]]

CHILD = Path(__file__).with_name("child")
# Under a name of its own, and from no folder on the path, so that it shadows none of the agent's modules.
LAUNCH = """import importlib, sys, types
_, package, folder, first = sys.argv
sys.argv[1:] = []
sys.modules["_agent_alpha"] = types.ModuleType("_agent_alpha")
sys.modules["_agent_alpha"].__path__ = [package]
importlib.import_module("_agent_alpha.processes").main(folder, int(first))"""
MAX_MESSAGE = 200_000_000
# Characters of what a process printed last.
MAX_PRINTED = 10_000
DUMP_SECONDS = 0.3


class AgentFailed(Exception):
    """The agent raised, hung, ended, or gave nothing that can be used."""

    def __init__(self, problem: str, traceback: str = "") -> None:
        super().__init__(problem)
        self.traceback = traceback


class TimedOut(AgentFailed):
    pass


@dataclass
class Process:
    """The agent as it was after some path. It ends when it is closed."""

    _folder: Path
    _reader: asyncio.StreamReader
    _writer: asyncio.StreamWriter
    name: str = ""
    forks: bool = True
    """False if it keeps a thread or a child process. It can then be continued only once."""
    _pidfd: int | None = None

    async def fork(self) -> "Process":
        """Raises `OSError` if this process has gone."""
        with open_folder(self._folder) as folder:
            address = f"/proc/self/fd/{folder}/{self.name}"
            return Process(self._folder, *await asyncio.open_unix_connection(address, limit=MAX_MESSAGE))

    async def perform(self, method: str, arguments: Json, answer: Answer, seconds: float) -> Json:
        """Have a new process carry out its one request. On any exception, it is killed."""
        self.name = uuid.uuid4().hex
        log = self._folder / f"{self.name}.log"
        request, result = {"name": self.name, "method": method, "arguments": arguments}, None
        try:
            async with asyncio.timeout(seconds) as limit:
                return (result := await self._converse(request, partial(_off_the_clock, answer, limit)))
        except TimeoutError:
            # It prints where each of its threads is.
            self._signal(signal.SIGUSR1)
            await asyncio.sleep(DUMP_SECONDS)
            raise TimedOut(f"it took more than agent_timeout, {seconds:g} s", _tail(log)) from None
        except (EOFError, ConnectionError):
            last = last_line(_tail(log).encode()) or "none"
            raise AgentFailed(f"its process ended. Its last output: {last}", _tail(log)) from None
        finally:
            log.unlink(missing_ok=True)
            if result is None:
                self._signal(signal.SIGKILL)
                self.close()

    def close(self) -> None:
        self._writer.close()
        pidfd, self._pidfd = self._pidfd, None
        if pidfd is not None:
            os.close(pidfd)

    async def _converse(self, request: Json, answer: Answer) -> Json:
        while True:
            line = await self._reader.readuntil()
            # A journal cannot hold half of a surrogate pair.
            message = json.loads(json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace"))
            match message["kind"]:
                case "started":
                    self._pidfd = os.pidfd_open(message["pid"])
                    self._send(request)
                case "error":
                    raise AgentFailed(message["problem"], message["traceback"])
                case "done":
                    self.forks = message["forks"]
                    self._send({})
                    return dict(message["result"])
                case _:
                    self._send(await answer(message))

    def _send(self, message: Json) -> None:
        self._writer.write(json.dumps(message).encode() + b"\n")

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            if self._pidfd is not None:
                signal.pidfd_send_signal(self._pidfd, number)


async def _off_the_clock(answer: Answer, limit: asyncio.Timeout, message: Json) -> Json:
    """The wait for a desktop, which may be in use or need restoring, is not the agent's time."""
    loop = asyncio.get_running_loop()
    left = (limit.when() or 0) - loop.time()
    limit.reschedule(None)
    answered = await answer(message)
    limit.reschedule(loop.time() + left)
    return answered


@asynccontextmanager
async def first_process(python: str) -> AsyncIterator[Process]:
    """It has this process's rights, variables and folder. At the end, all that it has started is killed."""
    ours, theirs = socket.socketpair()
    with closing(Scratch()) as scratch:
        with theirs:
            child = await asyncio.create_subprocess_exec(
                *(python, "-c", LAUNCH, CHILD, scratch.path, str(theirs.fileno())),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        process = Process(scratch.path, *await asyncio.open_unix_connection(sock=ours, limit=MAX_MESSAGE))
        try:
            yield process
        finally:
            process.close()
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            await child.wait()


def _tail(log: Path) -> str:
    if not log.exists():
        return ""
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - MAX_PRINTED, 0))
        return file.read().decode(errors="replace")
