"""A set of siblings: what a judge is shown, what is known of it, and what judges made of it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, cast, get_args

from alpha.errors import unknown
from alpha.record import Record
from alpha.search.calls import Called
from alpha.search.records import Path, Step, Task, Verdict
from alpha.store.labels import Value

RECORDED = "recorded"
"""The name for the verdicts that a run itself got."""
HELD_OUT_ONE_IN = 3

LabelSource = Literal["solution", "rollouts", "audit", "result"]
Split = Literal["tune", "held_out"]


# The parts of a step that no judge is shown, and a benchmark does not keep.
_UNSEEN: Any = {"proposal": {"reasoning", "state"}, "observation": {"packed_xml"}}


class Shown(Record):
    """All that a judge is given. It holds no label."""

    task: Task
    path: Path
    chunks: tuple[tuple[Step, ...], ...]

    @cached_property
    def canonical_order(self) -> list[int]:
        """The chunks' indexes, in an order that does not depend on the one in which they were saved."""
        contents = [[step.model_dump_json(exclude=_UNSEEN) for step in chunk] for chunk in self.chunks]
        return sorted(range(len(contents)), key=contents.__getitem__)

    @cached_property
    def digest(self) -> str:
        canonical = self.model_copy(update={"chunks": tuple(self.chunks[i] for i in self.canonical_order)})
        steps = {"__all__": _UNSEEN}
        path = {"start": _UNSEEN["observation"], "steps": steps}
        unseen: Any = {"path": path, "chunks": {"__all__": steps}}
        return hashlib.sha256(canonical.model_dump_json(exclude=unseen).encode()).hexdigest()


class Answer(Record):
    """A judge's verdicts on a set, in the order of its candidates, from one asking."""

    verdicts: tuple[Verdict, ...]
    first: int | None = None
    """The index of the candidate that was shown first, if that is known."""
    calls: tuple[Called, ...]

    @property
    def winners(self) -> frozenset[int]:
        """The indexes with the highest score, or none if no verdict could be read."""
        scores = {index: each.score for index, each in enumerate(self.verdicts) if each.score is not None}
        return frozenset(index for index, score in scores.items() if score == max(scores.values()))


class Candidate(Record):
    node: int
    """Its id in its run, or else its index in its set."""
    ends: bool
    gives_up: bool = False
    """Whether that ending is a fail."""
    succeeds: bool | None
    """Whether it is known to lead to success or, if it ends, to fail."""
    better: bool | None
    """Whether it is among the better siblings or the worse. None if that is unknown."""
    mistake: str | None = None
    """The kind of mistake, if one was planted."""
    value: Value | None = None
    """If it was labelled by rollouts."""


class Case(Record):
    task: str
    parent: int
    """The parent's id in its run, or else its depth."""
    source: str
    """The name of the run or the benchmark that it is from."""
    labelled_by: LabelSource | None
    split: Split
    candidates: tuple[Candidate, ...]
    answers: dict[str, tuple[Answer, ...]] = {}
    """Each judge's answers, by its name."""

    @property
    def ranked(self) -> bool:
        """Whether it has a better sibling, and another."""
        return {bool(candidate.better) for candidate in self.candidates} == {True, False}

    @property
    def labelled(self) -> bool:
        """Whether any figure that needs labels can use it."""
        return self.ranked or any(each.ends and each.succeeds is not None for each in self.candidates)


@dataclass(frozen=True, eq=False)
class Question:
    """A case, and the way to its screens, which are too large to hold for every case at once."""

    case: Case
    lengths: tuple[int, ...]
    """The number of steps in each candidate."""
    load: Callable[[], Shown]
    elements: bool
    """Whether its states have accessibility trees."""
    simulated: bool = False
    seed: int = 0
    expansion: int = 0


def split_of(task: str) -> Split:
    """It depends on the task's id alone, so a task is on the same side in every benchmark."""
    return "tune" if hashlib.sha256(task.encode()).digest()[0] % HELD_OUT_ONE_IN else "held_out"


def split_named(name: str | None) -> Split | None:
    if name and name.replace("-", "_") not in get_args(Split):
        raise unknown("split", name, ("tune", "held-out"))
    return cast(Split | None, name and name.replace("-", "_"))
