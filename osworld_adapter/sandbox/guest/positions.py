"""Widgets' positions in the accessibility XML. The host uses this too, for what OSWorld's guest returns."""

import re
from xml.etree.ElementTree import Element

NAMESPACE = "https://accessibility.ubuntu.example.org/ns"
POSITION, SIZE = (f"{{{NAMESPACE}/component}}{key}" for key in ("screencoord", "size"))
TOOLKIT = f"{{{NAMESPACE}/attributes}}toolkit"

Point = tuple[int, int]
Box = tuple[int, int, int, int]


def box_of(element: Element) -> Box | None:
    if len(numbers := re.findall(r"-?\d+", f"{element.get(POSITION)} {element.get(SIZE)}")) != 4:
        return None
    x, y, width, height = map(int, numbers)
    return x, y, width, height


def contains(box: Box, point: Point) -> bool:
    return 0 <= point[0] - box[0] < box[2] and 0 <= point[1] - box[1] < box[3]


def align_libreoffice(root: Element) -> None:
    """Move LibreOffice's own widgets to where they are drawn.

    Until the pointer moves over a window, they are reported too high by the height of its menu bar. Their
    root pane fills a GTK panel, and the positions of GTK's widgets are always right.
    """
    for panel in root.iterfind(f".//panel[@{TOOLKIT}][root-pane]"):
        for pane in panel.iterfind("root-pane"):
            actual, reported = box_of(panel), box_of(pane)
            if actual and reported and actual[2:] == reported[2:]:
                move(pane, actual[0] - reported[0], actual[1] - reported[1])


def move(element: Element, right: int, down: int) -> None:
    if box := box_of(element):
        element.set(POSITION, str((box[0] + right, box[1] + down)))
    for child in element:
        if TOOLKIT not in child.attrib:
            move(child, right, down)
