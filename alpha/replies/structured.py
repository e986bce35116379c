"""The schema of actions in a JSON reply. A place is a point in the model's units, or a target in words."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model, model_validator

from alpha.actions import (
    Action,
    ActionError,
    Click,
    Code,
    Done,
    Drag,
    Fail,
    Frame,
    Move,
    Point,
    Scroll,
    Type,
    Wait,
)
from alpha.actions.types import Button, Language
from alpha.replies.looks import Look
from alpha.replies.presses import presses

DIRECTIONS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def _not_a_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


Number = Annotated[float, BeforeValidator(_not_a_truth_value)]
Text = Annotated[str, Field(coerce_numbers_to_str=True)]
Locate = Callable[[str], Point]
"""Finds a target: a description, or a widget's number."""


def no_target(target: str) -> Point:
    raise AssertionError("these actions have points")


# Give these classes no docstrings: pydantic would put them in the JSON schema that is sent to the model.
class ReplyModel(BaseModel):
    # A field that was ignored might have changed what the action means.
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        return {k: v for k, v in fields.items() if v is not None} if isinstance(fields, dict) else fields


class ActionModel(ReplyModel):
    kind: str

    def actions(self, frame: Frame, locate: Locate) -> list[Action]:
        raise NotImplementedError

    def _place(self, frame: Frame, locate: Locate, prefix: str = "") -> Point:
        fields = dict(self)
        if "target" in fields:
            return locate(fields[f"{prefix}target"])
        return frame.to_screen(fields[f"{prefix}x"], fields[f"{prefix}y"])


class _AtPoint(ActionModel):
    x: Number
    y: Number


class _AtTarget(ActionModel):
    target: Text


class _Click(ActionModel):
    kind: Literal["click"]
    button: Annotated[Button, BeforeValidator(lambda name: str(name).lower())] = "left"
    count: int = 1
    hold: Annotated[list[str], BeforeValidator(lambda keys: [keys] if isinstance(keys, str) else keys)] = []

    def actions(self, frame: Frame, locate: Locate) -> list[Action]:
        at = self._place(frame, locate)
        return [Click(at=at, button=self.button, count=self.count, hold=tuple(self.hold))]


class _Drag(ActionModel):
    kind: Literal["drag"]

    def actions(self, frame: Frame, locate: Locate) -> list[Action]:
        return [Drag(start=self._place(frame, locate), end=self._place(frame, locate, "to_"))]


class _Move(ActionModel):
    kind: Literal["move"]

    def actions(self, frame: Frame, locate: Locate) -> list[Action]:
        return [Move(at=self._place(frame, locate))]


class _Scroll(ActionModel):
    kind: Literal["scroll"]
    pixels_down: Number = 0
    pixels_right: Number = 0

    @model_validator(mode="before")
    @classmethod
    def _has_a_distance(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and not (fields.get("pixels_down") or fields.get("pixels_right")):
            raise ActionError("a scroll needs a distance, as pixels_down or pixels_right")
        return fields

    def actions(self, frame: Frame, locate: Locate) -> list[Action]:
        down, right = frame.to_clicks(self.pixels_down), frame.to_clicks(self.pixels_right)
        return [Scroll(at=self._place(frame, locate), down=down, right=right)]


class ClickReply(_Click, _AtPoint): ...


class MoveReply(_Move, _AtPoint): ...


class ScrollReply(_Scroll, _AtPoint): ...


class DragReply(_Drag, _AtPoint):
    to_x: Number
    to_y: Number


class DescribedClick(_Click, _AtTarget): ...


class DescribedMove(_Move, _AtTarget): ...


class DescribedScroll(_Scroll, _AtTarget): ...


class DescribedDrag(_Drag, _AtTarget):
    to_target: Text


class TypeReply(ActionModel):
    kind: Literal["type"]
    text: str

    def actions(self, frame: Frame, locate: Locate) -> list[Action]:
        return [Type(text=self.text)]


class KeysReply(ActionModel):
    kind: Literal["keys"]
    keys: list[str] | str

    def actions(self, frame: Frame, locate: Locate) -> list[Action]:
        return [*presses([self.keys] if isinstance(self.keys, str) else self.keys)]


class WaitReply(ActionModel):
    kind: Literal["wait"]
    seconds: Number = 2

    def actions(self, frame: Frame, locate: Locate) -> list[Action]:
        return [Wait(seconds=self.seconds)]


class CodeReply(ActionModel):
    kind: Literal["code"]
    language: Language = "bash"
    source: str

    def actions(self, frame: Frame, locate: Locate) -> list[Action]:
        return [Code(language=self.language, source=self.source)]


class ZoomReply(_AtPoint):
    kind: Literal["zoom"]
    to_x: Number
    to_y: Number

    def actions(self, frame: Frame, locate: Locate) -> list[Action]:
        raise ActionError("a zoom must be the only action of its reply")

    def look(self, frame: Frame) -> Look:
        return Look(frame.to_region(self.x, self.y, self.to_x, self.to_y))


class DoneReply(ActionModel):
    kind: Literal["done"]
    answer: Text = ""

    def actions(self, frame: Frame, locate: Locate) -> list[Action]:
        return [Done(answer=self.answer)]


class FailReply(ActionModel):
    kind: Literal["fail"]
    reason: str = ""

    def actions(self, frame: Frame, locate: Locate) -> list[Action]:
        return [Fail(reason=self.reason)]


AT_POINTS = (ClickReply, DragReply, MoveReply, ScrollReply)
AT_TARGETS = (DescribedClick, DescribedDrag, DescribedMove, DescribedScroll)
UNPLACED = (TypeReply, KeysReply, WaitReply)
ENDINGS = (DoneReply, FailReply)

Reply = TypeVar("Reply", bound=BaseModel)


@functools.cache
def with_actions(form: type[Reply], *kinds: type[ActionModel]) -> type[Reply]:
    """The form with only these kinds in its list of `actions`, so that its schema offers no other."""
    action: Any = Annotated[functools.reduce(operator.or_, kinds), Field(discriminator="kind")]
    default = form.model_fields["actions"].default
    return create_model(form.__name__, __base__=form, actions=(list[action], default))


def look_in(actions: Sequence[ActionModel], frame: Frame) -> Look | None:
    """The zoom that a reply asks for in the place of a step, if it does."""
    return actions[0].look(frame) if len(actions) == 1 and isinstance(actions[0], ZoomReply) else None
