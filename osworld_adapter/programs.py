"""The request that OSWorld's `DesktopEnv` would send its guest for an agent's program."""

import re
from contextlib import suppress
from typing import Any

from alpha.actions import Program

PREFIX = "import pyautogui; import time; pyautogui.FAILSAFE = False; "
LESS_THAN = 'pyautogui.hotkey("shift", ",")'


def request_for(program: Program) -> tuple[str, dict[str, Any]]:
    """The guest's route, and the body."""
    match program.route:
        case "run_python":
            return "/run_python", {"code": program.source}
        case "run_bash_script":
            return "/run_bash_script", {
                "script": program.source,
                "timeout": program.timeout,
                "working_dir": program.working_dir,
            }
    return "/execute", {"command": ["python", "-c", PREFIX + _source(program)], "shell": False}


def _source(program: Program) -> str:
    """pyautogui types `>` for `<`, so `env.step` rewrites two of its calls. The controller does not."""
    if program.route != "step":
        return program.source
    source = re.sub(r"""pyautogui\.press\(["'](<|\\u003c)["']\)""", LESS_THAN, program.source)
    return re.sub(r"""pyautogui\.typewrite\((["'])(.*?)\1\)""", _typed_in_pieces, source)


def _typed_in_pieces(call: re.Match[str]) -> str:
    quote, text = call.groups()
    with suppress(UnicodeDecodeError):
        text = text.encode().decode("unicode_escape")
    if "<" not in text:
        return call[0]
    pieces = filter(None, re.split("(<)", text))
    return "; ".join(
        LESS_THAN if each == "<" else f"pyautogui.typewrite({quote}{each}{quote})" for each in pieces
    )
