"""The visible cells of a sheet in LibreOffice Calc, which claims too many children to list.

Cells are found by position, which is right for hidden rows and merged cells too. Asking for one is slow, and
costs Calc 7 kB that it never frees, so those that the screen shows to be empty are passed over.
"""

from collections.abc import Callable, Iterable
from itertools import pairwise, product
from typing import NamedTuple

from jeepney.io.blocking import DBusConnection
from mss import MSS

from .atspi import Widget, found, read_boxes, read_names, read_states, read_texts, send
from .positions import Box, Point, contains

# At 100% zoom, a 1920x1080 screen shows about 1,100.
MAX_CELLS = 5_000
BYTES_PER_PIXEL = 4


class Cell(NamedTuple):
    name: str
    text: str
    states: list[str]
    box: Box


class Sheet:
    """One pane of a sheet, and the cells that have been found in it."""

    def __init__(self, bus: DBusConnection, table: Widget, area: Box) -> None:
        self._bus, self._table, self._area = bus, table, area
        self.cells: dict[Box, Widget] = {}

    def find(self, corners: list[Point], follow: Callable[[Point], bool]) -> None:
        """Add the cells with these top left corners, and spread right and down to corners to `follow`."""
        while corners and len(self.cells) < MAX_CELLS:
            # A point on a grid line could belong to either cell.
            points = [(x + 1, y + 1) for x, y in sorted({*corners} - {box[:2] for box in self.cells})]
            calls = [
                self._table.call("Component.GetAccessibleAtPoint", "iiu", *point, 0)
                for point in points
                if contains(self._area, point)
            ][: MAX_CELLS - len(self.cells)]
            widgets = [widget for reply in send(self._bus, calls) if (widget := found(reply))]
            boxes = zip(read_boxes(self._bus, widgets), widgets, strict=True)
            new = {box: widget for box, widget in boxes if box and box not in self.cells}
            self.cells |= new
            corners = [*filter(follow, corners_after(new))]


def read_cells(bus: DBusConnection, table: Widget, drawn: Box) -> list[Cell]:
    """The filled cells, the cells to the right of and below them, the current cell, and some others.

    `drawn` is where the table is on the screen, which may not be where Calc says that it is.
    """
    if not (area := read_boxes(bus, [table])[0]) or min(drawn[2:]) <= 0:
        return []
    left, top, width, height = area
    sheet = Sheet(bus, table, area)
    sheet.find([(left, top)], lambda corner: corner[0] == left or corner[1] == top)
    columns = pairwise(sorted({x for x, _, _, _ in sheet.cells} | {left + width}))
    rows = pairwise(sorted({y for _, y, _, _ in sheet.cells} | {top + height}))
    # Where the first row or column has merged cells, one box of this grid holds several cells.
    grid = [(x, y, right - x, bottom - y) for (x, right), (y, bottom) in product(columns, rows)]
    pixels = grab(drawn)
    used = [box for box in grid if not looks_empty(box, area, pixels)]
    on_grid = {box[:2] for box in grid}

    def is_in_use(corner: Point) -> bool:
        return corner not in on_grid and any(contains(box, corner) for box in used)

    sheet.find([*(box[:2] for box in used), *filter(is_in_use, corners_after(sheet.cells))], is_in_use)
    texts = dict(zip(sheet.cells, read_texts(bus, [*sheet.cells.values()]), strict=True))
    sheet.find(corners_after(box for box, text in texts.items() if text), lambda _: False)

    widgets = [*sheet.cells.values()]
    described = zip(sheet.cells, read_names(bus, widgets), read_states(bus, widgets), strict=True)
    return [
        Cell(name, texts.get(box) or "", states, moved(box, drawn[0] - left, drawn[1] - top))
        for box, name, states in described
        if name
    ]


def corners_after(boxes: Iterable[Box]) -> list[Point]:
    return [corner for x, y, width, height in boxes for corner in ((x + width, y), (x, y + height))]


def moved(box: Box, right: int, down: int) -> Box:
    return box[0] + right, box[1] + down, box[2], box[3]


def grab(area: Box) -> bytes:
    """The pixels of an area, row by row. There are none if it is partly off the screen."""
    x, y, width, height = area
    with MSS() as screen:
        whole = screen.monitors[0]
        if min(x, y) < 0 or x + width > whole["width"] or y + height > whole["height"]:
            return b""
        return bytes(screen.grab((x, y, x + width, y + height)).raw)


def looks_empty(box: Box, area: Box, pixels: bytes) -> bool:
    """Whether it is of one colour up to grid lines on its right and below. A covered cell has no lines."""
    x, y, width, height = box
    stride, length = area[2] * BYTES_PER_PIXEL, width * BYTES_PER_PIXEL
    start = (y - area[1]) * stride + (x - area[0]) * BYTES_PER_PIXEL
    *rows, last = (pixels[at : at + length] for at in range(start, start + height * stride, stride))
    fill, line = pixels[start : start + BYTES_PER_PIXEL], last[-BYTES_PER_PIXEL:]
    return fill != line and last == line * width and set(rows) == {fill * (width - 1) + line}
