"""OSWorld's guest protocol, plus `/act` and `/settle`, which wait for the screen, and `/tick`."""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from . import accessibility, code, commands, files
from .actions import perform
from .keyboard import Keyboard
from .screen import Screen
from .settling import MAX_SECONDS
from .tables import Tables
from .tooltips import Tooltips
from .web import Json, Routes
from .windows import Windows

START_SECONDS = 40


class Guest:
    def __init__(self, screen: Screen, tables: Tables) -> None:
        self._tables = tables
        self._screen = screen
        self._keyboard = Keyboard(self._screen.settle)
        self._tooltips = Tooltips()
        self._windows = Windows()
        self._hovering = False
        self._read_tree = partial(accessibility.read_tree, accessibility.bus_address())

    def routes(self) -> Routes:
        windows, settling = self._windows, self._settling
        return {
            "GET /screenshot": self._screenshot,
            "GET /accessibility": lambda _: {"AT": self._read_tree()},
            "GET /terminal": self._terminal,
            "POST /act": settling(self._act),
            "POST /act_for_screenshot": settling(self._act, encoding=True),
            "POST /settle": settling(lambda _: None),
            "POST /tick": self._tick,
            **commands.ROUTES,
            **files.ROUTES,
            "POST /screen_size": lambda _: windows.size(),
            "POST /window_size": lambda request: windows.size(request["app_class_name"]),
            # Tasks press Ctrl+Q, and half a second later read what the program saved as it quit.
            "POST /setup/execute": settling(commands.execute),
            # The order in which windows appear decides where they are placed.
            "POST /setup/launch": self._launch,
            "POST /setup/open_file": settling(self._open_file, START_SECONDS),
            "POST /setup/activate_window": settling(lambda body: windows.send("_NET_ACTIVE_WINDOW", **body)),
            "POST /setup/close_window": settling(lambda body: windows.send("_NET_CLOSE_WINDOW", **body)),
        }

    def _settling(
        self, work: Callable[[Json], Json | None], limit: float = MAX_SECONDS, *, encoding: bool = False
    ) -> Callable[[Json], Json]:
        def route(request: Json) -> Json:
            answer = work(request)
            self._screen.settle(limit, encoding=encoding)
            return answer or {"status": "success"}

        return route

    def _screenshot(self, _: Json) -> bytes:
        png = self._screen.png()
        if not self._hovering and self._tooltips.hide():
            self._screen.settle()
            return self._screen.png()
        return png

    def _tick(self, _: Json) -> Json:
        self._tables.tick()
        return {"status": "success"}

    def _act(self, action: Json) -> Json | None:
        self._tables.tick(lasting=action.get("seconds", 0))
        if action["kind"] == "code":
            return code.run(action)
        if action["kind"] != "wait":
            # Only an agent that hovers is shown tooltips, and then it always is.
            self._hovering = action["kind"] == "move"
            if not self._hovering:
                self._tooltips.hide()
        perform(action, self._keyboard)
        return None

    def _terminal(self, _: Json) -> Json:
        """The text of the terminal that has the focus."""
        focused = f".//terminal[@{{{accessibility.NAMESPACE}/state}}focused]"
        terminal = ElementTree.fromstring(self._read_tree()).find(focused)
        return {"status": "success", "output": None if terminal is None else (terminal.text or "").rstrip()}

    def _launch(self, request: Json) -> Json:
        """Start a program. If it has failed by the time that the screen settles, say why."""
        descriptor, log = tempfile.mkstemp(prefix="launched-", dir=os.environ["XDG_RUNTIME_DIR"])
        with os.fdopen(descriptor):
            process = commands.launch(request, descriptor)
        self._screen.settle(START_SECONDS)
        errors = Path(log).read_text(errors="replace") if process.poll() else ""
        return {"status": "success", "returncode": process.returncode, "error": errors}

    def _open_file(self, request: Json) -> None:
        """Open a file in its default application, or start a program, and wait for the window."""
        path = files.expanded(request["path"])
        commands.launch({"command": ["gio", "open", str(path)] if path.exists() else [request["path"]]})
        deadline = time.monotonic() + START_SECONDS
        while not any(path.stem.lower() in window.title.lower() for window in self._windows.stack()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"no window opened for {path}")
            time.sleep(0.1)
