"""Diversity-constrained expansion: does a proposal do the same as a sibling?

A wrong merge loses a branch permanently, while a missed one costs only a step. So proposals are treated as
different whenever there is doubt.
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
"""Whether two proposals are duplicates, or else the two texts whose similarity decides that."""


class Deduplicator:
    """Decides whether two proposals are the same step, so that a search expands only one of them.

    It compares their normalized actions, and treats points within 5 pixels as equal. Embeddings are used
    only for two clicks on the same row, to decide whether their intents name the same widget.

    Args:
        embedder: Measures the similarity of two texts. The default is all-MiniLM-L6-v2, which runs locally
            and is loaded when first needed.
    """

    def __init__(self, embedder: Embedder | None = None) -> None:
        self._embedder = embedder or Embedder()

    def duplicates(self, proposal: Proposal, other: Proposal) -> bool:
        """Whether two proposals would do the same thing.

        Args:
            proposal: A proposed step.
            other: Another step, proposed for the same state.

        Returns:
            True if executing both would be executing one step twice. False if not, or if that is uncertain.

        Raises:
            InputError: If the embedding model is needed and cannot be loaded.
        """
        found = self._compare(proposal, other)
        return found if isinstance(found, bool) else self._similar(*found)

    async def duplicates_async(self, proposal: Proposal, other: Proposal) -> bool:
        """`duplicates`, with any embedding done off the event loop."""
        found = self._compare(proposal, other)
        return found if isinstance(found, bool) else await asyncio.to_thread(self._similar, *found)

    def _similar(self, first: str, second: str) -> bool:
        return self._embedder.similarity(first, second) >= SIMILAR

    def _compare(self, proposal: Proposal, other: Proposal) -> Answer:
        if proposal.actions == other.actions:
            return True
        first, second = canonical(proposal.actions), canonical(other.actions)
        if list(map(without_points, first)) != list(map(without_points, second)):
            return False
        apart = [(a, b) for a, b in zip(first, second, strict=True) if not within(a, b, NEAR, NEAR)]
        # An intent names one target, so it is evidence only for a step with exactly one click.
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
        width = FIELD_WIDTH if first.kind == second.kind == "field" else WIDGET_WIDTH
        if not within(a, b, width, ROW_HEIGHT):
            return False
        if "".join(first.words) == "".join(second.words):
            return True
        # Shared words would make any two long labels look alike, so only the others are embedded.
        mine, theirs = first.words_not_in(second), second.words_not_in(first)
        return (mine, theirs) if mine and theirs else False


def _points(action: Action) -> dict[str, Point | None]:
    if isinstance(action, Drag):
        return {"start": action.start, "end": action.end}
    return {"at": action.at} if isinstance(action, Click | Move | Scroll) else {}


def without_points(action: Action) -> dict[str, object]:
    return action.model_dump(exclude={*_points(action), "element"})


def within(first: Action, second: Action, width: int, height: int) -> bool:
    def near(a: Point | None, b: Point | None) -> bool:
        return abs(a[0] - b[0]) <= width and abs(a[1] - b[1]) <= height if a and b else a == b

    return all(map(near, _points(first).values(), _points(second).values()))
