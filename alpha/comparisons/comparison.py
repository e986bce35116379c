"""The results of a comparison: each variant's metrics, and the significance of their differences."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import count
from statistics import fmean
from typing import Any

from pydantic import Field

from alpha.comparisons import paired
from alpha.comparisons.looks import Look
from alpha.comparisons.pairs import tested_pairs
from alpha.comparisons.power import Power, Spread
from alpha.comparisons.results import VariantResult, VariantRuns
from alpha.comparisons.tables import as_markdown
from alpha.errors import InputError
from alpha.record import Record


class Difference(Record):
    a: str
    b: str
    delta: float
    """The success rate of `a` minus that of `b`."""
    interval: tuple[float, float]
    p: float
    p_adjusted: float
    """`p` adjusted by Holm's method for all the differences in the comparison."""
    different: bool
    confound: str | None = None
    """What else could explain a significant difference. If there is any, `different` is false."""
    power: Power | None = None
    """What a comparison of this size can detect, by this pair's own variance."""


class Comparison(Record):
    """The outcome of `compare`. Its attributes are the keys of `alpha compare --json`, and `runs`."""

    simulated: bool
    variants: tuple[VariantResult, ...]
    differences: tuple[Difference, ...]
    notes: tuple[str, ...]
    earlier_looks: tuple[Look, ...] = ()
    """The smaller comparisons whose results were seen in this folder. Only `different` allows for them."""
    runs: list[dict[str, Any]] = Field([], exclude=True, repr=False)
    """A record for each task, variant and seed."""

    def after(self, looks: tuple[Look, ...]) -> "Comparison":
        # A difference has to stay significant when Bonferroni's method allows for the earlier looks.
        level = paired.LEVEL / (len(looks) + 1)
        differences = tuple(
            each.model_copy(update={"different": each.different and each.p_adjusted < level})
            for each in self.differences
        )
        return self.model_copy(update={"earlier_looks": looks, "differences": differences})

    def _repr_markdown_(self) -> str:
        return as_markdown(self)

    @classmethod
    def of(
        cls,
        compared: Sequence[VariantRuns],
        remarks: Sequence[str] = (),
        unequal: Collection[str] = (),
        order: Sequence[str] = (),
    ) -> "Comparison":
        """Compare the variants. `unequal` holds the ids of the tasks that differed between them.

        The tasks are taken in `order`, if it is given, so that a study does not depend on how it grew.
        """
        runs = [run for variant in compared for run in variant.runs]
        each = [{task.id for task in run.tasks} for run in runs]
        shared, every = set.intersection(*each), set.union(*each)
        if not shared:
            raise InputError("These runs have no task in common.")
        ids = [id for id in order or (task.id for task in runs[0].tasks) if id in shared]
        results = tuple(VariantResult.of_tasks(ids, variant) for variant in compared)
        notes = [*remarks]
        if shared != every:
            notes += [f"The runs differ in their tasks: only the {len(shared)} shared of {len(every)} count."]
        notes += [f"{r.name}: {r.errors} not scored, and counted as 0." for r in results if r.errors]
        pairs = tested_pairs([variant.settings for variant in compared])
        if same := [
            (results[a].name, results[b].name) for a, b in pairs if _did_the_same(results[a], results[b])
        ]:
            (first, second), more = same[0], f", as did {len(same) - 1:,} more pairs" * (len(same) > 1)
            notes.append(
                f"{first} and {second} did exactly the same{more}, so the setting may have no effect here."
            )
        if cached := sum(task.cached_calls for run in runs for task in run.tasks):
            notes.append(
                f"{cached:,} replies were shared. They count in every variant's cost. "
                "The time of a variant that used any is unknown: --no-cache measures it."
            )
        simulated = any(run.simulated for run in runs)
        differences = tuple(_differences(results, compared, pairs, unequal))
        return cls(
            simulated=simulated,
            variants=results,
            differences=differences,
            notes=tuple(notes),
            runs=[*_records(ids, compared)],
        )


def _did_the_same(a: VariantResult, b: VariantResult) -> bool:
    return bool(a.settings) and (a.scores, a.model_calls, a.total_steps) == (
        b.scores,
        b.model_calls,
        b.total_steps,
    )


def _records(ids: Sequence[str], compared: Sequence[VariantRuns]) -> Iterator[dict[str, Any]]:
    for variant in compared:
        for seed, run in zip(variant.seeds or count(), variant.runs, strict=False):
            by_id = {task.id: task for task in run.tasks}
            for task in map(by_id.__getitem__, ids):
                yield {
                    "task": task.id,
                    "domain": task.domain,
                    "variant": variant.name,
                    "seed": seed,
                    "score": task.score or 0.0,
                    "model_calls": task.model_calls,
                    "cost_usd": task.cost_usd,
                    "seconds": None if task.cached_calls else task.seconds,
                    "status": task.status,
                }


def _power(a: VariantRuns, b: VariantRuns, gaps: dict[str, float], tests: int) -> Power:
    if len(a.runs) != len(b.runs):
        # Their seeds cannot be paired.
        spread = Spread.of([[gap] for gap in gaps.values()])
        return Power.of(spread, len(gaps), 1, tests).model_copy(update={"seeds_for_5_points": None})
    first, second = ([{task.id: task.score or 0 for task in run.tasks} for run in v.runs] for v in (a, b))
    spread = Spread.of([[x[id] - y[id] for x, y in zip(first, second, strict=True)] for id in gaps])
    return Power.of(spread, len(gaps), len(a.runs), tests)


def _differences(
    results: Sequence[VariantResult],
    compared: Sequence[VariantRuns],
    indexes: Sequence[tuple[int, int]],
    unequal: Collection[str],
) -> Iterator[Difference]:
    pairs = [
        (
            compared[a],
            compared[b],
            {id: score - results[b].scores[id] for id, score in results[a].scores.items()},
        )
        for a, b in indexes
    ]
    p_values = [paired.p_value([*gaps.values()]) for _, _, gaps in pairs]

    def significant(number: int, leads: Sequence[float]) -> bool:
        """Whether this pair's winner would still win significantly if its per-task leads were these."""
        others = [*p_values[:number], *p_values[number + 1 :]]
        return fmean(leads) > 0 and paired.holm([paired.p_value(leads), *others])[0] < paired.LEVEL

    for number, ((a, b, gaps), adjusted) in enumerate(zip(pairs, paired.holm(p_values), strict=True)):
        confound, delta = None, fmean(gaps.values())
        if adjusted < paired.LEVEL:
            winner, loser, sign = (a, b, 1) if delta > 0 else (b, a, -1)
            leads = {id: sign * gap for id, gap in gaps.items()}
            confound = _confound(winner, loser, leads, unequal, partial(significant, number))
        yield Difference(
            a=a.name,
            b=b.name,
            delta=delta,
            interval=paired.interval([*gaps.values()]),
            p=p_values[number],
            p_adjusted=adjusted,
            different=adjusted < paired.LEVEL and not confound,
            confound=confound,
            power=_power(a, b, gaps, len(pairs)),
        )


def _confound(
    winner: VariantRuns,
    loser: VariantRuns,
    leads: dict[str, float],
    unequal: Collection[str],
    significant: Callable[[list[float]], bool],
) -> str | None:
    """Anything other than the settings that could explain the winner's per-task `leads`."""
    if confound := winner.confound or loser.confound:
        return confound
    leads = {id: min(lead, 0) if id in unequal else lead for id, lead in leads.items()}
    if unequal and not significant([*leads.values()]):
        return "the tasks that were not the same for both could account for the difference"
    # Each of the loser's errors might have been a success. An error that both had favours neither.
    losers, winners = _errors(loser), _errors(winner)
    excess = {id: max(losers.get(id, 0) - winners.get(id, 0), 0) for id in leads}
    if any(excess.values()) and not significant([lead - excess[id] for id, lead in leads.items()]):
        return f"the errors of {loser.name} could account for the difference"
    return None


def _errors(variant: VariantRuns) -> dict[str, float]:
    """For each task, the share of its runs that were not scored."""
    failed = Counter(task.id for run in variant.runs for task in run.tasks if task.score is None)
    return {id: times / len(variant.runs) for id, times in failed.items()}
