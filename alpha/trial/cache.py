"""Verdicts that have been paid for, so that a second trial pays only for what changed."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from alpha.benchmark.cases import Answer
from alpha.record import Record
from alpha.store.sidecar import Sidecar


class _Line(Record):
    key: str
    answer: Answer


class VerdictCache:
    """The file `verdicts.cache` in `folder`. Without `reading`, it is only added to."""

    def __init__(self, folder: Path, *, reading: bool) -> None:
        self.file, self._answers = Sidecar("verdicts.cache", folder), {}
        for text in self.file.lines() if reading else ():
            with suppress(ValueError):
                line = _Line.model_validate_json(text)
                self._answers[line.key] = line.answer

    @staticmethod
    def key(judge: str | None, shown: str, order: Sequence[int]) -> str | None:
        """From the hashes of a judge and of a set. None for a judge that is not cached."""
        return judge and hashlib.sha256(f"{judge} {shown} {[*order]}".encode()).hexdigest()

    def get(self, key: str | None) -> Answer | None:
        if not (answer := self._answers.get(key or "")):
            return None
        return answer.model_copy(
            update={"calls": tuple(c.model_copy(update={"cached": True}) for c in answer.calls)}
        )

    def add(self, key: str | None, answer: Answer) -> None:
        """One that could not be read is asked for again, since its server may have been mended."""
        if key and all(verdict.score is not None for verdict in answer.verdicts):
            self.file.append(_Line(key=key, answer=answer), durably=True)
