"""Mouse actions. The page gets them through DevTools, and a popup from the display's own pointer."""

from collections.abc import Sequence
from typing import Any

from playwright.sync_api import Page

from .display import BUTTONS, DOWN, LEFT, RIGHT, UP, Display

PIXELS_PER_CLICK = 100
DRAG_MOVES = 10


class Mouse:
    def __init__(self, display: Display, scale: float) -> None:
        self._display = display
        self._scale = scale
        self._at = 0, 0
        self._held_on_popup: bool | None = None
        """Where the button that is now held went down. That gets every event until it is released."""

    def perform(self, page: Page, action: dict[str, Any]) -> None:
        """A click, move, scroll or drag, or the holding or release of a button."""
        if start := action.get("at") or action.get("start"):
            self._at = start[0], start[1]
        on_popup = self._held_on_popup
        if on_popup is None:
            on_popup = any(popup.holds(*self._at) for popup in self._display.popups())
        if action["kind"] == "hold":
            self._held_on_popup = on_popup if action["down"] else None
        if on_popup:
            self._display.point(self._at, *_xdotool_commands(action), stay=bool(self._held_on_popup))
        else:
            self._send(page, action)
        if end := action.get("end"):
            self._at = end[0], end[1]

    def _send(self, page: Page, action: dict[str, Any]) -> None:
        mouse, at = page.mouse, self._on_page(self._at)
        mouse.move(*at)
        if action["kind"] == "click":
            delay = 1000 * action["seconds"]
            mouse.click(*at, button=action["button"], click_count=action["count"], delay=delay)
        elif action["kind"] == "scroll":
            mouse.wheel(*(action[way] * PIXELS_PER_CLICK / self._scale for way in ("right", "down")))
        elif action["kind"] == "hold":
            (mouse.down if action["down"] else mouse.up)(button=action["what"])
        elif action["kind"] == "drag":
            mouse.down(button=action["button"])
            for stop in (*action["via"], action["end"]):
                mouse.move(*self._on_page(stop), steps=DRAG_MOVES)
            mouse.up(button=action["button"])

    def _on_page(self, point: Sequence[int]) -> tuple[float, float]:
        return point[0] / self._scale, point[1] / self._scale


def _xdotool_commands(action: dict[str, Any]) -> list[object]:
    def clicks(button: int, count: int) -> list[object]:
        return ["mousedown", button, "mouseup", button] * count

    if action["kind"] == "click":
        return clicks(BUTTONS[action["button"]], action["count"])
    if action["kind"] == "scroll":
        down, right = action["down"], action["right"]
        return clicks(DOWN if down > 0 else UP, abs(down)) + clicks(RIGHT if right > 0 else LEFT, abs(right))
    if action["kind"] == "hold":
        return ["mousedown" if action["down"] else "mouseup", BUTTONS[action["what"]]]
    if action["kind"] == "drag":
        # Chromium would merge moves that came at once.
        moves = [
            word for stop in (*action["via"], action["end"]) for word in ("sleep", 0.1, "mousemove", *stop)
        ]
        return [
            "mousedown",
            BUTTONS[action["button"]],
            *moves,
            "sleep",
            0.1,
            "mouseup",
            BUTTONS[action["button"]],
        ]
    return []
