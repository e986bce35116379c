"""Compare runs that were made separately, and so may differ in unintended ways."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from alpha.comparisons.comparison import Comparison
from alpha.comparisons.results import VariantRuns
from alpha.errors import InputError
from alpha.search.settings import Budgets
from alpha.store.history import Started, representative
from alpha.store.journal import UNKNOWN
from alpha.store.runs import is_run, read_results
from alpha.store.summary import Summary

Run = Sequence[Started]


def compare_saved(sources: Sequence[str]) -> Comparison:
    """Compare runs, or folders that each hold one variant's seeds, and note how they differ."""
    compared, notes, runs = [], [], []
    for source in sources:
        summaries, seeds = [], []
        for folder in _runs_in(Path(source)):
            tasks = read_results(folder)
            finished = [(start, result) for start, result in tasks if result.status != "interrupted"]
            if not finished:
                raise InputError(f"{folder} has finished no task.")
            if left := len(tasks) - len(finished):
                notes.append(f"{folder} has not finished {left} of its {len(tasks)} tasks.")
            seeds.append([start for start, _ in finished])
            summaries.append(Summary.of(seeds[-1], (result for _, result in finished), folder))
            notes += [f"The {part} was edited partway through {folder}." for part in summaries[-1].mixed_code]
        compared.append(
            VariantRuns(source, {}, summaries, _mixture(source, seeds), [run[0].config.seed for run in seeds])
        )
        runs += seeds
    stateful = {start.spec.task.id for run in runs for start in run if not start.spec.branching}
    unequal = {
        "Tasks with one id but different content": _edited(runs),
        "Tasks whose state no reset restores, so that one run may have inherited another's": stateful,
    }
    notes += _differences(runs)
    notes += [f"{what}: {', '.join(sorted(ids))}." for what, ids in unequal.items() if ids]
    return Comparison.of(compared, notes, set().union(*unequal.values()))


def _runs_in(folder: Path) -> list[Path]:
    if not (runs := [folder] if is_run(folder) else sorted(filter(is_run, folder.glob("*/")))):
        raise InputError(f"{folder} is not a run. Give tasks and --vary KEY=A,B, or the folders of two runs.")
    return runs


def _mixture(source: str, seeds: Sequence[Run]) -> str | None:
    """How one variant's tasks differ among themselves, in more than their seed."""
    # A task that cannot branch has settings of its own.
    starts = [start for run in seeds for start in run if start.spec.branching]
    harmless = {"seed", *(name for start in starts for name in start.declared.may_change)}
    ignored = harmless - Budgets.model_fields.keys()
    settings = [{**dict(start.config), "prompts": start.prompts, "code": start.code} for start in starts]
    mixed = [name for name in _differing(settings) if name not in ignored]
    return f"not all the tasks of {source} had the same {' and '.join(mixed)}" if mixed else None


def _differences(runs: Sequence[Run]) -> Iterator[str]:
    usual = [representative(run) for run in runs]
    values = _differing([{**start.platform, **dict(start.config), "result_dir": None} for start in usual])
    if listed := [f"{name} ({', '.join(each)})" for name, each in values.items()]:
        yield f"Settings that differ, run by run: {'; '.join(listed)}."
    for role in sorted({role for start in usual for role in start.prompts}):
        if len({start.prompts[role] for start in usual if role in start.prompts}) > 1:
            yield f"The {role}'s prompt differs."
    yield from (
        f"The {part} was edited between the runs." for part in _differing([{**start.code} for start in usual])
    )


def _differing(settings: Sequence[dict[str, object]]) -> dict[str, list[str]]:
    """The values of each setting that has more than one. A run that lacks a setting's part has a dash."""
    names = dict.fromkeys(name for each in settings for name in each)
    mixed = (name for name in names if len({str(each[name]) for each in settings if name in each}) > 1)
    return {name: [str(each.get(name, "-")) for each in settings] for name in mixed}


def _edited(runs: Sequence[Run]) -> set[str]:
    contents: dict[tuple[str, str], object] = {}
    edited = set()
    for spec in (start.spec for run in runs for start in run if start.spec.task.instruction != UNKNOWN):
        # A task that is drawn from a seed is meant to differ from one seed to the next.
        key = spec.task.id, str(spec.definition.get("seed"))
        if contents.setdefault(key, spec.content) != spec.content:
            edited.add(spec.task.id)
    return edited
