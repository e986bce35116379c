"""Draw marks: a box around each widget, and its number on a tag that is placed to hide the least."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from alpha.actions import Point, Size
from alpha.models.marks import Marks

FONT_SIZE = 12
# Dark enough for white digits.
COLOURS = ("#c62828", "#1565c0", "#2e7d32", "#6a1b9a", "#b45309", "#00695c")
# The cost for each pixel that a tag covers: on another tag, and outside its widget's box. A pixel of an
# edge in the screenshot, such as part of a letter, costs 1.
TAG_COST, OUTSIDE_COST = 20, 0.1
EDGE_THRESHOLD = 60


def draw_marks(image: Image.Image, marks: Marks, screen: Size) -> None:
    """Draw on an image that is already resized for the model, so that resizing does not blur the digits."""
    cost, draw, scale = edges(image), ImageDraw.Draw(image), image.width / screen[0]
    boxes = {number: [round(part * scale) for part in box] for number, box in marks}
    for number, (left, top, width, height) in boxes.items():
        draw.rectangle((left, top, left + width, top + height), outline=COLOURS[number % len(COLOURS)])
    for number, box in boxes.items():
        draw_tag(image, str(number), COLOURS[number % len(COLOURS)], box, cost)


def edges(image: Image.Image) -> NDArray[np.float64]:
    """The cost of covering each pixel."""
    return (np.asarray(image.convert("L").filter(ImageFilter.FIND_EDGES)) > EDGE_THRESHOLD).astype(float)


def draw_tag(image: Image.Image, text: str, colour: str, box: list[int], cost: NDArray[np.float64]) -> None:
    """Draw it in or beside the box, and raise the cost of covering it."""
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(FONT_SIZE)
    wide, high = round(font.getlength(text)) + 3, FONT_SIZE
    _, (x, y) = min(
        (cost[y : y + high, x : x + wide].sum() + outside * OUTSIDE_COST * wide * high, (x, y))
        for (x, y), outside in _positions(box, (wide, high), image.size)
    )
    cost[y : y + high, x : x + wide] = TAG_COST
    draw.rectangle((x, y, x + wide - 1, y + high - 1), colour)
    draw.text((x + 2, y + high - 2), text, "white", font, anchor="ls")


def _positions(box: list[int], tag: Size, image: Size) -> Iterator[tuple[Point, bool]]:
    """Candidate positions for a tag, and whether each is outside the box: four corners, then four sides."""
    (left, top, width, height), (wide, high) = box, tag
    corners = [(x, y) for x in (left, left + width - wide + 1) for y in (top, top + height - high + 1)]
    sides = [(left, top - high), (left, top + height + 1), (left - wide, top), (left + width + 1, top)]
    for x, y in corners + sides:
        yield (max(min(x, image[0] - wide), 0), max(min(y, image[1] - high), 0)), (x, y) in sides
