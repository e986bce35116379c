"""A search's handle on an environment. It can take steps, but cannot call the task's evaluator."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from alpha.actions import Action
from alpha.envs.outputs import worth_keeping
from alpha.pool.slot import Slot
from alpha.search.node import ChunkId, StepIds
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
    _parts: list[Step] = field(default_factory=list)
    _begun_at: StepIds | None = None

    async def begin(self, proposal: Proposal) -> Step:
        self._begun_at = self._begun_at if self._parts else self._slot.step_ids
        with self._stopwatch.during("acting"):
            outputs = await self._slot.act(proposal.inputs, None)
            part = Step(proposal=proposal, observation=await self._slot.observe(), outputs=outputs)
        self._parts.append(part.model_copy(update={"outputs": worth_keeping(proposal.inputs, outputs)}))
        return part

    async def step(self, proposal: Proposal) -> Step:
        step = await (self._complete(proposal) if self._parts else self._whole(proposal))
        self._slot.mark_original()
        self._taken.append(step)
        return step

    async def _complete(self, proposal: Proposal) -> Step:
        """The policy has seen what the first parts did, so a failed environment cannot be replaced."""
        self._slot.step_ids = self._begun_at
        parts, self._parts = [*self._parts, await self._step(proposal)], []
        actions = tuple(action for part in parts for action in part.proposal.actions)
        return Step(
            proposal=proposal.model_copy(update={"actions": actions}),
            observation=parts[-1].observation,
            outputs=tuple(output for part in parts for output in part.outputs),
        )

    async def _whole(self, proposal: Proposal) -> Step:
        early, self._early = self._early, None
        try:
            return early.model_copy(update={"proposal": proposal}) if early else await self._step(proposal)
        except Fault as fault:
            await self._replace(fault, self._taken)
            return await self._step(proposal)

    async def act(self, actions: Sequence[Action]) -> None:
        """Take a step that nobody will look at. After this, a failed environment cannot be replaced."""
        await self._slot.act(actions, None)

    async def _step(self, proposal: Proposal) -> Step:
        with self._stopwatch.during("acting"):
            return await self._slot.step(proposal, self._chunk)
