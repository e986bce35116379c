"""Diversity-constrained expansion: does a proposal do the same as a sibling?

A wrong merge loses a branch for good, while a missed one costs a step. So every doubt means "no".
"""

import asyncio

from alpha.actions import Action, Click, Drag, Move, Point, Scroll
from alpha.actions.canonical import canonical
from alpha.models.embeddings import Embedder
from alpha.policies.targets import Target
from alpha.search.records import Proposal

# Points this close are the same point.
NEAR = 5
# Points within this height and width may be on one widget, if both intents name it.
ROW_HEIGHT = 8
WIDGET_WIDTH = 120
FIELD_WIDTH = 600
# Under all-MiniLM-L6-v2, "grey" and "gray" reach 0.97, but "uppercase" and "lowercase" 0.90.
SIMILAR = 0.95

Answer = bool | tuple[str, str]
"""Yes or no, or else two texts on whose likeness it depends."""


class Deduplicator:
    """Compares canonical forms. Embeddings only decide whether clicks on one row have the same aim."""

    def __init__(self, embedder: Embedder | None = None) -> None:
        self._embedder = embedder or Embedder()

    def duplicates(self, proposal: Proposal, other: Proposal) -> bool:
        """Whether running both from the same state would be running the same step twice."""
        found = self._compare(proposal, other)
        return found if isinstance(found, bool) else self._alike(*found)

    async def duplicates_async(self, proposal: Proposal, other: Proposal) -> bool:
        """`duplicates`, with any embedding done off the event loop."""
        found = self._compare(proposal, other)
        return found if isinstance(found, bool) else await asyncio.to_thread(self._alike, *found)

    def _alike(self, first: str, second: str) -> bool:
        return self._embedder.similarity(first, second) >= SIMILAR

    def _compare(self, proposal: Proposal, other: Proposal) -> Answer:
        if proposal.actions == other.actions:
            return True
        first, second = canonical(proposal.actions), canonical(other.actions)
        if list(map(_without_points, first)) != list(map(_without_points, second)):
            return False
        apart = [(a, b) for a, b in zip(first, second, strict=True) if not _within(a, b, NEAR, NEAR)]
        # An intent names one target, so it can vouch for a step with one click and no more.
        match apart:
            case []:
                return True
            case [(Click() as a, Click() as b)] if sum(isinstance(action, Click) for action in first) == 1:
                return self._same_widget(a, b, Target.of(proposal.intent), Target.of(other.intent))
        return False

    def _same_widget(self, a: Click, b: Click, first: Target | None, second: Target | None) -> Answer:
        if a.element is not None and b.element is not None:
            return a.element == b.element
        if not (first and second and first.compatible(second)):
            return False
        if not _within(
            a, b, FIELD_WIDTH if first.kind == second.kind == "field" else WIDGET_WIDTH, ROW_HEIGHT
        ):
            return False
        if "".join(first.words) == "".join(second.words):
            return True
        # Shared words would make any two long labels look alike, so only the others are embedded.
        mine, theirs = first.beyond(second), second.beyond(first)
        return (mine, theirs) if mine and theirs else False


def _points(action: Action) -> dict[str, Point | None]:
    if isinstance(action, Drag):
        return {"start": action.start, "end": action.end}
    return {"at": action.at} if isinstance(action, Click | Move | Scroll) else {}


def _without_points(action: Action) -> dict[str, object]:
    return action.model_dump(exclude={*_points(action), "element"})


def _within(first: Action, second: Action, width: int, height: int) -> bool:
    return all(
        a == b
        or (a is not None and b is not None and abs(a[0] - b[0]) <= width and abs(a[1] - b[1]) <= height)
        for a, b in zip(_points(first).values(), _points(second).values(), strict=True)
    )
