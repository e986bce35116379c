"""Normalize actions, so that two ways to write the same input compare equal."""

from collections.abc import Sequence

from alpha.actions.keys import WHITESPACE_KEYS
from alpha.actions.types import Action, Click, Code, Drag, Fail, Keys, Move, Scroll, Type, Wait, readable

_CHARACTERS = {key: character for character, key in WHITESPACE_KEYS.items()}


def canonical(actions: Sequence[Action]) -> list[Action]:
    """Drop waits, merge a move into the action that follows it, and join keystrokes that only type text.

    The result is only for comparison. A proposal is always executed as it was written.
    """
    result: list[Action] = []
    actions = readable(actions)
    for action in [a for a in actions if not isinstance(a, Wait)] or actions:
        action = _normalize(action)
        match result[-1:], action:
            case [Type(text=before)], Type(text=text):
                result[-1] = Type.model_construct(text=before + text)
            case [Move(at=at)], Click(at=to) | Scroll(at=to) if to in (at, None):
                result[-1] = action.model_copy(update={"at": at})
            case [Move(at=at)], Drag(start=start) if start in (at, None):
                result[-1] = action.model_copy(update={"start": at})
            case _:
                result.append(action)
    return result


def _normalize(action: Action) -> Action:
    match action:
        case Keys(keys=(key,), seconds=0) if len(key) == 1 or key in _CHARACTERS:
            return Type(text=_CHARACTERS.get(key, key))
        case Keys(keys=("shift", key), seconds=0) if len(key) == 1 and key.isalpha():
            return Type(text=key.upper())
        case Code(source=source):
            # Any other difference, even in spacing, may change what a program does.
            return action.model_copy(update={"source": source.strip("\n")})
        case Fail():
            return Fail()
    return action
