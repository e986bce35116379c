"""Draw where clicks landed: a ring that leaves its target in sight, and a label beside it."""

from collections import defaultdict
from collections.abc import Mapping

from PIL import Image, ImageDraw, ImageFont

from alpha.actions import Click, Drag, Point, Size
from alpha.search.records import Proposal

Rings = tuple[tuple[str, Point], ...]

RADIUS, FONT_SIZE = 11, 14
# Hardly any application uses it.
COLOUR = "#e000e0"


def rings_of(proposals: Mapping[str, Proposal]) -> Rings:
    """The points of each proposal's first action, by its label. Its later ones may be on another screen."""
    labels: dict[Point, list[str]] = defaultdict(list)
    for label, proposal in proposals.items():
        match proposal.actions[0]:
            case Click(at=(x, y)):
                labels[x, y].append(label)
            case Drag(start=start, end=end):
                labels[end].append(f"{label} end")
                if start:
                    labels[start].append(label)
    return tuple((", ".join(names), point) for point, names in labels.items())


def draw_rings(image: Image.Image, rings: Rings, screen: Size) -> None:
    """Draw on an image that is already resized for the model."""
    draw, font, scale = ImageDraw.Draw(image), ImageFont.load_default(FONT_SIZE), image.width / screen[0]
    taken: list[tuple[float, float, float, float]] = []
    for label, point in rings:
        x, y = (part * scale for part in point)
        draw.circle((x, y), RADIUS, outline=COLOUR, width=2)
        wide, high = font.getlength(label) + 4, FONT_SIZE + 2
        # Off the ring's own row, which holds the text that was clicked.
        lefts, tops = (x + RADIUS / 2, x - RADIUS / 2 - wide), (y - RADIUS - high + 3, y + RADIUS - 3)
        boxes = [(left, top, left + wide, top + high) for top in tops for left in lefts]
        box = min(boxes, key=lambda box: (_outside(box, image.size), sum(_overlap(box, t) for t in taken)))
        taken.append(box)
        draw.rectangle(box, COLOUR)
        draw.text((box[0] + 2, box[3] - 3), label, "white", font, anchor="ls")


def _outside(box: tuple[float, ...], size: Size) -> bool:
    return min(box) < 0 or box[2] > size[0] or box[3] > size[1]


def _overlap(a: tuple[float, ...], b: tuple[float, ...]) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
