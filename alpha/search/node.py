"""A node of the search tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from alpha.actions import Action, Done, Fail
from alpha.search.records import Observation, Path, Step, Verdict

# "Nothing achieved yet" on the judge's scale, for a path on which nothing has been scored.
UNKNOWN = 0.1
# Below this score the judge disputes a path's claim to be finished.
CREDIBLE = 0.5


@dataclass(eq=False)
class Node:
    """A state, and the chunk of steps that led to it from its parent."""

    id: int
    parent: "Node | None" = field(repr=False)
    observation: Observation = field(repr=False)
    steps: tuple[Step, ...] = field(default=(), repr=False)
    verdict: Verdict = field(default_factory=lambda: Verdict(score=None))
    score: float | None = None
    """The verdict's score, after any correction by an anchor. None once its children have refuted it."""
    depth: int = 0
    """Steps from the first state."""
    iteration: int = 0
    """The iteration that made it, counted from 1."""
    children: list["Node"] = field(default_factory=list, repr=False)
    value: float | None = None
    """The backup of every score at or below it."""
    visits: int = 0
    """How many scores that is."""
    expansions: int = 0
    open: bool = True
    """Whether it, or any node below it, can still be expanded."""
    lost: bool = False
    best: "Node | None" = field(default=None, repr=False)
    """The node at or below it that has the highest `rank`."""
    rank: tuple[bool, float, bool, bool, int] | None = None
    """Its claim to be handed in, or None if it has none."""

    def finished(self, at_least: float = CREDIBLE) -> bool:
        """Whether a path ends here, in done or fail, with at least this score from the judge."""
        return self.ending is not None and self.score is not None and self.score >= at_least

    @property
    def estimate(self) -> float:
        """Its score or, when it is unscored, that of its nearest scored ancestor."""
        return next((node.score for node in self.lineage() if node.score is not None), UNKNOWN)

    @cached_property
    def ending(self) -> Done | Fail | None:
        return self.steps[-1].proposal.ending if self.steps else None

    @property
    def acted(self) -> bool:
        """Whether its chunk gave the environment any input."""
        return any(step.proposal.inputs for step in self.steps)

    @cached_property
    def path(self) -> Path:
        nodes = list(self.lineage())[::-1]
        return Path(start=nodes[0].observation, steps=tuple(step for node in nodes for step in node.steps))

    @cached_property
    def trail(self) -> list[tuple[Action, ...]]:
        """The inputs of each step on its path that has any."""
        return [inputs for step in self.path.steps if (inputs := step.proposal.inputs)]

    @cached_property
    def trail_states(self) -> list[Observation]:
        """The state in which each of those steps was taken."""
        steps = zip(self.path.steps, self.path.observations, strict=False)
        return [before for step, before in steps if step.proposal.inputs]

    def lineage(self) -> Iterator["Node"]:
        """The node, then its ancestors up to the root."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent
