"""A search's handle on an environment. It can take steps, but cannot call the task's evaluator."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from alpha.actions import Action
from alpha.pool.slot import Slot
from alpha.search.node import ChunkId
from alpha.search.protocols import Fault
from alpha.search.records import Observation
from alpha.search.stopwatch import Stopwatch

TakenStep = tuple[Sequence[Action], Observation]
"""A step's actions, and the observation after them."""


@dataclass
class SlotLease:
    _slot: Slot
    _chunk: ChunkId | None
    _stopwatch: Stopwatch
    _early: Observation | None
    """The result of the first step, if the pool has already taken it as an early step."""
    _replace: Callable[[Fault, Sequence[TakenStep]], Awaitable[None]]
    """Replaces a failed environment and replays the given steps on the new one. Raises if it cannot."""
    _taken: list[TakenStep] = field(default_factory=list)

    async def step(self, actions: Sequence[Action]) -> Observation:
        try:
            observation, self._early = self._early or await self._step(actions), None
        except Fault as fault:
            await self._replace(fault, self._taken)
            observation = await self._step(actions)
        self._slot.mark_original()
        self._taken.append((actions, observation))
        return observation

    async def act(self, actions: Sequence[Action]) -> None:
        """Take a step that nobody will look at. After this, a failed environment cannot be replaced."""
        await self._slot.act(actions, None)

    async def _step(self, actions: Sequence[Action]) -> Observation:
        with self._stopwatch.during("acting"):
            return await self._slot.step(actions, self._chunk)
