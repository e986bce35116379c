"""Find saved runs, check that they are whole, and read them."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from alpha.errors import InputError
from alpha.store.history import History, Started
from alpha.store.journal import UNREADABLE, Journal, first_line, number_of, summarised
from alpha.store.summary import Summary, TaskResult


def is_run(folder: Path) -> bool:
    return any(folder.glob("journals/*.jsonl"))


def runs_in(folder: Path) -> list[Path]:
    """The folder if it is a run, or else the runs up to three levels below it, as a comparison's are."""
    below = (found.parent for depth in range(1, 4) for found in folder.glob("*/" * depth + "journals"))
    return [folder] if is_run(folder) else sorted(filter(is_run, below), key=_in_number_order)


def require_runs(folder: Path) -> list[Path]:
    if not (runs := runs_in(folder)) and (folder / "comparison.json").exists():
        raise InputError(
            f"{folder} is a comparison that holds no runs. One of simulated tasks saves none, "
            "since `alpha run` repeats them exactly. Its runs.csv has each task's figures."
        )
    return runs or [folder]


def _in_number_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), str(path))


def journals(folder: Path, outputs: Path | None = None, *, labelling: bool = False) -> list[Journal]:
    """Each task's journal. Raises `InputError` if one is missing or doubled, which would skew the figures."""
    if not (files := sorted(folder.glob("journals/[0-9]*.jsonl"))):
        problem = "has no journals" if folder.exists() else "does not exist"
        inside = "".join(f" Name one of the runs inside it, such as {run}." for run in runs_in(folder)[:1])
        raise InputError(f"{folder} is not a run: it {problem}.{inside}")
    _require_each_once(folder, files)
    return [Journal(file, outputs, labelling=labelling) for file in files]


def _require_each_once(folder: Path, files: list[Path]) -> None:
    by_task: dict[str, Path] = {}
    by_number: dict[int, Path] = {}
    counts: set[Any] = set()
    with_additions = [len(summarised(folder))]
    for file in files:
        task, number = file.name, number_of(file)
        with suppress(*UNREADABLE):
            task = (started := first_line(file))["spec"]["task"]["id"]
            (with_additions.append if started.get("added") else counts.add)(started.get("tasks"))
        for other in {by_task.setdefault(task, file), by_number.setdefault(number, file)} - {file}:
            raise InputError(f"{other} and {file} stand for the same task. Move the stray one away.")
    count = max(min(counts - {None}, default=0), *with_additions) or max(by_number)
    if len(files) > count:
        raise InputError(f"{files[-1]} is one journal too many for a run of {count:,} tasks. Move it away.")
    if missing := [number for number in range(1, count + 1) if number not in by_number]:
        raise InputError(
            f"{folder} lacks {len(missing):,} of its {count:,} journals, such as "
            f"journals/{missing[0]:05}-*.jsonl, so its figures would be wrong. Copy the whole run."
        )


def undamaged(saved: Iterable[Journal]) -> Iterator[tuple[Journal, History]]:
    """For work that needs every step and screen. Each task that is left out is named."""
    for journal in saved:
        if (history := journal.read()).damage:
            logging.getLogger(__name__).warning(
                "%s is left out: %s.", history.started.spec.task.id, history.damage
            )
        else:
            yield journal, history


def read_run(folder: str | Path) -> Iterator[History]:
    """Yield the history of each task of a saved run, in order. None of the run's parts is imported.

    Args:
        folder: The run's folder. The run may be unfinished. A task whose journal is damaged is an error.

    Raises:
        InputError: If the folder is not a whole run.
    """
    return (journal.read() for journal in journals(Path(folder)))


def read_results(folder: Path) -> list[tuple[Started, TaskResult]]:
    histories = (journal.read(screens=False) for journal in journals(folder))
    return [(history.started, TaskResult.of(history)) for history in histories]


def read_summary(folder: Path) -> Summary:
    """A saved run's figures, from its journals."""
    starts, results = zip(*read_results(folder), strict=True)
    return Summary.of(starts, results, folder)
