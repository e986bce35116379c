"""The ratio of an index's regret to that of standard UCT."""

import math
from collections.abc import Iterator, Sequence

from theory.bandit import Bandit
from theory.bounds import bound_ratio
from theory.checks import Check, Finding, Point, Skipped
from theory.estimate import Estimate
from theory.simulation import Regret
from theory.verdicts import VACUOUS, Trial, vacuous

BELOW_ONE = "ratio to standard UCT below 1"


def shorter(bandit: Bandit, divisors: Sequence[int] = (100, 40, 10, 4)) -> list[Bandit]:
    """The bandit at fractions of its horizon. Each needs its own runs, as an index may use the horizon."""
    horizons = (bandit.horizon // divisor for divisor in divisors)
    return [bandit.model_copy(update={"horizon": each}) for each in horizons if each >= bandit.arms]


def ratio_point(panel: str, x: float, trial: Trial, standard: Regret) -> Point:
    return Point(
        panel=panel,
        series="measured",
        x=x,
        measured=Estimate.of_ratio(trial.regret.by_round[-1], standard.by_round[-1]),
        bound=bound_ratio(trial.bandit.gaps, trial.variance, trial.reach),
        paper=4 * trial.variance,
    )


def by_horizon(name: str, trials: Sequence[Trial], standards: Sequence[Regret]) -> Iterator[Point]:
    """The two regrets at each horizon, and then their ratios."""
    for series, regrets in ((name, [trial.regret for trial in trials]), ("standard UCT", standards)):
        for regret in regrets:
            yield Point(panel="regret by T", series=series, x=regret.rounds[-1], measured=regret.final)
    for trial, standard in zip(trials, standards, strict=True):
        yield ratio_point("ratio by T", trial.bandit.horizon, trial, standard)


def below_one(trial: Trial, standard: Regret) -> Finding:
    """The verdict on Freedman's index, unless the theory does not expect it to beat standard UCT."""
    point = ratio_point("ratio", trial.variance, trial, standard)
    remark = f"the paper's ratio is {point.paper:.3g}, and that of the two bounds {point.bound:.3g}"
    if vacuous(trial.bound, trial.bandit):
        return Skipped(name=BELOW_ONE, reason=VACUOUS)
    # The left side is Freedman's radius over Hoeffding's, when Hoeffding's has shrunk to the gap.
    if 2 * math.sqrt(trial.variance) + 2 / 3 * trial.reach * max(trial.bandit.gaps) >= 1:
        reason = f"Freedman's radius is no narrower; {point.measured.value:.3g} was measured, {remark}"
        return Skipped(name=BELOW_ONE, reason=reason)
    return Check(name=BELOW_ONE, measured=point.measured, bound=1, remark=remark)
