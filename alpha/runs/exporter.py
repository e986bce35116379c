"""The contract of an exporter, which keeps a copy of each task's result in another program's layout."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

from alpha.parts import Part
from alpha.search.records import Task
from alpha.store.history import History, Started
from alpha.store.journal import Journal


class Exporter(Part):
    @abstractmethod
    def prepare(self, starts: Sequence[Started], out: Path, saved: Mapping[str, Journal]) -> bool:
        """Returns whether it writes anything for this run. Raises `InputError` if it should and cannot."""

    @abstractmethod
    def lacks(self, task: Task) -> bool:
        """Whether it has no copy of this task yet."""

    @abstractmethod
    def write(self, history: History) -> None:
        """Write a task as it now stands."""

    @abstractmethod
    def correct_score(self, task: Task, score: float | None) -> None:
        """Change nothing but the score of a copy. A journal may have been damaged, or copied back, since."""
