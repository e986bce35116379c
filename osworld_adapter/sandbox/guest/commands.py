"""The routes that run programs."""

import shlex
import subprocess
from pathlib import Path
from typing import Any

from .web import Json

COMMAND_TIMEOUT = 120


def execute(request: Json) -> Json:
    return {"status": "success", **_run(_arguments(request), timeout=COMMAND_TIMEOUT)}


def run_python(request: Json) -> Json:
    return _script(["python", "-c", request["code"]], timeout=COMMAND_TIMEOUT)


def run_bash_script(request: Json) -> Json:
    folder = Path(request.get("working_dir") or "~").expanduser()
    return _script(["bash", "-c", request["script"]], timeout=request.get("timeout"), cwd=folder)


def launch(request: Json, errors: int = subprocess.DEVNULL) -> "subprocess.Popen[bytes]":
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        _arguments(request), stdin=quiet, stdout=quiet, stderr=errors, start_new_session=True
    )


def _script(command: list[str], **options: Any) -> Json:
    result = _run(command, **options)
    return {"status": "error" if result["returncode"] else "success", **result}


def _run(command: list[str], **options: Any) -> Json:
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", **options
    )
    return {"output": result.stdout, "error": result.stderr, "returncode": result.returncode}


def _arguments(request: Json) -> list[str]:
    """A request's command line, by the rules of OSWorld's guest."""
    command = request["command"]
    if request.get("shell"):
        return ["/bin/sh", "-c", *([command] if isinstance(command, str) else command)]
    words = shlex.split(command) if isinstance(command, str) else command
    return [f"{Path.home()}{word[1:]}" if word.startswith("~/") else word for word in words]


ROUTES = {"POST /execute": execute, "POST /run_python": run_python, "POST /run_bash_script": run_bash_script}
