"""Throwaway copies of candidates' states, on which a judge may act."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field

from alpha.search.agent import permitted
from alpha.search.node import Node
from alpha.search.protocols import Desktop, Fault, Lease, Pool, Unreachable
from alpha.search.records import Proposal, Step, Verdict
from alpha.search.settings import SearchSettings


@dataclass
class Copies:
    """The copies for one question to the judge."""

    pool: Pool
    settings: SearchSettings
    candidates: Sequence[Node]
    best: Node
    """The node that would be submitted now."""
    steps: dict[int, list[Step]] = field(default_factory=dict)
    """What has been done on the copies of each candidate, by its index."""
    # Only one desktop is sure to be free of pins, so copies take turns.
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    _holder: object = None

    @asynccontextmanager
    async def desktop(self, index: int) -> AsyncIterator[Desktop]:
        if self._holder is asyncio.current_task():
            raise ValueError("a judge can hold only one copy of a desktop at a time")
        async with self._lock, AsyncExitStack() as stack:
            self._holder = asyncio.current_task()
            stack.callback(setattr, self, "_holder", None)
            yield _Copy(self, index, stack)

    def with_steps(self, verdicts: Sequence[Verdict]) -> list[Verdict]:
        return [
            each.model_copy(update={"steps": tuple(self.steps[index])}) if index in self.steps else each
            for index, each in enumerate(verdicts)
        ]


@dataclass
class _Copy:
    _copies: Copies
    _index: int
    _stack: AsyncExitStack
    _lease: Lease | None = None
    _problem: str | None = None

    async def step(self, proposal: Proposal) -> Step:
        permitted(proposal, self._copies.settings)
        if not self._problem:
            try:
                self._lease = self._lease or await self._restore()
                step = await self._lease.step(proposal)
            except Unreachable:
                self._problem = "the state came out differently when it was restored"
            except Fault as fault:
                # The pool closes a desktop whose lease ends in a fault, and journals why.
                self._problem = "the copy of the desktop stopped working"
                with suppress(Fault):
                    await self._stack.__aexit__(type(fault), fault, None)
            else:
                self._copies.steps.setdefault(self._index, []).append(step)
                return step
        raise Unreachable(self._problem)

    async def _restore(self) -> Lease:
        """A pinned desktop is not leased. Only a pool of one has to use it, and restore it for scoring."""
        copies, candidate = self._copies, self._copies.candidates[self._index]
        others = (node for node in (copies.best, *copies.candidates) if node is not candidate)
        copies.pool.pin([candidate, *sorted(others, key=lambda node: not node.ending)])
        return await self._stack.enter_async_context(copies.pool.at(candidate))
