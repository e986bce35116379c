"""Run the program of a `Code` action. The host imports only `COMMANDS` and `VARIABLE` from here."""

import os
import select
import signal
import subprocess
import time
from pathlib import Path
from typing import IO, Any

# The source is in no command line, where a `pkill -f` of its own would find it.
VARIABLE = "ALPHA_CODE"
COMMANDS = {
    "bash": ["bash", "-c", f'eval "unset {VARIABLE}; ${VARIABLE}"'],
    "python": [
        "python3",
        "-u",
        "-c",
        f"exec(compile(__import__('os').environ.pop('{VARIABLE}'), 'code', 'exec'))",
    ],
}
# Of the output's beginning, and of its end. The host cuts it further, once it has hidden any password.
KEPT_BYTES = 20_000
POLL = 0.02


def run(action: dict[str, Any]) -> dict[str, Any]:
    """Returns its `text`, and its `status`, which is None if it ran out of time."""
    process = subprocess.Popen(
        COMMANDS[action["language"]],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=Path.home(),
        env={**os.environ, VARIABLE: action["source"]},
        start_new_session=True,
    )
    assert process.stdout
    with process.stdout as pipe:
        deadline, printed = time.monotonic() + action["timeout"], b""
        while (status := process.poll()) is None and time.monotonic() < deadline:
            piece = _read(pipe)
            printed = _both_ends(printed + (piece or b""))
            time.sleep(0 if piece else POLL)
        if status is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        printed = _both_ends(printed + (_read(pipe) or b""))
        if _read(pipe) != b"":
            # It has left a program in the background, which would die of writing to a closed pipe.
            quiet = subprocess.DEVNULL
            subprocess.Popen(["cat"], stdin=pipe, stdout=quiet, stderr=quiet, start_new_session=True)
    return {"text": printed.decode(errors="replace"), "status": status}


def _read(pipe: IO[bytes]) -> "bytes | None":
    """All that is waiting. It is None if nothing is, and empty if every writer has gone."""
    return os.read(pipe.fileno(), 1 << 20) if select.select([pipe], [], [], 0)[0] else None


def _both_ends(printed: bytes) -> bytes:
    return printed[:KEPT_BYTES] + printed[KEPT_BYTES:][-KEPT_BYTES:]
