"""From what a user names to sets of siblings."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from alpha.benchmark.cases import Question
from alpha.benchmark.osworld_results import questions_of_results, result_folders
from alpha.benchmark.reading import is_benchmark, questions_of_benchmark
from alpha.benchmark.runs import questions_of_run
from alpha.benchmark.solutions import Progress, questions_of_suite
from alpha.envs.settings import TaskSettings
from alpha.errors import InputError
from alpha.runs.config import validated
from alpha.runs.registry import registered
from alpha.runs.tasks import EXAMPLES, SUITES, whole_id
from alpha.store.folder import OUTPUTS_OF, holds_outputs_of
from alpha.store.history import Started, representative
from alpha.store.runs import journals, runs_in


@dataclass(frozen=True)
class Sources:
    runs: list[Path]
    benchmarks: list[Path]
    results: dict[str, list[Path]]
    """OSWorld's result folders, by the name of the folder that they were found under."""
    suites: list[str]
    outputs: list[Path]
    """Folders that hold the audits or labels of some of the runs."""

    @classmethod
    def of(cls, names: Sequence[str | Path]) -> "Sources":
        sources = cls([], [], {}, [], [])
        for name in dict.fromkeys(map(str, names)):
            folder = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's raises for an unknown user.
            # As everywhere, a suite's name wins.
            if name.partition(":")[0] in registered(SUITES).names or os.path.isfile(folder):  # noqa: PTH113
                sources.suites.append(name)
            elif not os.path.isdir(folder):  # noqa: PTH112
                raise InputError(f"{name} is not a run, a benchmark or a suite: it does not exist.")
            elif (folder / OUTPUTS_OF).exists():
                sources.outputs.append(folder)
            elif is_benchmark(folder):
                sources.benchmarks.append(folder)
            # Tasks come last, since they run code. A folder of runs or results is only ever data.
            elif runs := runs_in(folder):
                sources.runs.extend(runs)
            elif results := result_folders(folder):
                sources.results[name] = results
            elif any(folder.rglob("*[._ -][sS]olution*")):
                sources.suites.append(name)
            else:
                problem = (
                    f"{name} is not a run, and holds no runs, benchmark, results or tasks with solutions."
                )
                unsaved = " A comparison of simulated tasks saves no runs."
                raise InputError(problem + unsaved * (folder / "compare.lock").exists())
        for folder in sources.outputs:
            if not any(holds_outputs_of(run, folder) for run in sources.runs):
                raise InputError(f"{folder} holds files that were made from a run. Name that run too.")
        return sources

    @property
    def only_run(self) -> Path | None:
        others = self.benchmarks or self.results or self.suites
        return self.runs[0] if len(self.runs) == 1 and not others else None

    @property
    def started(self) -> Started | None:
        """The first run's settings, if there is a run."""
        return _started(self.runs[0]) if self.runs else None

    async def questions(
        self, settings: Mapping[str, Any], progress: Progress, *, tasks: Path | None, outputs: Path | None
    ) -> list[Question]:
        """`settings` may have the `id` of the tasks to keep and, for a suite, those of its environment."""
        if not self.suites and (unused := settings.keys() - {"id"}):
            raise InputError(f"The setting {min(unused)} is only for building a benchmark from tasks.")
        each = [
            questions_of_run(run, next((own for own in self.outputs if holds_outputs_of(run, own)), outputs))
            for run in self.runs
        ]
        each += [[*questions_of_benchmark(folder, str(folder))] for folder in self.benchmarks]
        each += [
            [*questions_of_results(own, tasks or Path(EXAMPLES), name)] for name, own in self.results.items()
        ]
        if self.suites:
            each.append(await questions_of_suite(self.suites, validated(settings), progress))
        found = _pooled(each)
        if (
            len(
                {
                    repr((s.declared.roles.get("judge"), s.prompts.get("judge")))
                    for s in map(_started, self.runs)
                }
            )
            > 1
        ):
            # One row would blend the verdicts of different judges.
            found = [replace(q, case=q.case.model_copy(update={"answers": {}})) for q in found]
        if len({question.simulated for question in found}) > 1:
            raise InputError("Simulated sets cannot be pooled with real ones.")
        ids = [*{question.case.task for question in found}]
        wanted = {whole_id(start, ids) for start in TaskSettings(id=settings.get("id", "all")).ids} or {*ids}
        return [question for question in found if question.case.task in wanted]


def _started(run: Path) -> Started:
    return representative(journal.started() for journal in journals(run))


def _pooled(sources: Sequence[list[Question]]) -> list[Question]:
    """A set that several sources have, as two variants may, is kept once with its best labels."""

    def quality(question: Question) -> tuple[bool, bool]:
        return question.case.labelled_by == "rollouts", question.case.labelled

    if len(sources) == 1:
        return sources[0]
    kept: dict[tuple[str, int], Question] = {}
    for questions in sources:
        seen: Counter[str] = Counter()
        for question in questions:
            seen[digest := question.load().digest] += 1
            key = digest, seen[digest]
            kept[key] = max(kept.get(key, question), question, key=quality)
    return [*kept.values()]
