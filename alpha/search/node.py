"""A node of the search tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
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


# Long lists of them are compared at every step, which is quick only if equal ones are the same object.
_one_chunk_id = lru_cache(maxsize=256)(ChunkId)

StepIds = list[ChunkId]
"""Identifies a state: for each step with inputs since the first state, the chunk that it belongs to.

The actions alone would not identify it: two desktops that perform the same ones can end in different states.
"""


class Trail(NamedTuple):
    """How a node is reached from the first state."""

    path: Path
    step_ids: StepIds
    places: list[int]
    """For each of `step_ids`, its step's index in the path."""

    def then(self, nodes: Sequence["Node"]) -> "Trail":
        steps = [(node.chunk, step) for node in nodes if node.chunk for step in node.steps]
        acting = [place for place, (_, step) in enumerate(steps) if step.proposal.inputs]
        return Trail(
            self.path.then([step for _, step in steps]),
            self.step_ids + [steps[place][0] for place in acting],
            self.places + [len(self.path.steps) + place for place in acting],
        )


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
    review: Verdict | None = field(default=None, repr=False)
    """The judge's latest view of whether the path is still sound here. It is no part of any value."""
    # What the policy was told when it proposed the chunk.
    reflection: Reflection | None = field(default=None, repr=False)
    # What it was told when this node was last expanded.
    advice: Reflection | None = field(default=None, repr=False)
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
    growable: bool = field(default=True, repr=False)
    _judged_ancestor: "Node | None" = field(default=None, repr=False)
    _trail: Trail | None = field(default=None, repr=False)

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
        node: Node | None = self
        while node and node.score is None:
            node = node._judged_ancestor
        return UNKNOWN if node is None or node.score is None else node.score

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

    @property
    def path(self) -> Path:
        """All the steps from the first state."""
        return self.trail.path

    @property
    def step_ids(self) -> StepIds:
        return self.trail.step_ids

    @property
    def trail(self) -> Trail:
        # It is taken over from the nearest ancestor that has one, since keeping all takes quadratic memory.
        if trail := self._trail:
            return trail
        below = []
        for node in self.lineage():
            if trail := node._trail:
                node._trail = None
                break
            below.append(node)
        self._trail = trail = (trail or Trail(Path(start=node.observation), [], [])).then(below[::-1])
        return trail

    def chunk_id(self, sample: int) -> ChunkId:
        return _one_chunk_id(self.id, self.expansions, sample)

    def child(self, id: int, sample: int, steps: tuple[Step, ...]) -> "Node":
        # A node for a chunk of the present expansion. It joins `children` only once it has been judged.
        chunk, depth = self.chunk_id(sample), self.depth + len(steps)
        judged = self._judged_ancestor if self.verdict.score is None else self
        return Node(id, self, steps[-1].observation, steps, chunk, depth=depth, _judged_ancestor=judged)

    def steps_below(self, ancestor: "Node") -> tuple[Step, ...]:
        return self.steps if self.parent is ancestor else self.path.steps[ancestor.depth :]

    def lineage(self) -> Iterator["Node"]:
        """The node, then its ancestors up to the root."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent
