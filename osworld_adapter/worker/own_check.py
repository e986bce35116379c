"""Run a task's own check, `module:attribute`, in a new process of the user's Python.

The sandbox and OSWorld's worker both call it this way, so a check finds the same packages under either. In a
process of its own it can be timed out, and two tasks can each have a `checks.py`. This file is also that
process's script, with the folders to import from as its arguments.
"""

import inspect
import json
import os
import pickle
import pkgutil
import subprocess
import sys
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SECONDS = 300


class CheckError(Exception):
    """A task's own check gave no score."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output
        # This is `add_note`, which Python 3.10 lacks.
        self.__notes__ = [output]


def is_own(metric: str) -> bool:
    return ":" in metric


@dataclass(frozen=True)
class OwnChecks:
    python: str
    folders: Sequence[str]
    """Where modules are looked for first. A check runs in the first of these."""
    variables: Mapping[str, str] | None = None

    def score(self, name: str, arguments: Sequence[Any], options: Mapping[str, Any]) -> tuple[float, str]:
        """The check's score, and what it printed. Raises `CheckError`."""
        return self._ask(name, arguments, options, call=True)

    def verify(self, name: str, arguments: int, options: Mapping[str, Any]) -> None:
        """Raise `CheckError` unless the check can be imported, and takes these arguments."""
        self._ask(name, [None] * arguments, options, call=False)

    def _ask(self, name: str, *request: object, call: bool) -> tuple[float, str]:
        try:
            done = subprocess.run(
                [self.python, "-B", "-P", "-X", "utf8", __file__, *self.folders],
                input=pickle.dumps((name, *request, call), protocol=4),
                capture_output=True,
                cwd=self.folders[0],
                env=self.variables,
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise CheckError(f"the check {name} took more than {SECONDS} seconds") from None
        output = done.stderr.decode(errors="replace")
        reply = json.loads(done.stdout or "null") or {"problem": f"died, with the status {done.returncode}"}
        if "problem" in reply:
            raise CheckError(f"the check {name} {reply['problem']}", output)
        return reply["score"], output


def _answer(name: str, arguments: list[Any], options: dict[str, Any], call: bool) -> dict[str, Any]:
    try:
        check = pkgutil.resolve_name(name)
    except BaseException as error:  # noqa: BLE001 - Even `sys.exit` must not pass for a score.
        absent = isinstance(error, ModuleNotFoundError) and error.name == name.partition(":")[0]
        where = f" in {' or '.join(sys.argv[1:])}" * absent
        return {"problem": f"cannot be imported: {_report(error)}{where}"}
    try:
        inspect.signature(check).bind(*arguments, **options)
    except TypeError as error:
        given = ", ".join([*("result", "expected")[: len(arguments)], *(f"{key}=..." for key in options)])
        return {"problem": f"cannot be called as ({given}): {error}"}
    try:
        score = check(*arguments, **options) if call else 0
    except BaseException as error:  # noqa: BLE001
        return {"problem": f"raised {_report(error)}"}
    # NumPy's booleans and numbers have `__float__` too, and text has not.
    if hasattr(score, "__float__") and getattr(score, "size", 1) == 1 and 0 <= score <= 1:
        return {"score": float(score)}
    return {"problem": f"returned {score!r:.80}, which is not True, False or a number from 0 to 1"}


def _report(error: BaseException) -> str:
    """Print the traceback, and return the error with the last line of the user's code that led to it."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    frames = [
        each for each in frames if each.filename != pkgutil.__file__ and "importlib" not in each.filename
    ]
    lines = [*traceback.format_list(frames), *traceback.format_exception_only(error)]
    print("Traceback (most recent call last):\n", *lines, sep="", end="", file=sys.stderr)
    own = [each for each in frames if each.filename == frames[0].filename]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"


def main() -> None:
    # Whatever the check prints goes to stderr, in order with its traceback.
    with os.fdopen(os.dup(1), "w") as reply:
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        sys.path[:0] = sys.argv[1:]
        json.dump(_answer(*pickle.load(sys.stdin.buffer)), reply)


if __name__ == "__main__":
    main()
