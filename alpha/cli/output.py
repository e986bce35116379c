"""What the commands print. Results go to stdout, and everything else to stderr."""

import errno
import sys
from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import redirect_stdout
from typing import Any, TextIO, TypeVar

from pydantic import BaseModel
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

INTERRUPTED = 130
CANCELLED = "Calls cancelled in flight, which may be billed beyond the cost"
Result = TypeVar("Result", bound=BaseModel)

# Markup is off because most of what is printed was written by a user, a model or a screen.
stdout = Console(markup=False, highlight=False, emoji=False)
stderr = Console(markup=False, highlight=False, emoji=False, stderr=True)


class _Lossy:
    """A stream that drops what it cannot write, if the error is one of these."""

    def __init__(self, stream: TextIO, errors: Container[int | None]) -> None:
        self._stream, self._errors = stream, errors

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, method: Callable[..., object], *arguments: str) -> None:
        try:
            method(*arguments)
        except OSError as error:
            if error.errno not in self._errors:
                raise


def outlive_the_terminal() -> None:
    """A run goes on when its terminal is closed, or its log can no longer be written."""
    sys.stdout = _Lossy(sys.stdout, {errno.EIO})
    sys.stderr = _Lossy(sys.stderr, {errno.EIO, errno.EPIPE, errno.ENOSPC, errno.EDQUOT})


def protect_stdout(*, as_json: bool) -> "redirect_stdout[TextIO]":
    """With `as_json`, send stdout to stderr, so that Ray or a plug-in cannot print into the JSON."""
    return redirect_stdout(sys.stderr if as_json else sys.stdout)


def printable(text: str) -> str:
    """The text on one line, with control characters replaced by spaces."""
    return "".join(character if character.isprintable() else " " for character in text)


def table(headings: Sequence[str], rows: Iterable[Iterable[str | Text]], *, words: int = 1) -> Table:
    """A table whose first `words` columns are text and whose others are right-aligned numbers."""
    columns = [Column(title, overflow="fold") for title in headings[:words]]
    columns += [Column(title, justify="right", no_wrap=True) for title in headings[words:]]
    result = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for row in rows:
        result.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell)) for cell in row))
    return result


def say(*lines: str) -> None:
    """Print lines of a result."""
    for line in lines:
        stdout.print(printable(line), soft_wrap=True)


def note(line: str, style: str | None = None) -> None:
    """Print a line of progress, or a warning."""
    stderr.print(printable(line), style=style, soft_wrap=True)


def show(result: Result, as_text: Callable[[Result], None], *, as_json: bool) -> None:
    """Print a command's result, as JSON or by calling `as_text`."""
    if as_json:
        print(result.model_dump_json(indent=2))
    else:
        as_text(result)


def percentages(interval: tuple[float, float]) -> str:
    return "{:.1%} to {:.1%}".format(*interval)
