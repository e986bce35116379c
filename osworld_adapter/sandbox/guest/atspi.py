"""Calls to AT-SPI's widgets over D-Bus, with many in flight together."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from jeepney import DBusAddress, HeaderFields, Message, MessageType, new_method_call
from jeepney.io.blocking import DBusConnection

from .positions import Box

IN_FLIGHT = 100
TIMEOUT = 5
NO_WIDGET = "/org/a11y/atspi/null"

# Bit numbers in AtspiStateType.
STATES = {
    "active": 1,
    "checked": 4,
    "editable": 7,
    "enabled": 8,
    "expanded": 10,
    "focused": 12,
    "modal": 16,
    "multi_line": 17,
    "pressed": 20,
    "selected": 23,
    "showing": 25,
    "visible": 30,
}


class Widget(NamedTuple):
    bus_name: str
    path: str

    def call(self, method: str, signature: str | None = None, *arguments: object) -> Message:
        interface, _, name = method.partition(".")
        address = DBusAddress(self.path, self.bus_name, f"org.a11y.atspi.{interface}")
        return new_method_call(address, name, signature, arguments)

    def get(self, name: str) -> Message:
        """One property. Asked for all of them at once, Qt 5 crashes."""
        address = DBusAddress(self.path, self.bus_name, "org.freedesktop.DBus.Properties")
        return new_method_call(address, "Get", "ss", ("org.a11y.atspi.Accessible", name))


def found(reply: tuple[str, str] | None) -> Widget | None:
    """The widget that a reply refers to, if any."""
    return Widget(*reply) if reply and reply[1] != NO_WIDGET else None


def read_states(bus: DBusConnection, widgets: Sequence[Widget]) -> list[list[str]]:
    words = send(bus, [widget.call("Accessible.GetState") for widget in widgets])
    return [[name for name, bit in STATES.items() if bits and bits[0] >> bit & 1] for bits in words]


def read_boxes(bus: DBusConnection, widgets: Sequence[Widget]) -> list[Box | None]:
    return send(bus, [widget.call("Component.GetExtents", "u", 0) for widget in widgets])


def read_texts(bus: DBusConnection, widgets: Sequence[Widget]) -> list[str | None]:
    return send(bus, [widget.call("Text.GetText", "ii", 0, -1) for widget in widgets])


def read_names(bus: DBusConnection, widgets: Sequence[Widget]) -> list[str | None]:
    return [reply and reply[1] for reply in send(bus, [widget.get("Name") for widget in widgets])]


def send(bus: DBusConnection, calls: Sequence[Message]) -> list[Any]:
    """The reply to each call, or None where a widget lacks it, is gone or does not respond."""
    answers: list[Any] = [None] * len(calls)
    for start in range(0, len(calls), IN_FLIGHT):
        pending = {}
        for index, call in enumerate(calls[start : start + IN_FLIGHT], start):
            serial = next(bus.outgoing_serial)
            bus.send(call, serial=serial)
            pending[serial] = index
        try:
            while pending:
                reply = bus.receive(timeout=TIMEOUT)
                answered = pending.pop(reply.header.fields.get(HeaderFields.reply_serial), None)
                if answered is not None and reply.header.message_type is MessageType.method_return:
                    answers[answered] = reply.body[0]
        except TimeoutError:
            continue
    return answers
