"""Where a step acted, and which part of a screen is worth showing."""

import io
from collections.abc import Iterable, Iterator

from PIL import Image

from alpha.actions import Click, Drag, Hold, Move, Point, Scroll, readable
from alpha.actions.types import Box
from alpha.search.records import Proposal, Screenshot

MARGIN = 24


def marks(proposal: Proposal) -> Iterator[list[Point]]:
    """The point of each action that has one, or all those of a drag."""
    for action in readable(proposal.actions):
        if isinstance(action, Drag):
            yield [*filter(None, [action.start]), *action.via, action.end]
        elif isinstance(action, Click | Move | Scroll | Hold) and action.at:
            yield [action.at]


def view(screenshots: Iterable[Screenshot], proposals: Iterable[Proposal]) -> Box | None:
    """All that was used of a black desktop. None for all of it."""
    used = [point for proposal in proposals for points in marks(proposal) for point in points]
    for screenshot in screenshots:
        width, height = screenshot.size
        box = Image.open(io.BytesIO(screenshot.png)).convert("RGB").getbbox()
        if box == (0, 0, width, height):
            return None
        used += [box[:2], box[2:]] if box else []
    if not used:
        return None
    xs, ys = zip(*used, strict=True)
    left, top = max(min(xs) - MARGIN, 0), max(min(ys) - MARGIN, 0)
    return left, top, min(max(xs) + MARGIN, width) - left, min(max(ys) + MARGIN, height) - top
