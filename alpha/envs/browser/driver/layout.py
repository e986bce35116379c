"""Where each node of a page and its frames is laid out, from Chromium's snapshot."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from playwright.sync_api import CDPSession

Edges = tuple[float, float, float, float]
"""Left, top, right and bottom, in the screenshot's pixels."""

STYLES = ("background-color", "cursor", "opacity", "overflow-x", "position", "visibility")


@dataclass(eq=False)
class Node:
    id: int
    tag: str
    text: str
    attributes: dict[str, str]
    parent: "Node | None"
    listens: bool
    """Whether a click on it runs a script."""
    clip: Edges
    """The rectangle that clips its descendants."""
    style: dict[str, str] = field(default_factory=dict)
    edges: Edges | None = None
    """The part of it that is in its frame's viewport."""
    unclipped: Edges | None = None
    """The part of that which no ancestor cuts off."""

    def lineage(self) -> Iterator["Node"]:
        """Itself, and then its ancestors, up through the frames that hold it."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def ancestors(self) -> Iterator["Node"]:
        return self.parent.lineage() if self.parent else iter(())


class Layout:
    """The nodes in document order, with those of each frame that is in sight after the frame's own."""

    def __init__(self, session: CDPSession, screen: Edges, scale: float) -> None:
        self._session = session
        self._scale = scale
        self._snapshot = session.send("DOMSnapshot.captureSnapshot", {"computedStyles": STYLES})
        top = self._snapshot["documents"][0]
        self.scrolled = top["scrollOffsetX"], top["scrollOffsetY"]
        self.frames: list[str] = []
        self.nodes: list[Node] = []
        self._place(top, None, screen, (0, 0), 1)

    def _place(
        self, document: dict[str, Any], owner: Node | None, viewport: Edges, origin: Any, zoom: float
    ) -> None:
        strings, tree, layout = self._snapshot["strings"], document["nodes"], document["layout"]
        rows = {index: row for row, index in reversed(list(enumerate(layout["nodeIndex"])))}
        listening, frames = set(tree["isClickable"]["index"]), tree["contentDocumentIndex"]
        inner = dict(zip(frames["index"], frames["value"], strict=True))
        self.frames.append(strings[document["frameId"]])
        nodes: list[Node] = []
        for index, id in enumerate(tree["backendNodeId"]):
            parent = nodes[up] if (up := tree["parentIndex"][index]) >= 0 else owner
            tag, value = strings[tree["nodeName"][index]].lower(), tree["nodeValue"][index]
            text = strings[value] if tag == "#text" and value >= 0 else ""
            words = [strings[word] if word >= 0 else "" for word in tree["attributes"][index]]
            attributes = dict(zip(words[::2], words[1::2], strict=True))
            clip = parent.clip if parent and up >= 0 else viewport
            nodes.append(node := Node(id, tag, text, attributes, parent, index in listening, clip))
            self.nodes.append(node)
            if (row := rows.get(index)) is None or not layout["styles"][row]:
                continue
            node.style = {name: strings[at] for name, at in zip(STYLES, layout["styles"][row], strict=True)}
            x, y, width, height = layout["bounds"][row]
            x = origin[0] + zoom * (x - document["scrollOffsetX"])
            y = origin[1] + zoom * (y - document["scrollOffsetY"])
            _set_edges(node, (x, y, x + zoom * width, y + zoom * height), viewport)
            if index in inner and node.edges:
                self._place_frame(self._snapshot["documents"][inner[index]], node, node.edges)

    def _place_frame(self, document: dict[str, Any], owner: Node, viewport: Edges) -> None:
        model = self._session.send("DOM.getBoxModel", {"backendNodeId": owner.id})["model"]
        content, border = (bounding(model[name], self._scale) for name in ("content", "border"))
        # A transform may have scaled the frame.
        zoom = (border[2] - border[0]) / (self._scale * model["width"] or 1)
        if seen := overlap(content, owner.unclipped or viewport):
            self._place(document, owner, seen, content[:2], zoom)


def _set_edges(node: Node, whole: Edges, viewport: Edges) -> None:
    if node.tag != "#text":
        node.clip = _own_clip(node, viewport)
    seen = overlap(whole, node.clip)
    if node.style["visibility"] == "visible":
        node.edges, node.unclipped = overlap(whole, viewport), seen
    # The overflow of these two is the viewport's.
    if node.style["overflow-x"] != "visible" and node.tag not in ("html", "body"):
        node.clip = seen or (0, 0, 0, 0)


def _own_clip(node: Node, viewport: Edges) -> Edges:
    """A node that is taken out of the flow is clipped only by its containing block."""
    if node.style["position"] == "absolute":
        positioned = (up for up in node.ancestors() if up.style.get("position", "static") != "static")
        anchor = next(positioned, None)
        return (anchor and overlap(anchor.clip, viewport)) or (anchor.clip if anchor else viewport)
    return viewport if node.style["position"] == "fixed" else node.clip


def bounding(quad: list[float], scale: float) -> Edges:
    """The edges around four corners, which DevTools gives in CSS pixels."""
    xs, ys = quad[::2], quad[1::2]
    return min(xs) * scale, min(ys) * scale, max(xs) * scale, max(ys) * scale


def overlap(a: Edges, b: Edges) -> Edges | None:
    left, top, right, bottom = max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
    return (left, top, right, bottom) if left < right and top < bottom else None
