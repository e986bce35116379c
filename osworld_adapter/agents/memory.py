"""One task's copies of the agent: a process for each path, or the means to make one again."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from alpha.search.records import Path
from osworld_adapter.agents.process import AgentFailed, Process
from osworld_adapter.agents.turns import Turn

# Beyond this many, the process that was used least recently ends, if its path can be repeated.
MAX_PROCESSES = 32
START = ""

Build = Callable[[], Coroutine[Any, Any, Process]]
Repeat = Callable[[Process, Path, Turn], Coroutine[Any, Any, None]]


@dataclass
class Memory:
    build: Build
    """Gives a process with an agent that has just been reset."""
    repeat: Repeat
    """Has a new fork take a turn again, at the end of a path."""
    _processes: dict[str, Process] = field(default_factory=dict)
    """By the id of their last turn. The least recently used comes first."""
    _irreplaceable: set[str] = field(default_factory=set)
    _locks: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))

    async def fork(self, path: Path) -> Process:
        """A new process whose agent has taken exactly this path. It is waiting for its request."""
        turns = [Turn.model_validate(step.proposal.state) for step in path.steps]
        ids = [START, *(turn.id for turn in turns)]
        # The samples of one expansion wait for one of them to rebuild the agent.
        async with self._locks[ids[-1]]:
            depth, process = len(turns), None
            while depth >= 0 and not (process := await self._fork(ids[depth])):
                depth -= 1
            if not process:
                process, depth = await self._continue(START, await self.build()), 0
            for at, turn in enumerate(turns[depth:], depth):
                try:
                    await self.repeat(process, Path(start=path.start, steps=path.steps[:at]), turn)
                except AgentFailed as error:
                    problem = f"its memory could not be rebuilt from the journal, at step {at + 1}: {error}"
                    raise AgentFailed(problem, error.traceback) from None
                process = await self._continue(turn.id, process)
            return process

    def keep(self, id: str, process: Process, *, repeatable: bool = True) -> None:
        self._drop(id)
        self._processes[id] = process
        if not repeatable:
            self._irreplaceable.add(id)
        spare = [each for each in self._processes if each not in self._irreplaceable and each != START]
        for each in spare[:-MAX_PROCESSES]:
            self._drop(each)

    def close(self) -> None:
        for id in [*self._processes]:
            self._drop(id)

    async def _continue(self, id: str, process: Process) -> Process:
        self.keep(id, process)
        if not (fork := await self._fork(id)):
            raise AgentFailed("its process ended while it waited")
        return fork

    async def _fork(self, id: str) -> Process | None:
        if not (process := self._processes.pop(id, None)):
            return None
        if process.forks:
            self._processes[id] = process
        try:
            with suppress(OSError):
                return await process.fork()
            self._drop(id)
            return None
        finally:
            if not process.forks:
                process.close()

    def _drop(self, id: str) -> None:
        if process := self._processes.pop(id, None):
            process.close()
