"""The AT-SPI tree, as the XML that OSWorld's guest returns.

It holds what is showing and the contents of closed menus. For speed, the tree is read one level at a time,
with many D-Bus calls in flight together.
"""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from jeepney import DBusAddress, new_method_call
from jeepney.io.blocking import DBusConnection, open_dbus_connection

from .atspi import Widget, read_boxes, read_names, read_states, read_texts, send
from .cells import read_cells
from .combo_boxes import read_combo_box
from .positions import NAMESPACE as NAMESPACE
from .positions import POSITION, SIZE, TOOLKIT, Box, align_libreoffice, box_of, contains

MAX_NODES = 5_000
MAX_CHILDREN = 1_000
MAX_TEXT = 10_000

MENUS = ("menu", "menu-bar")
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffc\ufffe\uffff]")
DESKTOP = Widget("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")


class LibreOffice(NamedTuple):
    """What has been found of LibreOffice so far."""

    bus_names: set[str]
    sheets: list[tuple[Widget, Element]]


def bus_address() -> str:
    """The address of the accessibility bus. Asking for it starts it."""
    with open_dbus_connection("SESSION") as session:
        launcher = DBusAddress("/org/a11y/bus", "org.a11y.Bus", "org.a11y.Bus")
        return str(session.send_and_get_reply(new_method_call(launcher, "GetAddress")).body[0])


def read_tree(address: str) -> str:
    root = Element("desktop-frame", name="main")
    with open_dbus_connection(address) as bus:
        level, seen = [(DESKTOP, root)], 0
        office = LibreOffice(set(), [])
        while level and seen < MAX_NODES:
            listings = send(bus, [widget.call("Accessible.GetChildren") for widget, _ in level])
            children = [
                (Widget(*child), parent)
                for (_, parent), listing in zip(level, listings, strict=True)
                for child in listing or ()
            ][: MAX_NODES - seen]
            seen += len(children)
            level = read_level(bus, children, office)
        align_libreoffice(root)
        for widget, table in office.sheets:
            add_cells(bus, widget, table)
    return tostring(root, encoding="unicode")


def read_level(
    bus: DBusConnection, children: list[tuple[Widget, Element]], office: LibreOffice
) -> list[tuple[Widget, Element]]:
    """Add each widget that matters under its parent, and return those whose own children to read."""
    kept = []
    for (widget, parent), states in zip(children, read_states(bus, [w for w, _ in children]), strict=True):
        if widget.bus_name in office.bus_names and is_showing_after_all(bus, widget, states, parent):
            states.append("showing")
        in_menu = parent.tag in MENUS and "visible" in states
        if "showing" in states or in_menu or parent.tag == "desktop-frame":
            kept.append((widget, parent, states))

    roles = send(bus, [widget.call("Accessible.GetRoleName") for widget, _, _ in kept])
    names = read_names(bus, [widget for widget, _, _ in kept])
    counts = send(bus, [widget.get("ChildCount") for widget, _, _ in kept])
    showing, branches = [], []
    for (widget, parent, states), role, name, count in zip(kept, roles, names, counts, strict=True):
        if name is None or count is None:
            continue
        element = add_element(parent, role or "", name, states)
        if "showing" in states:
            showing.append((widget, element))
        if (element.tag, name) == ("application", "soffice"):
            office.bus_names.add(widget.bus_name)
        if (parent.tag, element.tag) == ("document-spreadsheet", "table"):
            office.sheets.append((widget, element))
        elif 0 < count[1] <= MAX_CHILDREN:
            branches.append((widget, element))
    add_boxes_and_text(bus, showing)
    add_toolkits(bus, [(w, e) for w, e in showing if e.tag == "panel" and w.bus_name in office.bus_names])
    return branches


def is_showing_after_all(bus: DBusConnection, widget: Widget, states: list[str], parent: Element) -> bool:
    """LibreOffice denies that some thin widgets are showing, such as the pane of one frozen row."""
    if "showing" in states or "visible" not in states or parent.tag in MENUS or not (outer := box_of(parent)):
        return False
    [box] = read_boxes(bus, [widget])
    return box is not None and min(box[2:]) > 0 and contains(outer, box[:2])


def add_element(parent: Element, role: str, name: str, states: list[str]) -> Element:
    element = SubElement(parent, re.sub(r"[^a-z]+", "-", role).strip("-") or "unknown")
    element.set("name", NOT_XML.sub("", name))
    element.attrib.update({f"{{{NAMESPACE}/state}}{state}": "true" for state in states})
    return element


def add_cells(bus: DBusConnection, widget: Widget, table: Element) -> None:
    area = box_of(table)
    for cell in read_cells(bus, widget, area) if area else ():
        set_box_and_text(add_element(table, "table cell", cell.name, cell.states), cell.box, cell.text)


def add_boxes_and_text(bus: DBusConnection, showing: list[tuple[Widget, Element]]) -> None:
    widgets = [widget for widget, _ in showing]
    boxes, texts = read_boxes(bus, widgets), read_texts(bus, widgets)
    for (widget, element), box, text in zip(showing, boxes, texts, strict=True):
        set_box_and_text(element, box, text or "")
        if element.tag == "combo-box" and not element.text:
            name, value = read_combo_box(bus, widget, element.attrib["name"])
            element.set("name", NOT_XML.sub("", name))
            set_box_and_text(element, box, value)


def set_box_and_text(element: Element, box: Box | None, text: str) -> None:
    if box:
        element.set(POSITION, str(box[:2]))
        element.set(SIZE, str(box[2:]))
    element.text = NOT_XML.sub("", text[:MAX_TEXT])


def add_toolkits(bus: DBusConnection, panels: list[tuple[Widget, Element]]) -> None:
    """LibreOffice mixes its own widgets with GTK's, and only its own need to be aligned."""
    replies = send(bus, [widget.call("Accessible.GetAttributes") for widget, _ in panels])
    for (_, element), attributes in zip(panels, replies, strict=True):
        if attributes and "toolkit" in attributes:
            element.set(TOOLKIT, NOT_XML.sub("", attributes["toolkit"]))
