"""One environment, with its current state and its background job."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from alpha.actions import Action
from alpha.envs.backend import Environment
from alpha.envs.outputs import perform, repeated, worth_keeping
from alpha.search.events import Match
from alpha.search.node import ChunkId, Node, StepIds
from alpha.search.records import Observation, Output, Proposal, Step
from alpha.search.stopwatch import now

Inputs = tuple[Action, ...]
Callback = Callable[[], None]
Operation = Literal["reset", "step", "save", "load", "think"]


def is_prefix(step_ids: StepIds | None, goal: StepIds) -> bool:
    """Whether `goal` can be reached from the state `step_ids` by replaying steps alone."""
    if step_ids is None or len(step_ids) > len(goal):
        return False
    # A chunk has one parent, so the last step decides.
    return not step_ids or step_ids[-1] == goal[len(step_ids) - 1]


class Costs:
    """A moving average of each operation's seconds. An untried operation counts as fast, so it gets tried."""

    MIN_SECONDS = 0.001

    def __init__(self) -> None:
        self._seconds: dict[Operation, float] = {}

    def __getitem__(self, operation: Operation) -> float:
        return max(self._seconds.get(operation, 0), self.MIN_SECONDS)

    @contextmanager
    def timing(self, operation: Operation) -> Iterator[None]:
        started = now()
        yield
        self.add(operation, now() - started)

    def add(self, operation: Operation, seconds: float) -> None:
        self._seconds[operation] = (self._seconds.get(operation, seconds) + seconds) / 2


@dataclass(frozen=True)
class Job:
    """Work that an environment does in the background. It is never interrupted for other work."""

    task: "asyncio.Task[None]"
    destination: StepIds | None
    due: float
    """The time at which it is expected to finish."""


class Slot:
    """An environment, created on first use, and what the pool knows about its state."""

    def __init__(
        self, create: Callable[[], Environment], costs: Costs, warn: Callable[[str], None], *, keeps_xml: bool
    ) -> None:
        self._create = create
        self.keeps_xml = keeps_xml
        self._warn = warn
        self.costs = costs
        self.created = False
        self.step_ids: StepIds | None = None
        """The current state. None if it is unknown or on no node's path: it then needs a reset or a load."""
        self.forked = False
        """Whether the state was loaded from a checkpoint, perhaps with steps replayed afterwards."""
        self.original = False
        """Whether the state was first reached and recorded here, as opposed to restored."""
        self.outputs_differ = False
        """Whether replayed code has given another output than it first did, since the last reset or load."""
        self.leased = False
        self.job: Job | None = None

    @cached_property
    def environment(self) -> Environment:
        environment, self.created = self._create(), True
        return environment

    @property
    def destination(self) -> StepIds | None:
        """The state that the slot will be in once its job, if any, has finished."""
        return self.job.destination if self.job else self.step_ids

    @property
    def busy_for(self) -> float:
        """The estimated seconds until its job finishes."""
        return max(self.job.due - now(), Costs.MIN_SECONDS) if self.job else 0

    def start(
        self, work: Coroutine[Any, Any, None], operation: Operation, to: StepIds | None, on_done: Callback
    ) -> None:
        """Run `work` in the background. It should take as long as `operation`, and end in the state `to`."""

        def finish(task: "asyncio.Task[None]") -> None:
            self.job = None
            on_done()

        self.job = Job(asyncio.create_task(work), to, now() + self.costs[operation])
        self.job.task.add_done_callback(finish)

    async def join(self) -> None:
        """Wait until the slot has no job."""
        while self.job:
            await asyncio.wait([self.job.task])

    def invalidate(self) -> None:
        self.step_ids, self.original = None, False

    async def reset(self) -> None:
        self.invalidate()
        with self.costs.timing("reset"):
            warnings = await self.environment.reset()
        for warning in warnings or ():
            self._warn(warning)
        self.step_ids, self.forked, self.outputs_differ = [], False, False

    async def act(
        self, actions: Sequence[Action], chunk: ChunkId | None, seen: Observation | None = None
    ) -> tuple[Output, ...]:
        """Take one step of `chunk`. Without a chunk, the new state belongs to no node."""
        step_ids = self.step_ids
        self.invalidate()
        with self.costs.timing("step"):
            outputs = await perform(self.environment, actions, seen)
        self.step_ids = None if step_ids is None or chunk is None else [*step_ids, chunk]
        return outputs

    async def step(self, proposal: Proposal, chunk: ChunkId | None) -> Step:
        outputs = worth_keeping(proposal.inputs, await self.act(proposal.inputs, chunk))
        return Step(proposal=proposal, observation=await self.observe(), outputs=outputs)

    async def observe(self) -> Observation:
        observation = await self.environment.observe()
        # A run moves its screenshots to its folder, and an environment may show the same one in the next run.
        own = {"screenshot": observation.screenshot.model_copy()}
        return observation.model_copy(update=own if self.keeps_xml else own | {"packed_xml": ""})

    async def replay_step(self, node: Node) -> None:
        """Take the next step on the path to `node`, without observing the result."""
        index, trail = len(self.step_ids or ()), node.trail
        place = trail.places[index]
        await self.repeat(trail.path.steps[place], trail.step_ids[index], trail.path.state(place))

    async def repeat(self, step: Step, chunk: ChunkId | None, seen: Observation | None = None) -> None:
        outputs = await self.act(step.proposal.inputs, chunk, seen)
        self.outputs_differ |= not repeated(step.outputs, worth_keeping(step.proposal.inputs, outputs))

    async def compare(self, recorded: Observation, upcoming: Sequence[Action] = ()) -> Match:
        return "diverged" if self.outputs_differ else await self.environment.compare(recorded, upcoming)

    def mark_original(self) -> None:
        self.original, self.forked = self.step_ids is not None, False
