"""Read the accessibility XML of OSWorld's guest into elements."""

import base64
import zlib
from collections.abc import Iterator
from xml.etree import ElementTree

from alpha.actions import Size
from alpha.actions.types import Box
from alpha.search.records import Element
from osworld_adapter.sandbox.guest.positions import NAMESPACE, align_libreoffice, box_of

_STATES = (
    "active",
    "checked",
    "editable",
    "expanded",
    "focused",
    "modal",
    "multi_line",
    "pressed",
    "selected",
)
_LAYOUT = {"application", "desktop-frame", "filler", "panel", "scroll-bar", "scroll-pane", "separator"}
_LAYOUT |= {"split-pane", "viewport"}


def parse_elements(xml: str, screen: Size) -> tuple[Element, ...]:
    """The widgets on the screen and in its closed menus, in document order, without layout containers.

    A spreadsheet's cells come last, row by row, so that a prompt that is cut short loses them first.
    """
    elements: list[Element] = []
    cells: list[Element] = []

    def visit(node: ElementTree.Element, parent: int | None, in_spreadsheet: bool) -> None:
        box = _visible_box(node, screen)
        if (box or "menu" in node.tag) and (node.tag not in _LAYOUT or node.get("name", "").strip()):
            elements.append(_element(node, box, parent))
            parent = len(elements) - 1
        if in_spreadsheet and node.tag == "table":
            cells.extend(_cells(node, screen, parent))
            return
        for child in node:
            if not _is_hidden_menu_bar(child):
                visit(child, parent, node.tag == "document-spreadsheet")

    root = ElementTree.fromstring(xml)
    align_libreoffice(root)
    visit(root, None, False)
    # Frozen panes are separate tables, in no useful order.
    return (*elements, *sorted(cells, key=lambda cell: (cell.box[1], cell.box[0]) if cell.box else ()))


def _element(node: ElementTree.Element, box: Box | None, parent: int | None) -> Element:
    name, text = node.get("name", "").strip(), node.text or ""
    states = [state for state in _STATES if _has(node, state)]
    return Element(
        role=node.tag.replace("-", " "),
        name=name,
        text="" if text.strip() == name and node.tag != "combo-box" else text,
        states=(*states, *([] if _has(node, "enabled") else ["disabled"])),
        box=box,
        parent=parent,
    )


def _cells(table: ElementTree.Element, screen: Size, parent: int | None) -> Iterator[Element]:
    """The filled cells, those to the right of or below one, and the current cell."""
    boxes = {cell: box for cell in table if (box := _visible_box(cell, screen))}
    filled = [box for cell, box in boxes.items() if cell.text]
    next_to_filled = {
        corner for x, y, width, height in filled for corner in ((x + width, y), (x, y + height))
    }
    for cell, box in boxes.items():
        if cell.text or _has(cell, "focused") or box[:2] in next_to_filled:
            # A cell's name is its address, so a text that equals it is no repetition.
            yield _element(cell, box, parent).model_copy(update={"text": cell.text or ""})


def _is_hidden_menu_bar(node: ElementTree.Element) -> bool:
    """LibreOffice has a second menu bar, of no height, whose menus claim to lie over the toolbar."""
    extents = box_of(node) if node.tag == "menu-bar" else None
    return extents is not None and extents[3] == 0


def _has(node: ElementTree.Element, state: str) -> bool:
    return node.get(f"{{{NAMESPACE}/state}}{state}") == "true"


def _visible_box(node: ElementTree.Element, screen: Size) -> Box | None:
    """The part of a widget that is on the screen."""
    if not (extents := box_of(node)):
        return None
    x, y, width, height = extents
    left, top = max(x, 0), max(y, 0)
    right, bottom = min(x + width, screen[0]), min(y + height, screen[1])
    return (left, top, right - left, bottom - top) if left < right and top < bottom else None


def with_active_window(elements: tuple[Element, ...], title: str) -> tuple[Element, ...]:
    """Mark the window with this title as active if none is. Chrome does not always say so itself."""
    if any("active" in element.states for element in elements):
        return elements
    return tuple(
        element.model_copy(update={"states": ("active", *element.states)})
        if element.role == "frame" and title and element.name.startswith(title)
        else element
        for element in elements
    )


def pack(xml: str) -> str:
    """For an observation's `packed_xml`. It shrinks about twentyfold."""
    return base64.b64encode(zlib.compress(xml.encode(errors="replace"))).decode() if xml else ""


def unpack(packed: str) -> str | None:
    return zlib.decompress(base64.b64decode(packed)).decode() if packed else None
