"""Each time that a comparison's results were seen. Testing again after a look inflates false positives."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from alpha.record import Record
from alpha.store.outputs import BOOKKEEPING
from alpha.store.sidecar import Sidecar


class Look(Record):
    tasks: int
    seeds: int
    variants: int

    @property
    def description(self) -> str:
        counts = ((count, name if count != 1 else name[:-1]) for name, count in self)
        return ", ".join(f"{count:,} {name}" for count, name in counts)


class SavedLook(Record):
    look: Look
    scores: str
    """A hash of its data. To see the same data again is no new look."""
    task_ids: tuple[str, ...]
    runs: tuple[str, ...]
    """A hash of each run's settings."""


def saved_looks(out: Path) -> list[SavedLook]:
    found = []
    for line in _file(out).lines():
        with suppress(ValueError):
            found.append(SavedLook.model_validate_json(line))
    return found


def earlier_looks(out: Path, now: SavedLook) -> tuple[Look, ...]:
    return tuple(each.look for each in saved_looks(out) if each.scores != now.scores)


def record_look(out: Path, now: SavedLook) -> None:
    if now.scores not in {each.scores for each in saved_looks(out)}:
        _file(out).open()
        _file(out).append(now, durably=True)


def digest(values: Iterable[object]) -> str:
    """It does not depend on their order."""
    return hashlib.sha256(repr(sorted(map(repr, values))).encode()).hexdigest()[:16]


def _file(out: Path) -> Sidecar:
    return Sidecar("looks.jsonl", out / BOOKKEEPING)
