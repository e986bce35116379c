"""Turn a person's key and pointer events into the actions that do the same."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import Field

from alpha.actions import Action, Click, Drag, Keys, Move, Point, Scroll, Type
from alpha.actions.keys import MODIFIERS, chord
from alpha.actions.types import MAX_BENDS, MAX_SCROLL, MAX_TEXT, MAX_WAIT, Button
from alpha.record import Record

# By their bits in VNC's mask. A turn of the wheel is a press of a button, down and to the right.
BUTTONS: dict[int, Button] = {1: "left", 2: "middle", 4: "right"}
WHEEL = {8: (-1, 0), 16: (1, 0), 32: (0, -1), 64: (0, 1)}
# GTK's own thresholds for a drag and a double click.
DRAG_PIXELS, DOUBLE_CLICK_SECONDS = 8, 0.4
LONG_PRESS_SECONDS = 1
# A submenu opens when the pointer has been on its item for this long. An item is wider than it is high.
HOVER_SECONDS, HOVER_REACH = 0.22, (40, 8)
# A replay waits for the screen after each action, so typing is split where the person may have waited.
PAUSE_SECONDS = 1.5


class KeyEvent(Record):
    kind: Literal["key"] = "key"
    seconds: float
    key: str
    """A character, or X's name for a key."""
    down: bool


class PointerEvent(Record):
    kind: Literal["pointer"] = "pointer"
    seconds: float
    at: Point
    buttons: int = 0


InputEvent = Annotated[KeyEvent | PointerEvent, Field(discriminator="kind")]


def actions_of(events: Iterable[InputEvent]) -> list[Action]:
    recording = _Recording()
    for event in events:
        if isinstance(event, KeyEvent):
            recording.key(event)
        else:
            recording.pointer(event)
    return recording.actions


class _Recording:
    def __init__(self) -> None:
        self.actions: list[Action] = []
        self._last_added = -math.inf
        self._held: list[str] = []
        self._lone_modifier: str | None = None
        """The modifier that was pressed last, if nothing has been done with it."""
        self._buttons = 0
        self._trail: list[PointerEvent] = []
        """Where the pointer has been since a button last went down or came up."""

    def key(self, event: KeyEvent) -> None:
        # Any other key, such as a dead key or AltGr, shows only in the character that follows it.
        with suppress(ValueError):
            if len(event.key) == 1 or (name := chord([event.key])[-1]) not in MODIFIERS:
                if event.down:
                    self._press(event.key, event.seconds)
            elif event.down:
                self._held, self._lone_modifier = [*dict.fromkeys([*self._held, name])], name
            else:
                if name == self._lone_modifier and name in ("alt", "win"):
                    self._add(Keys(keys=(name,)), event.seconds)
                self._held = [each for each in self._held if each != name]

    def pointer(self, event: PointerEvent) -> None:
        pressed, released = event.buttons & ~self._buttons, self._buttons & ~event.buttons
        self._buttons = event.buttons
        self._trail.append(event)
        if pressed:
            self._hover(self._trail)
        for bit, (down, right) in WHEEL.items():
            if pressed & bit:
                self._scroll(
                    Scroll(at=event.at, down=down, right=right, hold=tuple(self._held)), event.seconds
                )
        for bit, button in BUTTONS.items():
            if released & bit:
                self._click_or_drag(button, self._trail)
        if pressed or released:
            self._trail = [event]

    def _press(self, key: str, seconds: float) -> None:
        name = key if len(key) == 1 else chord([key])[-1]
        # Caps Lock and Shift have already had their effect on a character.
        if name in ("capslock", "numlock"):
            return
        # A hover is kept only on the way to a click.
        self._trail = self._trail if self._buttons else []
        if len(name) > 1 or {*self._held} - {"shift"}:
            self._add(Keys(keys=(*self._held, name.lower())), seconds)
            return
        match self.actions[-1:]:
            case [Type(text=text)] if seconds - self._last_added < PAUSE_SECONDS and len(text) < MAX_TEXT:
                self._add(Type(text=text + name), seconds, merged=True)
            case _:
                self._add(Type(text=name), seconds)

    def _hover(self, trail: Sequence[PointerEvent]) -> None:
        """Add a move to each place where the pointer rested on its way, since that may have opened a menu."""
        entered = trail[0]
        # It has just clicked where the trail begins, and is about to where it ends.
        known = [trail[-1].at, *([entered.at] if self.actions else [])]
        for here, following in pairwise(trail):
            entered = entered if _near(entered.at, here.at) else here
            rested = following.seconds - entered.seconds >= HOVER_SECONDS
            if rested and not any(_near(here.at, point) for point in known):
                self._add(Move(at=here.at), following.seconds)
                known = [trail[-1].at, here.at]

    def _scroll(self, scroll: Scroll, seconds: float) -> None:
        match self.actions[-1:]:
            case [Scroll(at=(x, y)) as last] if _continues(last, scroll) and _near(
                (x, y), scroll.at or (x, y)
            ):
                total = {"down": last.down + scroll.down, "right": last.right + scroll.right}
                self._add(last.model_copy(update=total), seconds, merged=True)
            case _:
                self._add(scroll, seconds)

    def _click_or_drag(self, button: Button, trail: Sequence[PointerEvent]) -> None:
        first, last, hold = trail[0], trail[-1], tuple(self._held)
        if any(math.dist(first.at, each.at) > DRAG_PIXELS for each in trail):
            via = _bends([each.at for each in trail])[:MAX_BENDS]
            self._add(
                Drag(start=first.at, via=tuple(via), end=last.at, button=button, hold=hold), last.seconds
            )
            return
        held = min(round(last.seconds - first.seconds, 1), MAX_WAIT)
        click = Click(at=first.at, button=button, hold=hold, seconds=held * (held >= LONG_PRESS_SECONDS))
        match self.actions[-1:]:
            case [Click(at=(x, y), count=1 | 2) as earlier] if (
                first.seconds - self._last_added < DOUBLE_CLICK_SECONDS
                and math.dist((x, y), first.at) <= DRAG_PIXELS
                and (earlier.button, earlier.hold) == (button, hold)
            ):
                self._add(earlier.model_copy(update={"count": earlier.count + 1}), first.seconds, merged=True)
            case _:
                self._add(click, first.seconds)

    def _add(self, action: Action, seconds: float, *, merged: bool = False) -> None:
        """With `merged`, it takes the place of the last action."""
        self.actions[len(self.actions) - merged :] = [action]
        self._last_added, self._lone_modifier = seconds, None


def _near(a: Point, b: Point) -> bool:
    return all(abs(one - other) <= reach for one, other, reach in zip(a, b, HOVER_REACH, strict=True))


def _continues(last: Scroll, scroll: Scroll) -> bool:
    """Whether it is one more turn in the same direction."""
    return last.hold == scroll.hold and 0 < last.down * scroll.down + last.right * scroll.right < MAX_SCROLL


def _bends(points: Sequence[Point]) -> list[Point]:
    """The inner points that a line needs to stay close to them all, by Douglas and Peucker's method."""
    (ax, ay), (bx, by) = a, b = points[0], points[-1]

    def distance(index: int) -> float:
        x, y = points[index]
        along = ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / (math.dist(a, b) ** 2 or 1)
        along = min(max(along, 0), 1)
        return math.dist((x, y), (ax + along * (bx - ax), ay + along * (by - ay)))

    far = max(range(len(points)), key=distance)
    if distance(far) <= DRAG_PIXELS:
        return []
    return [*_bends(points[: far + 1]), points[far], *_bends(points[far:])]
