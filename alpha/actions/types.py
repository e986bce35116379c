"""The actions. Points are (x, y) in screen pixels, from the top left corner."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from alpha.actions.keys import chord
from alpha.record import Record

MAX_TEXT = 10_000
MAX_WAIT = 60
MAX_SCROLL = 1_000
MAX_BENDS = 100
MAX_CODE_SECONDS = 60
# It has to fit in a command's argument.
MAX_PROGRAM = 100_000

Point = tuple[int, int]
Size = tuple[int, int]
Box = tuple[int, int, int, int]
"""Left, top, width and height."""
Button = Literal["left", "middle", "right"]
Language = Literal["bash", "python"]
Chord = Annotated[tuple[str, ...], AfterValidator(chord), Field(max_length=8)]
Seconds = Annotated[float, Field(ge=0, le=MAX_WAIT)]


def inside(point: Point, box: Box | None) -> bool:
    left, top, width, height = box or (0, 0, 0, 0)
    return left <= point[0] < left + width and top <= point[1] < top + height


class ActionError(ValueError):
    """Raised when pyautogui text or a structured reply does not describe valid actions.

    The message says what is wrong, in words that can be sent back to the model for another attempt.
    """


def _typeable(text: str) -> str:
    text = re.sub(r"\r\n?", "\n", text)
    if found := re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text):
        raise ValueError(f"{found[0]!r} cannot be typed; press a key instead")
    return text


def _runnable(source: str) -> str:
    if "\0" in source or not source.strip():
        raise ValueError("code cannot be blank, or hold a null character")
    return source


class Click(Record):
    """Click a mouse button."""

    kind: Literal["click"] = "click"
    """Identifies the action in JSON."""
    at: Point | None = None
    """Where to click, as (x, y) in screen pixels. None means the pointer's current position."""
    button: Button = "left"
    """The mouse button: "left", "middle" or "right"."""
    count: int = Field(default=1, ge=1, le=10)
    """The number of clicks, from 1 to 10. A double click is 2."""
    hold: Chord = ()
    """The keys to hold down meanwhile, such as `("ctrl",)`."""
    element: int | None = None
    """The target's index in the observation's `elements`, if the model chose it by number."""
    seconds: Seconds = 0
    """For a long press: how long the button stays down in each click, up to 60."""


class Drag(Record):
    """Press a mouse button, move the pointer in straight lines, and release the button."""

    kind: Literal["drag"] = "drag"
    """Identifies the action in JSON."""
    start: Point | None = None
    """Where to press, as (x, y) in screen pixels. None means the pointer's current position."""
    via: tuple[Point, ...] = Field(default=(), max_length=MAX_BENDS)
    """The points to pass through on the way, up to 100."""
    end: Point
    """Where to release, as (x, y) in screen pixels."""
    button: Button = "left"
    """The mouse button: "left", "middle" or "right"."""
    hold: Chord = ()
    """The keys to hold down meanwhile, such as `("ctrl",)`."""


class Move(Record):
    """Move the pointer."""

    kind: Literal["move"] = "move"
    """Identifies the action in JSON."""
    at: Point
    """Where to move it, as (x, y) in screen pixels."""


class Scroll(Record):
    """Turn the mouse wheel."""

    kind: Literal["scroll"] = "scroll"
    """Identifies the action in JSON."""
    at: Point | None = None
    """Where to scroll, as (x, y) in screen pixels. None means the pointer's current position."""
    down: int = Field(default=0, ge=-MAX_SCROLL, le=MAX_SCROLL)
    """Wheel clicks downward, from -1,000 to 1,000. A negative number scrolls up."""
    right: int = Field(default=0, ge=-MAX_SCROLL, le=MAX_SCROLL)
    """Wheel clicks to the right, from -1,000 to 1,000. A negative number scrolls left."""
    hold: Chord = ()
    """The keys to hold down meanwhile, such as `("ctrl",)`."""


class Type(Record):
    """Type text exactly as given."""

    kind: Literal["type"] = "type"
    """Identifies the action in JSON."""
    text: Annotated[str, Field(min_length=1, max_length=MAX_TEXT), AfterValidator(_typeable)]
    """From 1 to 10,000 characters. A newline presses Return and a tab presses Tab. Other control
    characters are rejected."""


class Keys(Record):
    """Press keys together, then release them."""

    kind: Literal["keys"] = "keys"
    """Identifies the action in JSON."""
    keys: Annotated[Chord, Field(min_length=1)]
    """From 1 to 8 keys, such as `("ctrl", "s")` or `("ctrl+s",)`. Aliases such as "Return" are converted
    to pyautogui's names, and modifiers are put first."""
    seconds: Seconds = 0
    """How long they stay down, up to 60."""


class Hold(Record):
    """Press a mouse button or a modifier key and keep it down, even across steps, or release it."""

    kind: Literal["hold"] = "hold"
    """Identifies the action in JSON."""
    what: Literal["left", "middle", "right", "ctrl", "alt", "shift", "win"]
    """A mouse button or a modifier. Any other key would repeat for as long as a model takes to reply."""
    down: bool = True
    """False to release it."""
    at: Point | None = None
    """Where to move the pointer first, as (x, y) in screen pixels."""


class Wait(Record):
    """Do nothing for a while."""

    kind: Literal["wait"] = "wait"
    """Identifies the action in JSON."""
    seconds: float = Field(default=2, ge=0, le=MAX_WAIT)
    """How long to wait, from 0 to 60."""


class Code(Record):
    """Run a program in the guest, as the desktop's user and in that user's home folder.

    A run accepts it only with `allow_code`. What it prints is in its step's `outputs`.
    """

    kind: Literal["code"] = "code"
    """Identifies the action in JSON."""
    language: Language = "bash"
    """Either "bash" or "python"."""
    source: Annotated[str, Field(min_length=1, max_length=MAX_TEXT), AfterValidator(_runnable)]
    """From 1 to 10,000 characters."""
    timeout: float = Field(default=MAX_CODE_SECONDS, gt=0, le=MAX_CODE_SECONDS)
    """The seconds, up to 60, after which it is killed."""


class Done(Record):
    """Declare the task complete. This ends the path."""

    kind: Literal["done"] = "done"
    """Identifies the action in JSON."""
    answer: str = ""
    """The answer, if the task asked a question."""


class Fail(Record):
    """Declare that the task cannot be done. This ends the path."""

    kind: Literal["fail"] = "fail"
    """Identifies the action in JSON."""
    reason: str = ""
    """Why it cannot be done."""


Input = Annotated[Click | Drag | Move | Scroll | Type | Keys | Hold | Wait, Field(discriminator="kind")]


class Program(Record):
    """What the user's own `--agent` gave OSWorld to run. The guest runs it as it stands."""

    kind: Literal["program"] = "program"
    route: Literal["step", "execute", "run_python", "run_bash_script"] = "step"
    """How it was given: to `env.step`, or to the controller's method for this route of the guest."""
    source: str = Field(max_length=MAX_PROGRAM)
    timeout: float | None = None
    working_dir: str | None = None
    read_as: tuple[Input, ...] = ()
    """What it does, if our parser can read it. This serves only to compare and to show it."""

    @property
    def as_code(self) -> Code:
        language: Language = "bash" if self.route == "run_bash_script" else "python"
        return Code.model_construct(language=language, source=self.source)


Action = Annotated[
    Click | Drag | Move | Scroll | Type | Keys | Hold | Wait | Code | Program | Done | Fail,
    Field(discriminator="kind"),
]


def readable(actions: Iterable[Action]) -> tuple[Action, ...]:
    """The actions, with each program replaced by what it is read as, or else by its code."""
    pieces = (each.read_as or [each.as_code] if isinstance(each, Program) else [each] for each in actions)
    return tuple(action for piece in pieces for action in piece)


def refuse_code(actions: Iterable[Action]) -> None:
    if any(isinstance(action, Code) for action in actions):
        raise ActionError("it runs code, which this run does not allow (see --allow-code)")
