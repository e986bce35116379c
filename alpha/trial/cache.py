"""Verdicts that have been paid for, so that a second trial pays only for what changed."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from alpha.benchmark.cases import Answer
from alpha.record import Record
from alpha.store.sidecar import Sidecar


class _Line(Record):
    judge: str
    shown: str
    order: tuple[int, ...]
    answer: Answer


class VerdictCache:
    """The file `verdicts.cache` in `folder`, by the hashes of a judge and a set. A judge may have no hash.

    An unreadable answer is reused too, or each trial would give an old prompt another try. But those from
    before a judge's first readable answer were likely its server's fault, and are asked for again.
    """

    def __init__(self, folder: Path, *, reading: bool) -> None:
        self.file, lines = Sidecar("verdicts.cache", folder), []
        for text in self.file.lines() if reading else ():
            with suppress(ValueError):
                lines.append(_Line.model_validate_json(text))
        self._answers: dict[tuple[object, ...], Answer] = {}
        working: set[str] = set()
        for line in lines:
            working |= {line.judge} if line.answer.winners else set()
            if line.judge in working:
                self._answers[line.judge, line.shown, line.order] = line.answer

    def get(self, judge: str | None, shown: str, order: Sequence[int]) -> Answer | None:
        if not (answer := self._answers.get((judge, shown, tuple(order)))):
            return None
        return answer.model_copy(
            update={"calls": tuple(c.model_copy(update={"cached": True}) for c in answer.calls)}
        )

    def add(self, judge: str | None, shown: str, order: Sequence[int], answer: Answer) -> None:
        if judge:
            self.file.append(_Line(judge=judge, shown=shown, order=tuple(order), answer=answer), durably=True)
