"""Typed actions: the only form in which a model's reply reaches a desktop."""

from alpha.actions.frame import Frame
from alpha.actions.render import render
from alpha.actions.types import (
    Action,
    ActionError,
    Click,
    Code,
    Done,
    Drag,
    Fail,
    Hold,
    Keys,
    Move,
    Point,
    Program,
    Scroll,
    Size,
    Type,
    Wait,
    readable,
)

__all__ = [
    "Action",
    "ActionError",
    "Click",
    "Code",
    "Done",
    "Drag",
    "Fail",
    "Frame",
    "Hold",
    "Keys",
    "Move",
    "Point",
    "Program",
    "Scroll",
    "Size",
    "Type",
    "Wait",
    "readable",
    "render",
]
