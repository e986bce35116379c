"""Draw where clicks landed: a ring that leaves its target in sight, and a label beside it."""

from collections import defaultdict
from collections.abc import Mapping

from PIL import Image, ImageDraw

from alpha.actions import Click, Drag, Point, Size, readable
from alpha.models.tags import TAG_COST, draw_tag, edges
from alpha.search.records import Proposal

Rings = tuple[tuple[str, Point], ...]

RADIUS = 11
# Hardly any application uses it.
COLOUR = "#e000e0"


def rings_of(proposals: Mapping[str, Proposal]) -> Rings:
    """The points of each proposal's first action, by its label. Its later ones may be on another screen."""
    labels: dict[Point, list[str]] = defaultdict(list)
    for label, proposal in proposals.items():
        match readable(proposal.actions)[0]:
            case Click(at=(x, y)):
                labels[x, y].append(label)
            case Drag(start=start, end=end):
                labels[end].append(f"{label} end".strip())
                if start:
                    labels[start].append(label)
    return tuple((", ".join(names), point) for point, names in labels.items())


def draw_rings(image: Image.Image, rings: Rings, screen: Size) -> None:
    """Draw on an image that is already resized for the model."""
    draw, scale = ImageDraw.Draw(image), image.width / screen[0]
    cost = edges(image)
    for label, point in rings:
        x, y = (round(part * scale) for part in point)
        draw.circle((x, y), RADIUS, outline=COLOUR, width=2)
        box = [x - RADIUS, y - RADIUS, 2 * RADIUS, 2 * RADIUS]
        cost[max(box[1], 0) : y + RADIUS, max(box[0], 0) : x + RADIUS] = TAG_COST
        if label:
            draw_tag(image, label, COLOUR, box, cost)
