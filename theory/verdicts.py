"""Turn measured regrets into verdicts and the points of plots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from theory.bandit import Bandit
from theory.bounds import regret_bound
from theory.checks import Check, Finding, Point, Skipped
from theory.estimate import Estimate
from theory.simulation import Regret

VACUOUS = "the bound is no lower than the regret of pulling the arms in turn"


@dataclass(frozen=True)
class Trial:
    """An index's regret on one bandit, with the variance and reach of its observations."""

    bandit: Bandit
    variance: float
    reach: float
    regret: Regret

    @property
    def bound(self) -> float:
        return regret_bound(self.bandit.gaps, self.bandit.horizon, self.variance, self.reach)


def claim(panel: str, name: str, bandit: Bandit, regret: Regret, bound: float) -> Iterator[Finding]:
    yield from curve(panel, name, regret, bound)
    if vacuous(bound, bandit):
        yield Skipped(name=name, reason=VACUOUS)
    else:
        yield Check(name=name, measured=regret.final, bound=bound)


def control(panel: str, name: str, bandit: Bandit, regret: Regret, bound: float) -> Iterator[Finding]:
    yield from curve(panel, name, regret, bound)
    # A misled index may still settle on the best arm, at up to four times the odds of any other.
    misled = (bandit.arms - 1) / (bandit.arms + 3)
    if bandit.runs < 30:
        yield Skipped(name=name, reason="fewer than 30 runs might all escape it")
    elif 2 * bound >= misled * bandit.horizon * min(bandit.gaps):
        yield Skipped(name=name, reason="the horizon is too short to be sure of passing the bound")
    else:
        yield Check(name=name, measured=regret.final, bound=bound, should_hold=False)


def growth(
    quantity: str, xs: Sequence[float], trials: Sequence[Trial], floor: float | None = 0
) -> Iterator[Finding]:
    """The slope of regret in a quantity must be above `floor`, and no steeper than its bound's."""
    name, sweep = f"slope in {quantity}", list(zip(xs, trials, strict=True))
    for x, trial in sweep:
        yield Point(panel=quantity, series="measured", x=x, measured=trial.regret.final, bound=trial.bound)
    kept = [(x, t.bound, t.regret.by_round[-1]) for x, t in sweep if not vacuous(t.bound, t.bandit)]
    if len(kept) < 2:
        yield Skipped(name=name, reason=VACUOUS)
        return
    xs, bounds, regrets = zip(*kept, strict=True)
    # The index makes about a quarter of the pulls that the bound allows.
    if bounds[-1] - bounds[0] < 4 * sum(trials[0].bandit.gaps):
        yield Skipped(name=name, reason="regret would change by less than one pull of each worse arm")
    else:
        # One slope for each run keeps the samples independent, although the trials share a seed.
        slope = Estimate.of_mean(np.polyfit(xs, regrets, 1)[0])
        yield Check(name=name, measured=slope, floor=floor, bound=np.polyfit(xs, bounds, 1)[0])


def curve(panel: str, series: str, regret: Regret, bound: float | None = None) -> Iterator[Point]:
    """The points of a regret curve. Each carries the bound for the whole horizon."""
    for x, regrets in zip(regret.rounds, regret.by_round, strict=True):
        yield Point(panel=panel, series=series, x=x, measured=Estimate.of_mean(regrets), bound=bound)


def vacuous(bound: float, bandit: Bandit) -> bool:
    return bound >= bandit.horizon * sum(bandit.gaps) / bandit.arms
