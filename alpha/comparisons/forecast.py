"""What a comparison could use, and what it could detect."""

from collections.abc import Sequence
from statistics import fmean

from alpha.comparisons.comparison import Comparison
from alpha.comparisons.pairs import tested_pairs
from alpha.comparisons.power import ASSUMED, Power, Spread
from alpha.comparisons.runs import Runs
from alpha.comparisons.variants import Variant
from alpha.record import Record
from alpha.store.summary import total_cost


class ComparisonForecast(Record):
    """If every task that is left used its whole budget, with no retries and no shared replies."""

    tasks: int
    seeds: int
    variants: tuple[str, ...]
    attempts: int
    """Those that are left, each of one task by one variant with one seed."""
    finished: int
    model_calls: int
    resets: int
    ceiling: bool
    """Whether the calls and resets are upper bounds."""
    hours: float
    env_hours: float
    cost_usd: float | None
    cost_as_pilot_usd: float | None
    """If each attempt cost what those of the comparison in the folder did, on average."""
    power: Power
    notes: tuple[str, ...]

    @classmethod
    def of(cls, runs: Runs, variants: Sequence[Variant], pilot: Comparison | None) -> "ComparisonForecast":
        each, tasks, seeds = runs.forecasts, len(runs.task_ids), len(variants[0].configs)
        spread = ASSUMED
        if spreads := [pair.power.spread for pair in (pilot.differences if pilot else ()) if pair.power]:
            spread = Spread(
                between_tasks=fmean(one.between_tasks for one in spreads),
                between_seeds=fmean(one.between_seeds for one in spreads),
            )
        costs = [variant.cost_usd for variant in pilot.variants] if pilot else [None]
        spent = total_cost(costs)
        return cls(
            tasks=tasks,
            seeds=seeds,
            variants=tuple(variant.name for variant in variants),
            attempts=sum(run.tasks for run in each),
            finished=sum(run.finished for run in each),
            model_calls=sum(run.model_calls for run in each),
            resets=sum(run.resets for run in each),
            ceiling=all(run.ceiling for run in each),
            hours=round(sum(run.hours for run in each), 2),
            env_hours=round(sum(run.env_hours for run in each), 2),
            cost_usd=total_cost(run.cost_usd for run in each),
            cost_as_pilot_usd=spent and round(spent / len(costs) * sum(run.tasks for run in each), 10),
            power=Power.of(spread, tasks, seeds, len(tested_pairs([variant.values for variant in variants]))),
            notes=tuple(runs.notes),
        )
