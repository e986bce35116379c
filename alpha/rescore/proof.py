"""Prove a task: its evaluator tells right from wrong, and its screens repeat, as a search needs them to."""

import asyncio
import io
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from PIL import Image, ImageChops

from alpha.actions import Wait
from alpha.envs.backend import Backend, TaskSpec
from alpha.envs.inspection import Check
from alpha.record import Record
from alpha.redaction import describe
from alpha.rescore.replay import Replay
from alpha.rescore.replays import NOT_TWICE
from alpha.rescore.scripts import Solutions
from alpha.runs.config import Config
from alpha.search.events import Expanded, Rooted
from alpha.search.records import Observation, Proposal
from alpha.search.together import until_one_fails
from alpha.store.history import Event

# After a step, even an empty one, scoring waits until programs have saved their settings.
NOTHING = (Proposal(actions=(Wait(seconds=0),)),)

Kind = Literal["untouched", "solution", "wrong", "repeats"]


class Outcome(Record):
    kind: Kind
    file: str | None = None
    """The actions file, if one was used."""
    score: float | None = None
    problem: str | None = None
    """None if it is as it should be."""
    checks: tuple[Check, ...] = ()


class Proof(Record):
    outcomes: tuple[Outcome, ...]
    warnings: tuple[str, ...] = ()
    """How the task's set-up fell short."""

    @property
    def passed(self) -> bool:
        return not any(outcome.problem for outcome in self.outcomes)


async def prove_all(
    specs: Sequence[TaskSpec], backend: Backend, config: Config, watch: Callable[[TaskSpec, Proof], None]
) -> None:
    """A malformed solution raises `InputError` before any environment starts."""
    solutions = [Solutions.of(spec, config) for spec in specs]
    at_once = asyncio.Semaphore(min(config.envs, os.cpu_count() or 1))

    async def prove(spec: TaskSpec, its_solutions: Solutions) -> None:
        async with at_once:
            watch(spec, await _prove(spec, its_solutions, backend))

    try:
        backend.check()
        await backend.start()
        await until_one_fails(map(prove, specs, solutions))
    finally:
        await backend.close()


async def _prove(spec: TaskSpec, solutions: Solutions, backend: Backend) -> Proof:
    if not spec.branching:
        return Proof(outcomes=(Outcome(kind="repeats", problem=NOT_TWICE),))
    untouched, events = Replay(backend, spec, NOTHING), list[Event]()
    right = {file: Replay(backend, spec, steps) for file, steps in solutions.right.items()}
    watched = next(iter(right.values()), untouched)
    watched.emit = events.append
    outcomes = [await _attempt("untouched", None, untouched, 0)]
    if not untouched.result.resets:
        # Its set-up has failed, and would again.
        return Proof(outcomes=tuple(outcomes))
    outcomes += [await _attempt("solution", file, replay, 1) for file, replay in right.items()]
    if not right:
        name = Path(spec.source or spec.task.id).stem
        outcomes.append(Outcome(kind="solution", problem=f"there is no {name}.solution.txt beside the task"))
    for file, steps in solutions.wrong.items():
        outcomes.append(await _attempt("wrong", file, Replay(backend, spec, steps), 0))
    try:
        problem = await _difference(watched, [*filter(None, map(_observation, events))])
    except Exception as error:  # noqa: BLE001 - One task's crash must not cost the others their proofs.
        problem = f"{type(error).__name__}: {describe(error)}"
    outcomes.append(Outcome(kind="repeats", problem=problem))
    return Proof(outcomes=tuple(outcomes), warnings=untouched.result.warnings)


async def _attempt(kind: Kind, file: Path | None, replay: Replay, wanted: int) -> Outcome:
    result = await replay.perform()
    problem = result.error or (
        None if result.score == wanted else f"it scores {result.score:g}, not {wanted}"
    )
    return Outcome(
        kind=kind, file=file and str(file), score=result.score, problem=problem, checks=result.checks
    )


def _observation(event: Event) -> Observation | None:
    if isinstance(event, Expanded):
        return event.children[0].steps[0].observation
    return event.observation if isinstance(event, Rooted) else None


async def _difference(replay: Replay, recorded: list[Observation]) -> str | None:
    """Take the same steps after another reset, and describe the first screen that differs, if one does."""
    environment = replay.backend.create(replay.spec, accessibility=False)
    steps = [*(proposal.inputs for proposal in replay.proposals), ()]
    try:
        await environment.reset()
        for number, (earlier, inputs) in enumerate(zip(recorded, steps, strict=False)):
            if await environment.compare(earlier, inputs) == "diverged":
                screen = f"the screen after step {number}" if number else "the first screen"
                return f"{screen} differs after another reset{_where(earlier, await environment.observe())}"
            if inputs:
                await environment.act(inputs, earlier)
    finally:
        await environment.close()
    return None


def _where(*observations: Observation) -> str:
    first, second = (Image.open(io.BytesIO(each.screenshot.png)).convert("RGB") for each in observations)
    box = ImageChops.difference(first, second).getbbox()
    return ", from ({}, {}) to ({}, {})".format(*box) if box else ""
