"""A search's handle on an environment. It can take steps, but cannot call the task's evaluator."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from alpha.actions import Action
from alpha.pool.slot import Slot
from alpha.search.node import ChunkId
from alpha.search.protocols import Fault
from alpha.search.records import Proposal, Step
from alpha.search.stopwatch import Stopwatch


@dataclass
class SlotLease:
    _slot: Slot
    _chunk: ChunkId | None
    _stopwatch: Stopwatch
    _early: Step | None
    """The first step, if the pool has already taken it as an early step."""
    _replace: Callable[[Fault, Sequence[Step]], Awaitable[None]]
    """Replaces a failed environment and replays the given steps on the new one. Raises if it cannot."""
    _taken: list[Step] = field(default_factory=list)

    async def step(self, proposal: Proposal) -> Step:
        early, self._early = self._early, None
        try:
            step = early.model_copy(update={"proposal": proposal}) if early else await self._step(proposal)
        except Fault as fault:
            await self._replace(fault, self._taken)
            step = await self._step(proposal)
        self._slot.mark_original()
        self._taken.append(step)
        return step

    async def act(self, actions: Sequence[Action]) -> None:
        """Take a step that nobody will look at. After this, a failed environment cannot be replaced."""
        await self._slot.act(actions, None)

    async def _step(self, proposal: Proposal) -> Step:
        with self._stopwatch.during("acting"):
            return await self._slot.step(proposal, self._chunk)
