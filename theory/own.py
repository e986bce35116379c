"""Verdicts and plots for a user's own rewards, predictor or index."""

import math

from theory.bandit import Bandit, require
from theory.checks import Check, Finding, Report
from theory.estimate import Estimate
from theory.indices import freedman, hoeffding
from theory.ratio import BELOW_ONE, below_one, by_horizon, shorter
from theory.simulation import Index, Predictor, Rewards, simulate
from theory.verdicts import Trial, claim, curve, growth


def examine(
    bandit: Bandit,
    rewards: Rewards,
    index: Index | None = None,
    predictor: Predictor = lambda _: 0,
    *,
    variance: float,
    reach: float,
) -> Report:
    """Measure an index's regret against `regret_bound` and against standard UCT, at several horizons.

    Args:
        bandit: The arms, the longest horizon, the number of runs and the seed.
        rewards: The process that draws each round's scores. It is called once for each simulation.
        index: The rule that ranks the arms. By default, `freedman(variance, reach)`.
        predictor: Predicts the part of a round's scores that its context explains. Standard UCT gets none.
        variance: The most that the variance of a score minus its prediction can be.
        reach: The furthest that a score minus its prediction can be from its mean.
    """
    require("variance", variance)
    require("reach", reach)
    name, rule = ("Freedman's index", freedman(variance, reach)) if index is None else ("your index", index)
    bandits = [*shorter(bandit), bandit]
    trials = [Trial(each, variance, reach, simulate(each, rewards, rule, predictor)) for each in bandits]
    standards = [simulate(each, rewards, hoeffding) for each in bandits]
    trial, standard = trials[-1], standards[-1]
    found: list[Finding] = [
        *claim("own", name, bandit, trial.regret, trial.bound),
        *curve("own", "standard UCT", standard),
        # Regret that does not grow at all is no fault in a user's index.
        *growth("ln T", [math.log(each.horizon) for each in bandits], trials, floor=None),
        *by_horizon(name, trials, standards),
    ]
    if index is None:
        found.append(below_one(trial, standard))
    else:
        ratio = Estimate.of_ratio(trial.regret.by_round[-1], standard.by_round[-1])
        # A check includes its bound, and an index that is standard UCT in disguise has a ratio of exactly 1.
        found.append(Check(name=BELOW_ONE, measured=ratio, bound=math.nextafter(1, 0)))
    return Report.of(bandit, variance, reach, found)
