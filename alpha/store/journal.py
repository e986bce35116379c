"""A task on disk: an append-only JSON Lines file, and each screenshot once, named by its hash."""

import hashlib
import json
import os
import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from alpha.envs.backend import TaskSpec
from alpha.errors import InputError
from alpha.search.events import Rooted
from alpha.search.records import Screenshot, Task
from alpha.store.history import FORMAT, Audited, Ended, Event, History, Resumed, Started
from alpha.store.labels import LABEL_EVENT
from alpha.store.migrations import backup_of, migrated
from alpha.store.sidecar import Sidecar, append_line, drop_cut_line, whole_lines

PARTIAL = ".partial"
DAMAGED = "damaged"
# The instruction of a task whose first line cannot be read.
UNKNOWN = "(unknown)"

UNREADABLE = (ValueError, LookupError, TypeError, OSError, RecursionError)
_EVENT: TypeAdapter[Event] = TypeAdapter(Event)


def write_whole(file: Path, content: bytes) -> None:
    """Write a file atomically, so that a half-written one is never taken for a whole one."""
    partial = file.with_name(uuid.uuid4().hex + PARTIAL)
    try:
        with partial.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


@dataclass
class _Screenshots:
    folder: Path
    damaged: list[str] = field(default_factory=list)
    """The files that have been asked for, and were missing or changed."""

    def find(self, digest: str) -> Callable[[], bytes] | None:
        if not re.fullmatch(r"[0-9a-f]{64}", digest):
            raise ValueError("not a screenshot's hash")
        if self._holds(digest):
            return self._file(digest).read_bytes
        self.damaged.append(f"{self.folder.name}/{digest}.png")
        return None

    def store(self, screenshot: Screenshot) -> Path:
        if not self._holds(screenshot.digest):
            write_whole(self._file(screenshot.digest), screenshot.png)
        return self._file(screenshot.digest)

    def _file(self, digest: str) -> Path:
        return self.folder.absolute() / f"{digest}.png"

    def _holds(self, digest: str) -> bool:
        with suppress(OSError):
            return hashlib.sha256(self._file(digest).read_bytes()).hexdigest() == digest
        return False


class Journal:
    """One task's file, and those of its audit and labels. Damage to them affects no other task.

    Args:
        file: The journal.
        outputs: A folder that holds the audit and the labels in the place of the run's own.
        labelling: Whether labels are about to be saved in `outputs`, which may have none yet.
    """

    def __init__(self, file: Path, outputs: Path | None = None, *, labelling: bool = False) -> None:
        self.name = file.stem
        self._file, self._run = file, file.parent.parent
        folders = [folder for folder in (self._run, outputs) if folder]
        self.audit = Sidecar(file.name, *(folder / "audit" for folder in folders))
        # Two folders' labels may be from two policies, so only one folder's are used.
        self.labels = Sidecar(
            file.name,
            (outputs if outputs and (labelling or any(outputs.glob("labels/*.jsonl"))) else self._run)
            / "labels",
        )
        self._screenshots = _Screenshots(self._run / "screenshots")

    def create(self, start: Started) -> None:
        write_whole(self._file, self._line(start) + b"\n")

    def append(self, event: Event, *, durably: bool = False, moving: bool = False) -> None:
        """Screenshots are stored before the line that refers to them. With `moving`, they leave memory."""
        line = self._line(event, moving=moving)
        if isinstance(event, Rooted):
            self._forget_nodes()
        append_line(self._file, line, durably=durably)

    def repair(self) -> None:
        """Drop a last line that was cut short, so that more can follow."""
        drop_cut_line(self._file)

    def started(self) -> Started:
        """If its first line is damaged, the settings are another task's, and the task is known by its id."""
        return self._first()[0]

    @property
    def headless(self) -> bool:
        return self._first()[1] is None

    @property
    def version(self) -> str:
        """Changes whenever the journal, its audit or its labels do. None of them is read."""
        stats = (file.stat() for file in (self._file, *self.audit.files, *self.labels.files) if file.exists())
        return " ".join(f"{stat.st_size}-{stat.st_mtime_ns}" for stat in stats)

    def read(self, *, screens: bool = True) -> History:
        """The task's history. Without `screens` its screenshots are empty, which is far quicker.

        A damaged journal is read up to the damage, and its task is an error.
        """
        history, _ = self._read(screens=screens)
        # A line of an audit or of labels that cannot be read only has to be scored again.
        for line in self.audit.lines():
            with suppress(*UNREADABLE):
                audited = Audited.model_validate_json(line)
                history.audit[history.tree.nodes[audited.node].id] = audited
        for line in self.labels.lines():
            with suppress(*UNREADABLE):
                history.labels.append(LABEL_EVENT.validate_json(line))
        return history

    def salvage(self, start: Started) -> None:
        """Keep a copy of a damaged journal, and cut the journal itself off before the damage."""
        whole = self._read(screens=True)[1]
        (folder := self._run / DAMAGED).mkdir(exist_ok=True)
        content = self._file.read_bytes()
        write_whole(folder / f"{self.name}-{hashlib.sha256(content).hexdigest()[:8]}.jsonl", content)
        lines = whole_lines(self._file)[:whole] or [self._line(start)]
        self._forget_nodes()
        write_whole(self._file, b"".join(line + b"\n" for line in lines))

    def _forget_nodes(self) -> None:
        """Other nodes are about to take the old ones' ids. Labels were paid for, and so are kept aside."""
        self.audit.remove()
        self.labels.move_to(self._run / DAMAGED / f"labels-{self.name}-{uuid.uuid4().hex[:8]}.jsonl")

    def _line(self, event: Event, *, moving: bool = False) -> bytes:
        # They are not written from inside pydantic, which would hide a full disk in an error of its own.
        screenshots: list[Screenshot] = []
        line = _EVENT.dump_json(event, context=screenshots)
        for screenshot in screenshots:
            file = self._screenshots.store(screenshot)
            if moving:
                screenshot.unload(file.read_bytes)
        return line

    def _read(self, *, screens: bool, end: int | None = None) -> tuple[History, int]:
        """The history, and how many lines come before any damage."""
        self._screenshots.damaged.clear()
        started, first = self._first()
        history = History(started, backup_of(first) if first else None)
        if not first:
            return _damaged(history, f"line 1 of {self._file} cannot be read"), 0
        find = self._screenshots.find if screens else lambda digest: None
        lines, lacking = [*enumerate(whole_lines(self._file)[:end], 1)], self._screenshots.damaged
        whole = 0 if lacking else len(lines)
        for number, line in lines[1:]:
            try:
                if line.startswith(b'{"event":"resumed"'):
                    history.apply(Resumed.model_validate(migrated(json.loads(line))))
                else:
                    history.apply(_EVENT.validate_json(line, context=find))
            except UNREADABLE:
                # The line may have been applied in part.
                history, whole = self._read(screens=screens, end=number - 1)
                problem = f"line {number} of {self._file} cannot be read, or a line before it is missing"
                return _damaged(history, problem), whole
            whole = min(whole, number - 1) if lacking else whole
        if lacking and history.ended.status == "scored":
            history.damage = f"{lacking[0]} is missing or damaged. Copy it back if you can; the score stands"
            history.warnings.append(history.damage)
        elif lacking:
            _damaged(history, f"{lacking[0]} is missing or damaged")
        return history, whole

    def _first(self) -> tuple[Started, Any]:
        """The first event, and its line as it was saved, which is None if that cannot be read."""
        for file in chain([self._file], _siblings(self._file)):
            with suppress(*UNREADABLE):
                started = Started.model_validate(
                    migrated(line := first_line(file)), context=self._screenshots.find
                )
                return (
                    (started, line) if file == self._file else (_in_the_place_of(self._file, started), None)
                )
        raise InputError(f"Cannot read {self._file}, line 1, nor that of any other journal of the run.")


def _damaged(history: History, problem: str) -> History:
    remedy = (
        f"Copy it back, or use --retry-errors, which resumes before the damage and keeps it in {DAMAGED}/"
    )
    history.damage, history.chosen = problem, None
    history.ended = Ended(status="error", error=f"Damaged: {problem}. {remedy}")
    return history


def _siblings(file: Path) -> Iterator[Path]:
    yield from sorted(file.parent.glob("[0-9]*.jsonl"))


def _in_the_place_of(file: Path, other: Started) -> Started:
    known = {"id": file.stem.partition("-")[2], "domain": "unknown"}
    with suppress(*UNREADABLE):
        row = summarised(file.parent.parent)[number_of(file) - 1]
        known = {name: row[name] for name in known}
    return other.model_copy(update={"spec": TaskSpec(task=Task(instruction=UNKNOWN, **known), definition={})})


def first_line(file: Path) -> Any:
    with file.open("rb") as stream:
        if not (line := stream.readline()).endswith(b"\n"):
            raise ValueError("it is missing")
    if isinstance(number := (started := json.loads(line))["format"], int) and number != FORMAT:
        raise InputError(
            f"Cannot read {file}: it is in format {number}, and this version reads format {FORMAT}"
        )
    return started


def number_of(file: Path) -> int:
    return int(re.split(r"\D", file.name)[0])


def summarised(folder: Path) -> list[Any]:
    """The tasks in the run's summary, if it has one."""
    with suppress(*UNREADABLE):
        return list(json.loads((folder / "summary.json").read_bytes())["tasks"])
    return []
