"""The X display that holds Chromium's windows.

A list of options, a calendar or a colour picker is a popup: a window of its own. DevTools sends its mouse
events to the page beneath, so a popup needs a real pointer, and thus a display.
"""

import os
import secrets
import struct
import subprocess
import time
from dataclasses import dataclass

from . import account

Box = tuple[int, int, int, int]
"""Left, top, width and height, in the screenshot's pixels."""

BUTTONS = {"left": 1, "middle": 2, "right": 3}
UP, DOWN, LEFT, RIGHT = 4, 5, 6, 7
# Against clickjacking, a list of suggestions ignores clicks for its first half second.
DEAF_SECONDS = 0.6
# An Xauthority entry for any address and display, up to its cookie of 16 bytes.
ANY_DISPLAY = b"\xff\xff\0\0\0\0\0\x12MIT-MAGIC-COOKIE-1\0\x10"


@dataclass(frozen=True)
class Popup:
    box: Box
    rows: tuple[bytes, ...]
    """Its pixels, four bytes each."""

    @property
    def painted(self) -> bool:
        return len({*self.rows}) > 1

    def holds(self, x: float, y: float) -> bool:
        left, top, width, height = self.box
        return left <= x < left + width and top <= y < top + height


class Display:
    """A screen of the page's size, so that popups stay in sight. One more row holds the idle pointer."""

    def __init__(self, width: int, height: int) -> None:
        self.size = width, height
        folder = account.private_folder("display")
        (cookie := folder / "cookie").write_bytes(ANY_DISPLAY + secrets.token_bytes(16))
        cookie.chmod(0o644)
        screen = "-screen", "0", f"{width}x{height + 1}x24", "-fbdir", str(folder), "-nocursor"
        access = "-auth", str(cookie), "-nolisten", "tcp", "-noreset", "-displayfd", "1"
        server = subprocess.Popen(
            account.unprivileged("Xvfb", *screen, *access), stdout=subprocess.PIPE, env=_search_path()
        )
        assert server.stdout
        if not (number := server.stdout.readline().decode().strip()):
            raise RuntimeError(f"Xvfb ended with status {server.wait()}")
        self.variables = {"DISPLAY": f":{number}", "XAUTHORITY": str(cookie)}
        self._framebuffer = os.open(folder / "Xvfb_screen0", os.O_RDONLY)
        self._boxes: list[Box] = []
        self._opened_at = 0.0
        self.pointed = False
        """Whether the pointer, and not a key, was the last to move the open popup's highlight."""
        self.xdotool("mousemove", 0, height)

    def pixels(self) -> bytes:
        """The screen, as blue, green, red and a spare byte."""
        # The file is in XWD format: a header, a table of colours, and the rows.
        header = struct.unpack(">20I", os.pread(self._framebuffer, 80, 0))
        return os.pread(self._framebuffer, 4 * self.size[0] * self.size[1], header[0] + 12 * header[19])

    def popups(self) -> list[Popup]:
        """The open popups. They are the windows that have no title, other than the root."""
        found = self.xdotool("search", "--onlyvisible", "--name", "^$", "getwindowgeometry", "--shell", "%@")
        numbers = [int(line.partition("=")[2]) for line in found.split()]
        width, height = self.size
        boxes = [
            (max(x, 0), max(y, 0), min(x + w, width) - max(x, 0), min(y + h, height) - max(y, 0))
            for x, y, w, h in zip(*(numbers[field::6] for field in range(1, 5)), strict=False)
            if (x, y, w, h) != (0, 0, width, height + 1)
        ]
        if boxes != self._boxes:
            self._boxes, self._opened_at, self.pointed = boxes, time.monotonic(), False
        screen = self.pixels() if boxes else b""

        def rows(x: int, y: int, w: int, h: int) -> tuple[bytes, ...]:
            return tuple(screen[4 * (row * width + x) : 4 * (row * width + x + w)] for row in range(y, y + h))

        return [Popup(box, rows(*box)) for box in boxes]

    def point(self, at: tuple[int, int], *commands: object, stay: bool = False) -> None:
        """Run xdotool's commands there. The pointer then leaves, or the page too would see it."""
        time.sleep(max(self._opened_at + DEAF_SECONDS - time.monotonic(), 0))
        self.xdotool("mousemove", *at, *commands, *(() if stay else ("mousemove", 0, self.size[1])))
        self.pointed = True

    def xdotool(self, *arguments: object) -> str:
        command, variables = ["xdotool", *map(str, arguments)], _search_path() | self.variables
        # A search fails if a window closes meanwhile, and the next one is then right.
        first = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
        return (
            subprocess.check_output(command, env=variables, text=True) if first.returncode else first.stdout
        )


def _search_path() -> dict[str, str]:
    return {"PATH": os.environ["PATH"]}
