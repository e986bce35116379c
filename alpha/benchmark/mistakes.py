"""Plausible wrong steps beside a right one. They follow from the step and its screen, for any application."""

import math
import re
from collections.abc import Iterator, Sequence
from random import Random

from alpha.actions import Action, Click, Done, Fail, Keys, Type
from alpha.actions.types import MAX_TEXT, inside
from alpha.search.records import Element, Observation

KEYBOARD = ("1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm", [f"f{number}" for number in range(1, 13)])
OPPOSITES = {
    "enter": "esc",
    "home": "end",
    "up": "down",
    "left": "right",
    "pageup": "pagedown",
    "delete": "backspace",
}
SAVE = Keys(keys=("ctrl", "s"))

Mistake = tuple[str, Action]
"""Its kind, and the action."""


def mistakes(rest: Sequence[Action], state: Observation, random: Random) -> list[Mistake]:
    """Wrong steps from `state`, the most telling first. `rest` is what is left of the solution."""
    right, following = rest[0], rest[1:2]
    if isinstance(right, Done):
        return [("giving up", Fail())]
    if isinstance(right, Fail):
        return [("early DONE", Done())]
    found = [*_slips(right, state, random)]
    target = _target(right, state)
    # A click that came too early would land on nothing, and fool nobody.
    others: list[Mistake] = [("skipped step", each) for each in following if isinstance(each, Keys | Type)]
    if isinstance(rest[1], Done) and (right == SAVE or (target and target.name.lower().startswith("save"))):
        found.insert(0, ("unsaved edit", Done()))
    else:
        others += [("early DONE", Done())] * 2
    others += [("giving up", Fail())]
    return [*dict.fromkeys([*found, *random.sample(others, len(others))])]


def reordered(action: Action, rest: Sequence[Action], state: Observation) -> list[Action] | None:
    """If the action is a later step of the solution, the rest of the solution with that step taken first."""
    widget = _target(action, state)
    for index, later in enumerate(rest):
        same_widget = widget and isinstance(later, Click) and later.at and inside(later.at, widget.box)
        if index and (later == action or same_widget):
            return [action, *rest[:index], *rest[index + 1 :]]
    return None


def _slips(right: Action, state: Observation, random: Random) -> Iterator[Mistake]:
    match right:
        case Click(at=(x, y)) if (target := _target(right, state)) and target.centre:
            for neighbour in _neighbours(target, state, random):
                # It keeps its offset from the centre, since a round number would give the right click away.
                dx, dy = (new - old for new, old in zip(neighbour.centre or (), target.centre, strict=True))
                at = (x + dx, y + dy) if inside((x + dx, y + dy), neighbour.box) else neighbour.centre
                yield "neighbouring widget", right.model_copy(update={"at": at})
        case Type(text=text) if typos := _typos(text):
            yield "typo", Type(text=random.choice(typos))
        case Keys(keys=(*held, key)):
            opposites = OPPOSITES | {other: one for one, other in OPPOSITES.items()}
            if near := [opposites[key]] if key in opposites else _beside(key):
                yield "wrong key", Keys(keys=(*held, random.choice(near)))


def _target(action: Action, state: Observation) -> Element | None:
    """The widget that a click lands on. A menu lies over all else, and a child over its parent."""
    if not (isinstance(action, Click) and action.at):
        return None
    under = [element for element in state.elements[::-1] if inside(action.at, element.box)]
    return max(under, key=lambda element: "menu" in element.role, default=None)


def _neighbours(target: Element, state: Observation, random: Random) -> list[Element]:
    """One of the two nearest widgets of the same kind, in the same container, and then the other."""
    alike = (
        element
        for element in state.elements
        if element.parent == target.parent
        and (element.role == target.role or ("menu" in element.role and "menu" in target.role))
        and element.box not in (None, target.box)
        and element.name
        and "disabled" not in element.states
    )
    nearest = sorted(alike, key=lambda element: math.dist(element.centre or (), target.centre or ()))[:2]
    return random.sample(nearest, len(nearest))


def _typos(text: str) -> list[str]:
    """With a letter or digit swapped with the next, replaced by its neighbour, dropped or doubled."""
    typos = []
    for at in (found.start() for found in re.finditer(r"[^\W_]", text)):
        before, character, after = text[:at], text[at], text[at + 1 :]
        swapped = [after[0] + character + after[1:]] if after[:1].isalnum() else []
        replaced = [key + after for key in _beside(character)[:1]]
        typos += [before + each for each in (*swapped, *replaced, after, character * 2 + after)]
    return [typo for typo in typos if typo and typo != text and len(typo) <= MAX_TEXT]


def _beside(key: str) -> list[str]:
    rows = ([*row] for row in KEYBOARD if key in [*row])
    return [other for row in rows for other in row if abs(row.index(other) - row.index(key)) == 1]
