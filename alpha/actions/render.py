"""Write actions as pyautogui text, which `parse_actions` reads back."""

from collections.abc import Callable, Iterable, Sequence

from alpha.actions.frame import Frame
from alpha.actions.keys import MODIFIERS
from alpha.actions.types import (
    MAX_CODE_SECONDS,
    Action,
    Click,
    Code,
    Done,
    Drag,
    Fail,
    Hold,
    Keys,
    Move,
    Point,
    Scroll,
    Type,
    Wait,
    readable,
)


def render(actions: Iterable[Action], frame: Frame | None = None) -> str:
    """The actions as one line of pyautogui code. With a `frame`, points are in the model's coordinates."""

    def place(point: Point | None) -> tuple[float, ...]:
        if point is None:
            return ()
        return frame.to_model(point) if frame else point

    return "; ".join(call for action in readable(actions) for call in _calls(action, place))


def _calls(action: Action, place: Callable[[Point | None], tuple[float, ...]]) -> list[str]:
    match action:
        case Click(at=at, button=button, count=count, seconds=0):
            clicks = count if count > 1 else None
            calls = [_call("click", *place(at), clicks=clicks, button=_unless_left(button))]
        case Click(at=at, button=button, count=count, seconds=seconds):
            calls = _pressing(place(at), button, [_sleep(seconds)]) * count
        case Drag(start=start, via=(), end=end, button=button):
            calls = [_call("moveTo", *place(start))] if start else []
            calls.append(_call("dragTo", *place(end), button=_unless_left(button)))
        case Drag(start=start, via=via, end=end, button=button):
            calls = _pressing(place(start), button, [_call("moveTo", *place(stop)) for stop in (*via, end)])
        case Scroll(at=at, down=down, right=right):
            calls = [_call("scroll", -down, *place(at))] if down or not right else []
            calls += [_call("hscroll", right, *place(at))] if right else []
        case Move(at=at):
            return [_call("moveTo", *place(at))]
        case Type(text=text):
            return [_call("write", text)]
        case Keys(keys=keys, seconds=0):
            return [_call("hotkey" if len(keys) > 1 else "press", *keys)]
        case Keys(keys=keys, seconds=seconds):
            return _holding(keys, [_sleep(seconds)])
        case Hold(what=key, down=down) if key in MODIFIERS:
            return [_call("keyDown" if down else "keyUp", key)]
        case Hold(what=what, down=down, at=at):
            return [_call("mouseDown" if down else "mouseUp", *place(at), button=_unless_left(what))]
        case Wait(seconds=seconds):
            return [_sleep(seconds)]
        case Code(language=language, source=source, timeout=timeout):
            limit = f", timeout={timeout:g}" * (timeout != MAX_CODE_SECONDS)
            return [f"run_{language}({source!r}{limit})"]
        case Done(answer=words) | Fail(reason=words):
            return [action.kind.upper() + (f"({words!r})" if words else "")]
        case _:
            raise AssertionError("a program is rendered as what it is read as")
    return _holding(action.hold, calls)


def _holding(keys: Sequence[str], calls: list[str]) -> list[str]:
    return [*(_call("keyDown", key) for key in keys), *calls, *(_call("keyUp", key) for key in keys[::-1])]


def _pressing(at: tuple[float, ...], button: str, calls: list[str]) -> list[str]:
    named = _unless_left(button)
    return [_call("mouseDown", *at, button=named), *calls, _call("mouseUp", button=named)]


def _sleep(seconds: float) -> str:
    return f"time.sleep({seconds:g})"


def _unless_left(button: str) -> str | None:
    return None if button == "left" else button


def _call(function: str, *arguments: object, **keywords: object) -> str:
    given = [*map(repr, arguments), *(f"{k}={v!r}" for k, v in keywords.items() if v is not None)]
    return f"pyautogui.{function}({', '.join(given)})"
