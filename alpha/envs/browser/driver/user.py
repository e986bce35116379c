"""Actions as a mouse and a keyboard. The browser's own keys are ours, so none can open its menus or files."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from playwright.sync_api import Error, Page

from .display import BUTTONS, Display
from .mouse import Mouse
from .tabs import Tabs

MODIFIERS = "ctrl", "alt", "shift", "win"
PUNCTUATION = "Backquote Minus Equal BracketLeft BracketRight Backslash Semicolon Quote Comma Period Slash"
KEYS = {
    "ctrl": "Control",
    "win": "Meta",
    "esc": "Escape",
    "apps": "ContextMenu",
    "pageup": "PageUp",
    "pagedown": "PageDown",
    "capslock": "CapsLock",
    "numlock": "NumLock",
    "scrolllock": "ScrollLock",
    "printscreen": "PrintScreen",
    **{way: f"Arrow{way.title()}" for way in ("up", "down", "left", "right")},
    # By their place on the keyboard, so that Shift changes them.
    **{letter: f"Key{letter.upper()}" for letter in "abcdefghijklmnopqrstuvwxyz"},
    **{digit: f"Digit{digit}" for digit in "0123456789"},
    **dict(zip("`-=[]\\;',./", PUNCTUATION.split(), strict=True)),
}


class User:
    def __init__(
        self, tabs: Tabs, display: Display, scale: float, notify: Callable[[str], None], *, navigates: bool
    ) -> None:
        self._tabs = tabs
        self._display = display
        self._mouse = Mouse(display, scale)
        self._notify = notify
        self._navigates = navigates
        self.held: set[str] = set()
        """The modifiers that have been left down."""
        self._address: str | None = None
        """What has been typed into the address bar, while that has the focus."""

    @property
    def location(self) -> str:
        """What an address bar and a row of tabs would say."""
        if not self._navigates:
            return ""
        pages, front = self._tabs.context.pages, self._tabs.front
        address = front.url if self._address is None else f"Go to: {self._address}"
        return f"Tab {pages.index(front) + 1} of {len(pages)}   {address}"

    def perform(self, action: dict[str, Any]) -> None:
        page = self._tabs.front
        try:
            if action["kind"] == "type":
                self._type(action["text"])
            elif action["kind"] == "keys":
                self._press(action["keys"], action["seconds"])
            elif action["kind"] == "hold" and action["what"] not in BUTTONS:
                self._hold_key(action)
            elif action["kind"] == "wait":
                page.wait_for_timeout(1000 * action["seconds"])
            else:
                self._address = None
                self._tabs.use(partial(self._point, action))
        except Error as error:
            if "Unknown key" in str(error):
                self._notify("The browser has no such key.")
            # A page may close itself in answer to a click.
            elif not (page.is_closed() and self._tabs.context.pages):
                raise

    def _point(self, action: dict[str, Any], page: Page) -> None:
        with _holding(page, action.get("hold", ())):
            self._mouse.perform(page, action)

    def _hold_key(self, action: dict[str, Any]) -> None:
        key, down = action["what"], action["down"]
        if action["at"]:
            self._tabs.use(partial(self._point, {"kind": "move", "at": action["at"]}))
        self._use_keys(lambda page: (page.keyboard.down if down else page.keyboard.up)(_code(key)))
        self.held = self.held | {key} if down else self.held - {key}

    def _use_keys(self, job: Callable[[Page], None]) -> None:
        self._display.pointed = False
        self._tabs.use(job)

    def _type(self, text: str) -> None:
        for piece in filter(None, re.split(r"([\n\t])", text)):
            if piece in "\n\t":
                self._press(["enter" if piece == "\n" else "tab"])
            elif self._address is None:
                self._use_keys(partial(_type, piece))
            else:
                self._address += piece

    def _press(self, keys: list[str], seconds: float = 0) -> None:
        chord, address = (
            "+".join([*(key for key in MODIFIERS if key in self.held - {*keys}), *keys]),
            self._address,
        )
        if self._navigates and not self._tabs.dialogs.page and (shortcut := self._shortcuts().get(chord)):
            self._address = None
            # A page that does not load is something for the agent to see, and not a failure of the browser.
            with suppress(Error):
                self._tabs.use(lambda _: shortcut())
        elif address is None:
            self._use_keys(partial(_press, keys, seconds))
        elif chord == "enter":
            self._go(address.strip())
        else:
            self._address = {"backspace": address[:-1], "ctrl+a": ""}.get(chord)

    def _shortcuts(self) -> dict[str, Callable[[], object]]:
        tabs, page = self._tabs, self._tabs.front
        return {
            "alt+left": page.go_back,
            "alt+right": page.go_forward,
            "f5": page.reload,
            "ctrl+r": page.reload,
            "ctrl+l": self._focus_address,
            "ctrl+t": self._new_tab,
            "ctrl+w": tabs.close_front,
            "ctrl+tab": lambda: tabs.turn(1),
            "ctrl+shift+tab": lambda: tabs.turn(-1),
        }

    def _new_tab(self) -> None:
        self._tabs.context.new_page()
        self._focus_address()

    def _focus_address(self) -> None:
        self._address = ""

    def _go(self, address: str) -> None:
        self._address = None
        # Any other scheme would read this machine's files, or run a model's words as a script.
        if re.match(r"(?!https?://)[a-z][\w+.-]*:(?!\d)", address, re.IGNORECASE):
            return self._notify("Only http and https addresses can be opened.")
        url = address if re.match("(?i)https?://", address) else f"http://{address}"
        try:
            self._tabs.use(lambda page: page.goto(url))
        except Error:
            self._notify("The page did not load.")
        return None


def _code(key: str) -> str:
    return KEYS.get(key, key.capitalize())


def _type(text: str, page: Page) -> None:
    page.keyboard.type(text)


def _press(keys: Sequence[str], seconds: float, page: Page) -> None:
    with _holding(page, keys):
        time.sleep(seconds)


@contextmanager
def _holding(page: Page, keys: Sequence[str]) -> Iterator[None]:
    down = []
    try:
        for key in map(_code, keys):
            page.keyboard.down(key)
            down.append(key)
        yield
    finally:
        for key in reversed(down):
            page.keyboard.up(key)
