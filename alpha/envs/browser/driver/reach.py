"""Which controls a click would reach, and which text is in sight. Chromium says what is under each point."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from playwright.sync_api import CDPSession, Error

from .display import Box, Popup
from .layout import Edges, Layout, Node, bounding, overlap

# Pages make these transparent, and lay them over a picture of their own.
SKINNED = ("input", "select")
PICTURES = ("canvas", "iframe", "img", "video")


class Reach:
    def __init__(self, session: CDPSession, layout: Layout, popups: list[Popup], scale: float) -> None:
        self._session = session
        self._scrolled = layout.scrolled
        self._nodes = {node.id: node for node in layout.nodes}
        self._popups = popups
        self._scale = scale

    def clickable_part(self, node: Node) -> Box | None:
        """A part of a control whose centre a click would reach: all of it, a line of it, or an end."""
        if not node.edges or _transparent(node):
            return None
        whole = _box(node.unclipped or node.edges)
        if (hit := self._under(whole)) and _activates(hit, node):
            return whole
        # What is laid over all of it leaves no part to try.
        if hit and hit.unclipped and _covers(hit, node):
            return None
        parts = map(_box, self._parts(node, node.edges))
        return next((box for box in parts if (hit := self._under(box)) and _activates(hit, node)), None)

    def visible_part(self, node: Node) -> Box | None:
        """The box of a text or picture, unless something that is not see-through lies over its centre."""
        if not node.edges or not node.parent or _transparent(node):
            return None
        box, owner = _box(node.unclipped or node.edges), node.parent if node.tag == "#text" else node
        if not (hit := self._under(box)):
            return None
        if owner in hit.lineage():
            return box
        own = {*node.lineage()}
        clear = all(map(_see_through, takewhile(lambda above: above not in own, hit.lineage())))
        # A click passes through some things that are on top, such as a tooltip.
        on_top = clear or ((top := self._under(box, clickable=False)) and owner in top.lineage())
        return box if node.unclipped and on_top else None

    def _under(self, box: Box, *, clickable: bool = True) -> Node | None:
        x, y = box[0] + box[2] // 2, box[1] + box[3] // 2
        if any(popup.holds(x, y) for popup in self._popups):
            return None
        point = {
            axis: int((at + by) / self._scale)
            for axis, at, by in zip("xy", (x, y), self._scrolled, strict=True)
        }
        try:
            found = self._session.send(
                "DOM.getNodeForLocation", point | {"ignorePointerEventsNone": not clickable}
            )
        except Error as error:
            if "No node found" in str(error):
                return None
            raise
        return self._nodes.get(found["backendNodeId"])

    def _parts(self, node: Node, edges: Edges) -> Iterator[Edges]:
        lines = []
        # It may have been removed meanwhile.
        with suppress(Error):
            lines = self._session.send("DOM.getContentQuads", {"backendNodeId": node.id})["quads"]
        if len(lines) > 1:
            yield from filter(None, (overlap(bounding(line, self._scale), edges) for line in lines))
        left, top, right, bottom = node.unclipped or edges
        across, down = (right - left) / 3, (bottom - top) / 3
        yield from ((left, top, left + across, bottom), (right - across, top, right, bottom))
        yield from ((left, top, right, top + down), (left, bottom - down, right, bottom))


def _box(edges: Edges) -> Box:
    left, top, right, bottom = map(round, edges)
    return left, top, right - left, bottom - top


def _activates(hit: Node, control: Node) -> bool:
    def labels(node: Node) -> bool:
        if "for" in node.attributes:
            return node.attributes["for"] == control.attributes.get("id")
        return control.tag == "input" and node in control.ancestors()

    return any(node is control or (node.tag == "label" and labels(node)) for node in hit.lineage())


def _covers(hit: Node, node: Node) -> bool:
    assert hit.unclipped and node.edges
    return hit not in node.ancestors() and overlap(hit.unclipped, node.edges) == node.edges


def _transparent(node: Node) -> bool:
    nodes = node.ancestors() if node.tag in SKINNED else node.lineage()
    return any(each.style.get("opacity") == "0" for each in nodes)


def _see_through(node: Node) -> bool:
    colourless = re.fullmatch(r"rgba\(.*, 0\)", node.style.get("background-color", "rgba(0, 0)"))
    faded = any(each.style.get("opacity") == "0" for each in node.lineage())
    return faded or (bool(colourless) and node.tag not in PICTURES)
