"""Run fixed actions on a fresh environment and score them, with no model and no search."""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from alpha.envs.backend import Backend, Environment, TaskSpec
from alpha.envs.inspection import Explaining
from alpha.envs.outputs import perform, repeated, worth_keeping
from alpha.runs.outcome import NotAttempted, conclude
from alpha.search.events import Child, Expanded, Restored, Rooted
from alpha.search.protocols import Fault
from alpha.search.records import Ending, Output, Path, Proposal, Step, Verdict
from alpha.search.stopwatch import Timed
from alpha.store.history import Checked, Chosen, Ended, Event, Warned
from alpha.store.summary import TaskResult


@dataclass
class Replay:
    """One task and the steps to take in it. `result` is kept up to date, whatever happens."""

    backend: Backend
    spec: TaskSpec
    proposals: Sequence[Proposal]
    recorded: Path | None = None
    """The path as the run saw it."""
    obstacle: str | None = None
    """Why the task is not attempted, if it is not."""
    emit: Callable[[Event], None] | None = None
    """Is given the events of a run that took these steps. Without it, no screenshot is taken."""
    before_scoring: Callable[[Environment, Ending], Awaitable[Ending]] | None = None
    """May use the environment after the last step, and returns the ending to score it with."""

    def __post_init__(self) -> None:
        task = self.spec.task
        self.result = TaskResult(id=task.id, domain=task.domain, group=self.spec.group, status="interrupted")

    async def perform(self) -> TaskResult:
        began = time.monotonic()

        def end(ended: Ended) -> None:
            outcome = ended.model_dump(include={"status", "score", "error"})
            self._note(**outcome, seconds=round(time.monotonic() - began, 2))
            self._emit(Timed(seconds=self.result.seconds), ended)

        await conclude(self._run(), end)
        return self.result

    async def _run(self) -> float:
        if self.obstacle:
            raise NotAttempted(self.obstacle)
        environment = self.backend.create(self.spec, accessibility=False)
        try:
            warned = [Warned(warning=warning) for warning in await environment.reset() or ()]
            self._note(warnings=tuple(each.warning for each in warned), resets=1, steps=len(self.proposals))
            self._emit(*warned)
            await self._take_steps(environment)
            ending = self.proposals[-1].ending if self.proposals else None
            if self.before_scoring:
                ending = await self.before_scoring(environment, ending)
            return await self._score(environment, ending)
        finally:
            await environment.close()

    async def _take_steps(self, environment: Environment) -> None:
        if self.emit:
            self.emit(Rooted(observation=await environment.observe()))
        same_outputs = True
        for index, proposal in enumerate(self.proposals):
            outputs: tuple[Output, ...] = ()
            if proposal.inputs:
                seen = self.recorded.observations[index] if self.recorded else None
                outputs = worth_keeping(proposal.inputs, await perform(environment, proposal.inputs, seen))
                same_outputs &= not self.recorded or repeated(self.recorded.steps[index].outputs, outputs)
                self._note(replayed_steps=self.result.replayed_steps + 1)
            if self.emit:
                step = Step(proposal=proposal, observation=await environment.observe(), outputs=outputs)
                child = Child(sample=0, steps=(step,), verdict=Verdict(score=None))
                self.emit(Expanded(node=index, children=(child,)))
        last = len(self.proposals)
        if self.recorded:
            match = await environment.compare(self.recorded.observation) if same_outputs else "diverged"
            self._note(diverged=int(match == "diverged"))
            self._emit(Restored(node=last, match=match))
        self._note(nodes=last + 1 if self.emit else 0)
        self._emit(Chosen(node=last, stop="finished"))

    async def _score(self, environment: Environment, ending: Ending) -> float:
        try:
            score = await environment.evaluate(ending)
        except Exception as error:
            if not isinstance(error, Fault):
                await self._explain(environment)
            raise
        await self._explain(environment)
        return score

    async def _explain(self, environment: Environment) -> None:
        if isinstance(environment, Explaining):
            self._note(checks=(checks := tuple(await environment.explain())))
            self._emit(Checked(checks=checks))

    def _emit(self, *events: Event) -> None:
        if self.emit:
            for event in events:
                self.emit(event)

    def _note(self, **figures: object) -> None:
        self.result = self.result.model_copy(update=figures)
