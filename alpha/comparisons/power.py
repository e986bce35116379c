"""What difference a comparison can detect, and what a given difference would take.

A task's difference between two variants is a multiple of 1 / seeds. Given its mean and variance, it is taken
to have the distribution with the most entropy. With one seed, that is the only distribution that there is.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache
from statistics import fmean, variance
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special, stats

from alpha.comparisons.paired import LEVEL
from alpha.record import Record

T = TypeVar("T")

POWER = 0.8
TARGET = 0.05
MAX_TASKS, MAX_SEEDS = 100_000, 50
SIMULATIONS = 4_000
# One seed cannot show how much of the variance belongs to the tasks, where more seeds do not reduce it.
BETWEEN_SHARE = 0.25


class Spread(Record):
    """The variance of a task's difference between two variants, in its two parts."""

    between_tasks: float
    between_seeds: float
    measured: bool = True

    @classmethod
    def of(cls, differences: Sequence[Sequence[float]]) -> Self:
        """From each task's difference under each seed."""
        seeds, means = len(differences[0]), [*map(fmean, differences)]
        # As in `paired.interval`, so that a few tasks that all agree do not promise no variance at all.
        count = len(means) + 2
        total = (sum(mean**2 for mean in means) + 1 / seeds) / count - (sum(means) / count) ** 2
        within = fmean(map(variance, differences)) / seeds if seeds > 1 else total * (1 - BETWEEN_SHARE)
        return cls(between_tasks=max(total - within, 0), between_seeds=min(within, total) * seeds)

    def at(self, seeds: int) -> float:
        # Rounded, so that hundreds of pairs need only a few calculations.
        return float(f"{self.between_tasks + self.between_seeds / seeds:.2g}")


# With no pilot: under one seed, the variants disagree on one task in five.
ASSUMED = Spread(between_tasks=0.2 * BETWEEN_SHARE, between_seeds=0.2 * (1 - BETWEEN_SHARE), measured=False)


class Power(Record):
    """Each figure is for 80% power, and is None if nothing within reason would do."""

    detectable: float | None
    """The smallest true difference that these tasks and seeds detect."""
    tasks_for_5_points: int | None
    """With these seeds."""
    seeds_for_5_points: int | None
    """With these tasks."""
    spread: Spread

    @classmethod
    def of(cls, spread: Spread, tasks: int, seeds: int, tests: int) -> Self:
        """With several `tests`, this is for the strictest level that Holm's method may hold one to."""

        def enough(delta: float, tasks: int, seeds: int) -> bool:
            return power(delta, spread.at(seeds), tasks, seeds, LEVEL / tests) >= POWER

        def least(values: Sequence[T], suffices: Callable[[T], bool]) -> T | None:
            return next(iter(values[bisect_left(values, True, key=suffices) :]), None)

        return cls(
            detectable=least(_DELTAS, lambda delta: enough(delta, tasks, seeds)),
            tasks_for_5_points=least(_TASK_COUNTS, lambda count: enough(TARGET, count, seeds)),
            seeds_for_5_points=least(range(1, MAX_SEEDS + 1), lambda count: enough(TARGET, tasks, count)),
            spread=spread,
        )

    @property
    def description(self) -> str:
        if self.detectable is None:
            reach = "These are too few tasks to detect any difference with 80% power."
        else:
            points = f"{100 * self.detectable:.3g} points"
            reach = f"These tasks and seeds detect a difference of {points} with 80% power."
        tasks, seeds = self.tasks_for_5_points, self.seeds_for_5_points
        need = f"about {tasks:,} tasks" if tasks else f"over {MAX_TASKS:,} tasks"
        instead = f", or these tasks with {seeds} seed{'s' * (seeds != 1)}" if seeds else ""
        return f"{reach} Detecting 5 points would take {need}{instead}."


_DELTAS = [*(tenths / 1000 for tenths in range(1, 200)), *(points / 100 for points in range(20, 101))]
_TASK_COUNTS = sorted({int(float(f"{count:.2g}")) for count in np.geomspace(2, MAX_TASKS, 1000)})


@cache
def power(delta: float, variance: float, tasks: int, seeds: int, level: float = LEVEL) -> float:
    """The chance that `paired.p_value` is below `level`, in favour of a variant that is `delta` better."""
    if seeds == 1:
        unequal = min(max(variance + delta**2, delta), 1)
        counts = np.arange(stats.binom.ppf(1e-4, tasks, unequal), stats.binom.isf(1e-4, tasks, unequal) + 1)
        # Of this many unequal tasks, McNemar's test lets the better variant lose one fewer than this.
        losses = stats.binom.ppf(level / 2, counts, 0.5)
        significant = stats.binom.cdf(losses - 1, counts, (unequal - delta) / (2 * unequal))
        return float(stats.binom.pmf(counts, tasks, unequal) @ significant)
    values = np.arange(-seeds, seeds + 1) / seeds
    counts = np.random.default_rng(0).multinomial(tasks, _chances(values, delta, variance), SIMULATIONS)
    total, squares, nonzero = counts @ values, counts @ values**2, tasks - counts[:, seeds]
    # The sign-flip test, by its normal approximation. Its p is never below that of all signs alike.
    beyond = total - 1 / seeds > stats.norm.isf(level / 2) * np.sqrt(squares)
    return float(np.mean(beyond & (nonzero > math.log2(2 / level))))


def _chances(values: NDArray[np.float64], mean: float, variance: float) -> NDArray[np.float64]:
    """If no distribution on these values has this variance, the result has the nearest."""
    moments = np.array([values - mean, (values - mean) ** 2 - variance]) / [[variance**0.5], [variance]]

    def dual(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits = weights @ moments
        return special.logsumexp(logits), moments @ special.softmax(logits)

    # The bound on the second weight lets the mean be met even where the variance cannot.
    weights = optimize.minimize(dual, [0, -0.5], jac=True, bounds=[(None, None), (-5, 5)]).x
    return np.asarray(special.softmax(weights @ moments))
