"""A node of the search tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from alpha.actions import Done, Fail
from alpha.search.records import Observation, Path, Reflection, Step, Verdict

# "Nothing achieved yet" on the judge's scale, for a path on which nothing has been scored.
UNKNOWN = 0.1
# Below this score the judge disputes a path's claim to be finished.
CREDIBLE = 0.5


class ChunkId(NamedTuple):
    """Names a chunk by its place in the search, which is known before the chunk becomes a node."""

    parent: int
    expansion: int
    sample: int


StepIds = list[ChunkId]
"""Identifies a state: for each step with inputs since the first state, the chunk that it belongs to.

The actions alone would not identify it: two desktops that perform the same ones can end in different states.
"""


@dataclass(eq=False)
class Node:
    """A state, and the chunk of steps that led to it from its parent. Only the tree may change one."""

    id: int
    """Its index in `Tree.nodes`. The root's is 0."""
    parent: "Node | None" = field(repr=False)
    """None for the root."""
    observation: Observation = field(repr=False)
    """The state after its steps."""
    steps: tuple[Step, ...] = field(default=(), repr=False)
    """The chunk that led here from the parent."""
    chunk: ChunkId | None = None
    verdict: Verdict = field(default_factory=lambda: Verdict(score=None))
    """What the judge said."""
    # What the policy was told when it proposed the chunk.
    reflection: Reflection | None = field(default=None, repr=False)
    score: float | None = None
    """The verdict's score, after any correction by an anchor. None if it is unscored or was refuted."""
    depth: int = 0
    """The number of steps from the first state."""
    iteration: int = 0
    """The iteration that made it, counted from 1."""
    children: list["Node"] = field(default_factory=list, repr=False)
    """In the order in which they were sampled."""
    samples: int = 1
    """How many of the policy's samples proposed its first step, counting those dropped as duplicates."""
    value: float | None = None
    """The backup of every score at or below it, or None if there is no score."""
    visits: int = 0
    """The number of scores at or below it."""
    expansions: int = 0
    """How often it has been expanded."""
    open: bool = True
    """Whether it, or any node below it, can still be expanded."""
    lost: bool = False
    """Whether no environment could be restored to it. It is then neither expanded nor submitted."""
    best: "Node | None" = field(default=None, repr=False)
    """The node at or below it that is the best to submit, if any may be."""
    # The sort key for that. It is None for a node that is never submitted.
    rank: tuple[bool, float, bool, bool, int] | None = None

    def finished(self, at_least: float = CREDIBLE) -> bool:
        """Whether its path ends in done or fail, with a score of `at_least` or more from the judge."""
        if self.ending is None or self.score is None or self.rejected_fail(self.verdict.score, self.score):
            return False
        return self.score >= at_least

    def rejected_fail(self, *scores: float | None) -> bool:
        # A fail that the judge does not support is never submitted: on an infeasible task it would score 1.
        return isinstance(self.ending, Fail) and any((score or 0) < CREDIBLE for score in scores)

    @property
    def estimate(self) -> float:
        """Its score or, when it is unscored, that of its nearest scored ancestor, or else 0.1."""
        return next((node.score for node in self.lineage() if node.score is not None), UNKNOWN)

    @property
    def q(self) -> float:
        """Its `value` or, when it has none, its `estimate`."""
        return self.estimate if self.value is None else self.value

    @cached_property
    def ending(self) -> Done | Fail | None:
        """The done or fail with which its path ends, if it does."""
        return self.steps[-1].proposal.ending if self.steps else None

    @property
    def acted(self) -> bool:
        return any(step.proposal.inputs for step in self.steps)

    @cached_property
    def path(self) -> Path:
        """All the steps from the first state."""
        nodes = list(self.lineage())[::-1]
        return Path(start=nodes[0].observation, steps=tuple(step for node in nodes for step in node.steps))

    @cached_property
    def step_ids(self) -> StepIds:
        nodes = list(self.lineage())[::-1]
        return [node.chunk for node in nodes for step in node.steps if node.chunk and step.proposal.inputs]

    @cached_property
    def replay(self) -> list[tuple[Step, Observation]]:
        # For each of `step_ids`: the step, and the state in which it was taken.
        steps = zip(self.path.steps, self.path.observations, strict=False)
        return [(step, before) for step, before in steps if step.proposal.inputs]

    def child(self, id: int, sample: int, steps: tuple[Step, ...]) -> "Node":
        # A node for a chunk of the present expansion. It joins `children` only once it has been judged.
        chunk = ChunkId(self.id, self.expansions, sample)
        return Node(id, self, steps[-1].observation, steps, chunk, depth=self.depth + len(steps))

    def steps_below(self, ancestor: "Node") -> tuple[Step, ...]:
        return self.steps if self.parent is ancestor else self.path.steps[ancestor.depth :]

    def lineage(self) -> Iterator["Node"]:
        """The node, then its ancestors up to the root."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent
