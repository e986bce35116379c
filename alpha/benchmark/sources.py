"""From what a user names to sets of siblings."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alpha.benchmark.cases import Question
from alpha.benchmark.osworld_results import questions_of_results, result_folders
from alpha.benchmark.reading import is_benchmark, questions_of_benchmark
from alpha.benchmark.runs import questions_of_runs
from alpha.benchmark.solutions import Progress, questions_of_suite
from alpha.errors import InputError
from alpha.runs.config import validated
from alpha.runs.registry import registered
from alpha.runs.tasks import EXAMPLES, SUITES
from alpha.store.history import Started, representative
from alpha.store.journal import is_run, journals, runs_in


@dataclass(frozen=True)
class Sources:
    runs: list[Path]
    benchmarks: list[Path]
    results: dict[str, list[Path]]
    """OSWorld's result folders, by the name of the folder that they were found under."""
    suites: list[str]

    @classmethod
    def of(cls, names: Sequence[str | Path]) -> "Sources":
        sources = cls([], [], {}, [])
        for name in dict.fromkeys(map(str, names)):
            folder = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's raises for an unknown user.
            # As everywhere, a suite's name wins.
            if name.partition(":")[0] in registered(SUITES).names or os.path.isfile(folder):  # noqa: PTH113
                sources.suites.append(name)
            elif not os.path.isdir(folder):  # noqa: PTH112
                raise InputError(f"{name} is not a run, a benchmark or a suite: it does not exist.")
            elif is_benchmark(folder):
                sources.benchmarks.append(folder)
            elif not is_run(folder) and any(folder.rglob("*?[sS]olution*.[tp]*")):
                sources.suites.append(name)
            elif runs := runs_in(folder):
                sources.runs.extend(runs)
            elif results := result_folders(folder):
                sources.results[name] = results
            else:
                problem = (
                    f"{name} is not a run, and holds no runs, benchmark, results or tasks with solutions."
                )
                unsaved = " A comparison of simulated tasks saves no runs."
                raise InputError(problem + unsaved * (folder / "compare.lock").exists())
        return sources

    @property
    def only_run(self) -> Path | None:
        others = self.benchmarks or self.results or self.suites
        return self.runs[0] if len(self.runs) == 1 and not others else None

    @property
    def started(self) -> Started | None:
        """The first run's settings, if there is a run."""
        return representative(journal.started() for journal in journals(self.runs[0])) if self.runs else None

    async def questions(
        self, settings: Mapping[str, Any], progress: Progress, *, tasks: Path | None, outputs: Path | None
    ) -> list[Question]:
        """`settings` are those of the environment, and the `domain` and `id` to keep, for a suite."""
        if settings and not self.suites:
            raise InputError(
                f"The setting {next(iter(settings))} is only for building a benchmark from tasks."
            )
        found = questions_of_runs(self.runs, outputs)
        for folder in self.benchmarks:
            found += questions_of_benchmark(folder, str(folder))
        for name, folders in self.results.items():
            found += questions_of_results(folders, tasks or Path(EXAMPLES), name)
        if self.suites:
            found += await questions_of_suite(self.suites, validated(settings), progress)
        if len({question.simulated for question in found}) > 1:
            raise InputError("Simulated sets cannot be pooled with real ones.")
        return found
