"""A page's accessibility tree as elements, with the same role and state names as on a desktop."""

from collections import defaultdict
from typing import Any

from playwright.sync_api import CDPSession, Page

from .display import Display, Popup
from .layout import Layout, Node
from .options import read_options
from .reach import Reach

CONTROLS = {
    "button": "push button",
    "checkbox": "check box",
    "ColorWell": "push button",
    "combobox": "combo box",
    "Date": "entry",
    "DateTime": "entry",
    "DisclosureTriangle": "toggle button",
    "InputTime": "entry",
    "link": "link",
    "menuitem": "menu item",
    "menuitemcheckbox": "check menu item",
    "menuitemradio": "radio menu item",
    "option": "list item",
    "radio": "radio button",
    "searchbox": "entry",
    "slider": "slider",
    "spinbutton": "spin button",
    "switch": "toggle button",
    "tab": "page tab",
    "textbox": "entry",
    "treeitem": "tree item",
}
OTHERS = {
    "alert": "alert",
    "Canvas": "canvas",
    "dialog": "dialog",
    "Iframe": "internal frame",
    "image": "image",
    "img": "image",
    "listbox": "list box",
    "StaticText": "static",
}
# Pages make buttons of anything, with a script and no role.
CLICKABLE = "clickable"
PLAIN = ("#document", "#text", "body", "html", "label")
STATES = (
    "checked",
    "disabled",
    "editable",
    "expanded",
    "focused",
    "modal",
    "multiline",
    "pressed",
    "selected",
)


def read_elements(page: Page, display: Display, popups: list[Popup], scale: float) -> list[dict[str, Any]]:
    """The page itself, and then what is in sight on it. Boxes are in the screenshot's pixels."""
    assert page.viewport_size
    width, height = (
        round(side * scale) for side in (page.viewport_size["width"], page.viewport_size["height"])
    )
    session = page.context.new_cdp_session(page)
    layout = Layout(session, (0, 0, width, height), scale)
    trees = (session.send("Accessibility.getFullAXTree", {"frameId": id})["nodes"] for id in layout.frames)
    tree = [each for nodes in trees for each in nodes]
    known = {each.get("backendDOMNodeId"): each for each in tree if not each["ignored"]}
    whole = 0, 0, width, height
    elements: list[dict[str, Any]] = [
        {"role": "document web", "name": _value(tree[0], "name"), "states": ["active"], "box": whole}
    ]
    _add_nodes(elements, layout.nodes, known, Reach(session, layout, popups, scale))
    for popup in popups:
        elements += [each | {"parent": 0} for each in _read_popup(session, layout, known, popup, display)]
    session.detach()
    return elements


def _add_nodes(
    elements: list[dict[str, Any]], nodes: list[Node], known: dict[int, dict[str, Any]], reach: Reach
) -> None:
    placed = [node for node in nodes if node.edges]
    texts, numbers = _texts(placed), dict[Node, int]()
    for node, role in _roles(placed, known).items():
        about = known.get(node.id, {})
        parent = next((numbers[up] for up in node.ancestors() if up in numbers), 0)
        name = _value(about, "name").strip() or (" ".join(texts[node])[:200] if role == CLICKABLE else "")
        if role == "static" and (not name or (parent and name in elements[parent]["name"])):
            continue
        # A disabled control takes no click, and is still worth knowing of.
        inactive = role in OTHERS.values() or "disabled" in _states(about)
        if box := reach.visible_part(node) if inactive else reach.clickable_part(node):
            numbers[node], states = len(elements), [] if role == "static" else _states(about)
            text = _value(about, "value")
            elements.append(
                {"role": role, "name": name, "text": text, "states": states, "box": box, "parent": parent}
            )


def _read_popup(
    session: CDPSession, layout: Layout, known: dict[int, dict[str, Any]], popup: Popup, display: Display
) -> list[dict[str, Any]]:
    selects = (node.id for node in layout.nodes if node.tag == "select")
    if not (select := next((id for id in selects if "expanded" in _states(known.get(id, {}))), None)):
        return [{"role": "popup", "name": "", "box": popup.box}]
    # Its value follows the highlight when keys move that, but not when the pointer does.
    highlighted = None if display.pointed else _value(known[select], "value")
    return read_options(session, select, popup, display.size[1], highlighted)


def _roles(nodes: list[Node], known: dict[int, dict[str, Any]]) -> dict[Node, str]:
    """The role of each node that is worth an element."""
    given = {node: _value(known.get(node.id, {}), "role") for node in nodes}
    controls = {node for node in nodes if given[node] in CONTROLS}
    others = [node for node in nodes if node.tag not in PLAIN and controls.isdisjoint(node.lineage())]
    clickable = {node for node in others if node.listens or _sets_pointer(node)}
    # What only listens on behalf of its descendants is not itself something to click.
    clickable -= {up for node in controls | clickable for up in node.ancestors() if not _sets_pointer(up)}
    roles = {node: CLICKABLE if node in clickable else (CONTROLS | OTHERS).get(given[node]) for node in nodes}
    return {node: role for node, role in roles.items() if role}


def _sets_pointer(node: Node) -> bool:
    """Whether the node itself, and not an ancestor, asks for the cursor that links have."""
    inherited = node.parent is not None and node.parent.style.get("cursor") == "pointer"
    return node.style.get("cursor") == "pointer" and not inherited


def _texts(nodes: list[Node]) -> dict[Node, list[str]]:
    words: dict[Node, list[str]] = defaultdict(list)
    for node in (node for node in nodes if node.text and node.unclipped):
        for up in node.ancestors():
            words[up] += node.text.split()
    return words


def _states(about: dict[str, Any]) -> list[str]:
    held = {
        each["name"] for each in about.get("properties", ()) if _value(each, "value") not in ("", "false")
    }
    held -= {"editable"} if "readonly" in held else set()
    return [state.replace("multiline", "multi_line") for state in STATES if state in held]


def _value(about: dict[str, Any], name: str) -> str:
    value = about.get(name, {}).get("value", "")
    return "" if value is False else str(value)
