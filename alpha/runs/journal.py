"""A run on disk: one append-only JSON Lines file a task, and each screenshot once, named by its hash."""

import json
import re
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from alpha.errors import InputError, explain
from alpha.runs.history import FORMAT, Audited, Ended, Event, History, Started
from alpha.runs.summary import Summary, TaskResult
from alpha.search.calls import Called

_EVENT: TypeAdapter[Event] = TypeAdapter(Event)


@dataclass(frozen=True)
class _Screenshots:
    folder: Path

    def __getitem__(self, digest: str) -> bytes:
        if not re.fullmatch(r"[0-9a-f]{64}", digest):
            raise ValueError("not a screenshot's hash")
        return (self.folder / f"{digest}.png").read_bytes()

    def __setitem__(self, digest: str, png: bytes) -> None:
        file = self.folder / f"{digest}.png"
        if not file.exists():
            # Under its real name, a half-written file would pass for a whole one.
            partial = file.with_suffix(".partial")
            partial.write_bytes(png)
            partial.replace(file)


class Journal:
    """One task's file, and that of its audit."""

    def __init__(self, file: Path) -> None:
        self.name = file.stem
        self._file = file
        self._audit = file.parent.parent / "audit" / file.name
        self._screenshots = _Screenshots(file.parent.parent / "screenshots")

    @classmethod
    def create(cls, run: Path, number: int, started: Started) -> "Journal":
        """Begin the journal of the run's `number`th task. The id in its name is only a help to people."""
        slug = re.sub(r"[^A-Za-z0-9_-]+", "_", started.spec.task.id)[:80]
        for folder in ("journals", "screenshots"):
            (run / folder).mkdir(parents=True, exist_ok=True)
        journal = cls(run / "journals" / f"{number:05}-{slug}.jsonl")
        journal._file.touch(exist_ok=False)
        journal.append(started)
        return journal

    def append(self, event: Event) -> None:
        """Screenshots are stored before the line that refers to them."""
        line = _EVENT.dump_json(event, context=self._screenshots)
        with self._file.open("ab") as file:
            file.write(line + b"\n")

    def note(self, audited: Audited) -> None:
        self._audit.parent.mkdir(exist_ok=True)
        with self._audit.open("ab") as file:
            file.truncate(self._audit.read_bytes().rfind(b"\n") + 1)
            file.write(audited.model_dump_json().encode() + b"\n")

    def read(self) -> History:
        history = None
        for number, line in _lines(self._file):
            with _reading(self._file, number):
                if history:
                    history.apply(_EVENT.validate_json(line, context=self._screenshots))
                elif (format := json.loads(line)["format"]) == FORMAT:
                    history = History(Started.model_validate_json(line, context=self._screenshots))
                else:
                    raise ValueError(f"it is in format {format}, and this version reads format {FORMAT}")
        if history is None:
            raise InputError(f"{self._file} is empty.")
        for number, line in _lines(self._audit) if self._audit.exists() else ():
            with _reading(self._audit, number):
                audited = Audited.model_validate_json(line)
                history.audit[history.tree.nodes[audited.node].id] = audited
        return history


class Scribe:
    """Appends to a journal in order, on a thread, so that no disk holds up the search."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._thread = ThreadPoolExecutor(1)
        self._last: Future[None] | None = None

    def append(self, event: Event) -> None:
        """Raises the failure of an earlier write. After one, nothing more is written."""
        if self._last and self._last.done():
            self._last.result()
        self._last = self._thread.submit(self._write, event, self._last)
        # What has been paid for is on disk before it is used, and a task's end before it is announced.
        if isinstance(event, Called | Ended):
            self._last.result()

    def close(self) -> None:
        self._thread.shutdown()

    def _write(self, event: Event, previous: Future[None] | None) -> None:
        if previous:
            previous.result()
        self._journal.append(event)


def _lines(file: Path) -> Iterator[tuple[int, bytes]]:
    """A last line with no end was cut short by a crash, and nothing has acted on it."""
    return enumerate(file.read_bytes().split(b"\n")[:-1], 1)


@contextmanager
def _reading(file: Path, line: int) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, OSError) as error:
        raise InputError(f"Cannot read {file}, line {line}: {explain(error)}") from None


def is_run(folder: Path) -> bool:
    return any(folder.glob("journals/*.jsonl"))


def journals(folder: Path) -> list[Journal]:
    if not (files := sorted(folder.glob("journals/[0-9]*.jsonl"))):
        raise InputError(f"{folder} is not a run: it has no journals.")
    return [Journal(file) for file in files]


def read_run(folder: str | Path) -> Iterator[History]:
    """The history of each task of a saved run, in order. The run may be unfinished."""
    return (journal.read() for journal in journals(Path(folder)))


def read_summary(folder: Path) -> Summary:
    """A saved run's figures, from its journals."""
    starts, results = zip(
        *((history.started, TaskResult.of(history)) for history in read_run(folder)), strict=True
    )
    return Summary.of(starts, results, folder)
