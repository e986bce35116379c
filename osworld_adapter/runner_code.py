"""Write a path as Python that does under OSWorld's `DesktopEnv.step` what our guest client did.

Models are shown `alpha.actions.render`, which is shorter. Run as it stands, that text would type `<` as `>`,
drop whatever is not on the keyboard, and drag too fast for a toolkit to notice.
"""

import re
from collections.abc import Iterator, Sequence

from alpha.actions import Action, Click, Code, Drag, Hold, Keys, Move, Point, Program, Scroll, Type, Wait
from alpha.actions.keys import MODIFIERS
from alpha.actions.types import MAX_WAIT
from osworld_adapter.sandbox.guest.code import COMMANDS, VARIABLE

# Seconds, as in the guest's input code, which cannot be imported without a display.
BETWEEN_ACTIONS, CLICK_INTERVAL, DRAG_SECONDS, DRAG_REST, HOVER_SECONDS = 0.5, 0.03, 0.4, 0.15, 0.8
# The key under each shifted symbol, on the US layout that OSWorld's VM has.
UNSHIFTED = dict(zip('~!@#$%^&*()_+{}|:"<>?', "`1234567890-=[]\\;',./", strict=True))
# pyautogui pauses after each call, so a text is not cut at more `<` signs than this.
MAX_CUTS = 10

# OSWorld puts its own imports in front, on the same line, so this has to begin with a simple statement.
SPARE_KEYS = """\
from Xlib import XK
# pyautogui drops what the keyboard lacks, so that is put on spare keys for a moment.
x11, codes, bound = pyautogui.platformModule._display, pyautogui.platformModule.keyboardMapping, []
spare = [code for code, symbols in enumerate(x11.get_keyboard_mapping(9, 247), 9) if not any(symbols)]
def bind(keys):
    for key in keys:
        if key not in bound and (key == '<' or not codes.get(key)):
            if len(bound) == len(spare):
                unbind()
            symbol = XK.string_to_keysym(key.upper()) if key[1:] else ord(key) + (ord(key) > 255) * 0x1000000
            codes[key] = spare[len(bound)]
            bound.append(key)
            x11.change_keyboard_mapping(codes[key], [(symbol, symbol)])
        yield key
def unbind():
    time.sleep(0.5)
    while bound:
        x11.change_keyboard_mapping(codes.pop(bound.pop()), [(0, 0)])
    x11.sync()
"""
UNBIND = "unbind()"


class RunnerCode:
    """Writes the steps of one path, which must be given in order."""

    def __init__(self) -> None:
        self._caps_lock = False

    def step(self, inputs: Sequence[Action]) -> Iterator[str]:
        """A step's code. It comes in several pieces only if it waits too long for one of OSWorld's steps."""
        calls: list[str] = []
        waited = 0.0
        for action in inputs:
            if isinstance(action, Program):
                # It may be no simple statement, and so is a piece of its own.
                yield from [_joined(calls)] * bool(calls)
                yield (
                    action.source
                    if action.route in ("step", "execute")
                    else _joined(_program(action.as_code))
                )
                calls, waited = [], 0
                continue
            seconds = BETWEEN_ACTIONS + (action.seconds if isinstance(action, Wait | Click | Keys) else 0)
            seconds += action.timeout if isinstance(action, Code) else 0
            if calls and waited + seconds > MAX_WAIT:
                yield _joined(calls)
                calls, waited = [], 0
            calls += [_sleep(BETWEEN_ACTIONS)] * bool(calls) + self._calls(action)
            waited += seconds
        if calls:
            yield _joined(calls)

    def _calls(self, action: Action) -> list[str]:
        match action:
            case Type(text=text):
                toggle = [_call("press", "capslock")] * self._caps_lock
                return [*toggle, *_typing(text), *toggle]
            case Keys(keys=keys):
                self._caps_lock ^= "capslock" in keys
                keys = _physical(keys)
                if action.seconds:
                    return _holding(keys, [_sleep(action.seconds)])
                return [_key_call("hotkey" if keys[1:] else "press", keys), *_unbinding(keys)]
            case Hold(what=key, down=down) if key in MODIFIERS:
                return [*_move(action.at), _call("keyDown" if down else "keyUp", key)]
            case Hold(what=button, down=down):
                return [*_move(action.at), _call("mouseDown" if down else "mouseUp", button=button)]
            case Click(at=at) | Scroll(at=at) | Drag(start=at) if action.hold:
                self._caps_lock ^= "capslock" in action.hold
                return [*_move(at), *_holding(_physical(action.hold), _mouse(action, None))]
            case Click(at=at) | Scroll(at=at) | Drag(start=at):
                return _mouse(action, at)
            case Move(at=(x, y)):
                # GTK shows no tooltip for a pointer that only jumps onto a widget.
                stops = [_call("moveTo", stop, y) for stop in (x, abs(x - 1), x)]
                return [_sleep(HOVER_SECONDS), *stops, _sleep(HOVER_SECONDS)]
            case Wait(seconds=seconds):
                return [_sleep(seconds)]
            case Code():
                return _program(action)
        raise ValueError(f"{action.kind!r} is not an input")


def _program(code: Code) -> list[str]:
    """A program that it leaves in the background must not hold the guest's pipes, or the step would hang."""
    command = ["timeout", "--signal=KILL", f"{code.timeout:g}", *COMMANDS[code.language]]
    variables = f"{{**os.environ, {VARIABLE!r}: {_literal(code.source)}}}"
    quiet = ", ".join(f"{stream}=subprocess.DEVNULL" for stream in ("stdin", "stdout", "stderr"))
    place = "cwd=os.path.expanduser('~')"
    return ["import os, subprocess", f"subprocess.run({command!r}, env={variables}, {place}, {quiet})"]


def _holding(keys: Sequence[str], calls: list[str]) -> list[str]:
    down, up = [_key_call("keyDown", [key]) for key in keys], [_call("keyUp", key) for key in keys[::-1]]
    return [*down, *calls, *up, *_unbinding(keys)]


def _mouse(action: Click | Drag | Scroll, at: Point | None) -> list[str]:
    place = at or ()
    if isinstance(action, Scroll):
        turns = {"scroll": -action.down, "hscroll": action.right}
        calls = [_call(function, clicks, *place) for function, clicks in turns.items() if clicks]
        return calls or [*_move(at), _call("scroll", 0)]
    button = {} if action.button == "left" else {"button": action.button}
    down, up = _call("mouseDown", **button), _call("mouseUp", **button)
    if isinstance(action, Click) and action.seconds:
        return [*_move(at), *[down, _sleep(action.seconds), up] * action.count]
    if isinstance(action, Click):
        repeats = {"clicks": action.count, "interval": CLICK_INTERVAL} if action.count > 1 else {}
        return [_call("click", *place, **repeats, **button)]
    pulls = [_call("moveTo", *stop, duration=DRAG_SECONDS) for stop in (*action.via, action.end)]
    return [*_move(at), down, *pulls, _sleep(DRAG_REST), up]


def _move(at: Point | None) -> list[str]:
    return [_call("moveTo", *at)] if at else []


def _typing(text: str) -> list[str]:
    if not text.isascii() or text.count("<") > MAX_CUTS:
        return [f"pyautogui.write(bind({_literal(text)}))", UNBIND]
    pieces = filter(None, re.split("(<)", text))
    return [_call("hotkey", "shift", ",") if piece == "<" else _call("write", piece) for piece in pieces]


def _physical(keys: Sequence[str]) -> tuple[str, ...]:
    """Given a shifted symbol, pyautogui may choose another key, and does not keep Shift down."""
    spelled = (("shift", UNSHIFTED[key]) if key in UNSHIFTED else (key,) for key in keys)
    return tuple(dict.fromkeys(key for each in spelled for key in each))


def _may_be_missing(keys: Sequence[str]) -> bool:
    return any(not key.isascii() or re.fullmatch(r"f(1[3-9]|2\d)", key) for key in keys)


def _key_call(function: str, keys: Sequence[str]) -> str:
    return f"pyautogui.{function}(*bind({[*keys]}))" if _may_be_missing(keys) else _call(function, *keys)


def _unbinding(keys: Sequence[str]) -> list[str]:
    return [UNBIND] * _may_be_missing(keys)


def _joined(calls: list[str]) -> str:
    return SPARE_KEYS * (UNBIND in calls) + "; ".join(calls)


def _sleep(seconds: float) -> str:
    return f"time.sleep({seconds:g})"


def _call(function: str, *arguments: object, **keywords: object) -> str:
    given = [*map(_literal, arguments), *(f"{name}={value!r}" for name, value in keywords.items())]
    return f"pyautogui.{function}({', '.join(given)})"


def _literal(value: object) -> str:
    """OSWorld rewrites whatever looks like one of these two calls, even inside a string."""
    return re.sub(r"(?<=pyautogui)\.(?=(press|typewrite)\()", r"\\x2e", repr(value))
