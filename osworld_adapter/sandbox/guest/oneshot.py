"""The main module of the zipapp that the host sends to OSWorld's stock guest. Its first argument is its job.

Each job imports only what it needs, since a new interpreter runs it every time.
"""

import base64
import json
import sys


def action(text: str) -> None:
    from .actions import perform
    from .keyboard import Keyboard

    keyboard = Keyboard(_wait_for_programs)
    try:
        perform(json.loads(text), keyboard)
    finally:
        keyboard.release()


def code(encoded: str) -> None:
    from .code import run

    print(json.dumps(run(json.loads(base64.b64decode(encoded)))))


def windows() -> None:
    from .windows import Windows

    print(json.dumps([window.title for window in Windows().stack()]))


def screenshot() -> None:
    from mss import MSS
    from mss.tools import to_png

    with MSS(with_cursor=True) as screen:
        shot = screen.grab(screen.monitors[0])
    print(base64.b64encode(to_png(shot.rgb, shot.size, level=3) or b"").decode())


def _wait_for_programs() -> None:
    """Return once the keys that have been pressed so far have been handled."""
    import os

    from .ping import ping_focused_window
    from .settling import MAX_SECONDS, settle, work_so_far

    # GNOME Shell and some old programs take no ping, but they use the processor until they have caught up.
    if not ping_focused_window():
        settle(lambda: (work_so_far({os.getpid()}), None), MAX_SECONDS, lambda: None)


def main() -> None:
    globals()[sys.argv[1]](*sys.argv[2:])
