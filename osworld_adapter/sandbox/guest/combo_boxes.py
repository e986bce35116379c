"""The label and the value of a combo box that gives no text of its own."""

from jeepney.io.blocking import DBusConnection

from .atspi import Widget, found, read_names, read_states, read_texts, send

# A number in AtspiRelationType.
LABELLED_BY = 2


def read_combo_box(bus: DBusConnection, widget: Widget, name: str) -> tuple[str, str]:
    """Its label, or failing that its `name`, and what it shows."""
    children = children_of(bus, widget)
    states = zip(children, read_states(bus, children), strict=True)
    entries = [child for child, state in states if "editable" in state]
    # GTK keeps the selection in the combo box, and Chromium in its menu.
    selections = send(bus, [each.call("Selection.GetSelectedChild", "i", 0) for each in (widget, *children)])
    if entries:
        value = read_texts(bus, entries)[0]
    elif selected := [item for reply in selections if (item := found(reply))]:
        value = read_names(bus, selected)[0]
    else:
        # Qt and preload/combo_boxes.c offer neither a selection nor text, and give the value as the name.
        value = name if selections[0] is None and read_texts(bus, [widget]) == [None] else ""
    return label_of(bus, widget if children else hidden_twin(bus, widget)) or name, value or ""


def hidden_twin(bus: DBusConnection, widget: Widget) -> Widget:
    """LibreOffice shows a button in place of a combo box, which is hidden beside it and keeps the label."""
    [reply] = send(bus, [widget.get("Parent")])
    parent = found(reply and reply[1])
    siblings = children_of(bus, parent) if parent else []
    roles = send(bus, [sibling.call("Accessible.GetRoleName") for sibling in siblings])
    described = zip(siblings, roles, read_states(bus, siblings), strict=True)
    return next(
        (s for s, role, states in described if role == "combo box" and "visible" not in states), widget
    )


def label_of(bus: DBusConnection, widget: Widget) -> str | None:
    [relations] = send(bus, [widget.call("Accessible.GetRelationSet")])
    labels = [
        Widget(*target) for kind, targets in relations or () if kind == LABELLED_BY for target in targets
    ]
    return read_names(bus, labels)[0] if labels else None


def children_of(bus: DBusConnection, widget: Widget) -> list[Widget]:
    return [Widget(*child) for child in send(bus, [widget.call("Accessible.GetChildren")])[0] or ()]
