"""Find the usable widgets on a screen, and the labels by which an instruction may refer to them."""

from dataclasses import dataclass
from typing import Literal

from alpha.actions.types import inside
from alpha.models.marks import CONTROLS, with_ancestors
from alpha.search.records import Element, Observation

_BUTTONS = (*CONTROLS, "list item", "menu item", "table cell")


@dataclass(frozen=True)
class Widget:
    element: Element
    kind: Literal["opener", "button", "field", "listing", "dialog"]
    labels: tuple[str, ...]
    contents: tuple["Widget", ...] = ()  # The items that a menu would reveal.


def usable_widgets(observation: Observation, used: list[Widget]) -> list[Widget]:
    """The active window's enabled widgets, or only those of its innermost open menu."""
    tree = [(e, above) for e, above in with_ancestors(observation) if "active" in [*above, e][0].states]
    tree = [(element, above) for element, above in tree if "disabled" not in element.states]
    open_menus = [e for e, _ in tree if e.role == "menu" and "selected" in e.states]
    widgets = []
    for (before, _), (element, above) in zip([*tree[:1], *tree], tree, strict=False):
        if element.box is None or (open_menus and open_menus[-1] not in above[-1:]):
            continue
        if not above:
            widgets += [Widget(element, "dialog", ())] * (element.role in ("alert", "dialog", "file chooser"))
        elif element.role in ("menu", "page tab"):
            items = [(e, path) for e, path in tree if "item" in e.role and any(up is element for up in path)]
            contents = tuple(_button(item, path, []) for item, path in items if element.role == "menu")
            if element.name and "selected" not in element.states:
                widgets.append(Widget(element, "opener", (element.name,), contents))
        elif element.role == "combo box":
            widgets.append(Widget(element, "opener", (_caption(element, tree) or element.name,)))
        elif element.role == "directory pane":
            widgets.append(Widget(element, "listing", ("select",)))
        elif element.role == "terminal" or "editable" in element.states:
            widgets.append(_field(element, element.name or _caption(element, tree), above[0], before, used))
        elif element.name and element.role.endswith(_BUTTONS):
            widgets.append(_button(element, above, used))
    return widgets


def _button(element: Element, above: list[Element], used: list[Widget]) -> Widget:
    """It is also known by its menu or group. A pop-up list has no name, and takes that of its opener."""
    group = above[-1].name or (used[-1].labels[0] if used and above[-1].role == "menu" else "")
    labels = (element.name, f"{group} {element.name}" if above[-1].role in ("menu", "panel") else "")
    return Widget(element, "opener" if element.name.endswith(("...", "\u2026")) else "button", labels)


def _caption(element: Element, tree: list[tuple[Element, list[Element]]]) -> str:
    """The nearest label to the left of a widget."""
    (x, y), labels = element.centre or (0, 0), [e for e, _ in tree if e.role in ("label", "check box")]
    return next((e.name for left in range(x, 0, -20) for e in labels if inside((left, y), e.box)), "")


def _field(element: Element, name: str, window: Element, before: Element, used: list[Widget]) -> Widget:
    if element.role == "terminal":
        return Widget(element, "field", ("run", "run command", "execute", f"run in {element.role}"))
    if "multi_line" in element.states:
        return Widget(element, "field", ("type", "write", "add text", "add line"))
    # Pages often leave a field unnamed, with its caption as plain text before it.
    if window.role == "document web" and not name:
        return Widget(element, "field", (before.name if before.role == "static" else "text field",))
    # The item that asked for the text says what the focused field is for, or else the window's title does.
    purpose = used[-1].element.name if used else window.name
    return Widget(element, "field", (name, purpose) if "focused" in element.states else (name,))
