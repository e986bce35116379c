"""The claims about regret, and the controls that break their assumptions."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from theory.bandit import Bandit, require
from theory.bounds import empirical_bound, freedman_radius, hoeffding_bound, max_index_bound, regret_bound
from theory.checks import Finding, Report
from theory.coverage import coverage
from theory.indices import EXPLORATION, empirical_freedman, freedman, hoeffding, max_index, ucb1
from theory.ratio import below_one, by_horizon, ratio_point, shorter
from theory.rewards import bernoulli, coins, rising
from theory.simulation import Regret, simulate
from theory.verdicts import Trial, claim, control, curve, growth

SKILLS = (1, 0.75, 0.5, 0.25, 0)
"""How much of the shared part a predictor knows, from perfect to useless."""


def verify(study: "Study", announce: Callable[[str], object] = lambda _: None) -> Report:
    """Run every experiment."""
    bandit, variance = study.bandit, study.variance
    experiments = {
        "coverage": coverage(bandit.seed),
        "the indices": study.indices(),
        "growth in T": study.growth_in_horizon(),
        "growth in K": study.growth_in_arms(),
        "growth in variance": study.growth_in_variance(),
        "the ratio to standard UCT": study.ratio(),
        "the ratio by horizon": study.ratio_by_horizon(),
        "the max index": study.max_backup(),
        "the controls": study.controls(),
    }
    found: list[Finding] = []
    for title, findings in experiments.items():
        announce(title)
        found += findings
    return Report.of(bandit, variance, study.noise, found)


class Study:
    """Experiments on scores of mean ± shared ± noise, where a predictor can know only the shared part.

    `variance` is that of the noise, and so what a perfect predictor leaves.
    """

    def __init__(self, bandit: Bandit, variance: float) -> None:
        require("variance", variance, most=0.25)
        self.bandit = bandit
        self.variance = variance
        self.noise = math.sqrt(variance)
        # Hoeffding's inequality needs scores that span at most 1.
        self.shared = min(0.25, 0.5 - self.noise)
        self.rewards = coins(self.noise, self.shared)

    @cached_property
    def by_skill(self) -> list[Trial]:
        return [self._perfect, *(self._trial(self.bandit, skill) for skill in SKILLS[1:])]

    @cached_property
    def _perfect(self) -> Trial:
        return self._trial(self.bandit)

    @cached_property
    def standard(self) -> Regret:
        return simulate(self.bandit, self.rewards, hoeffding)

    def indices(self) -> Iterator[Finding]:
        bandit, (perfect, *_, useless) = self.bandit, self.by_skill
        yield from claim("indices", "residual, known variance", bandit, perfect.regret, perfect.bound)
        estimated = simulate(bandit, self.rewards, empirical_freedman(perfect.reach), lambda shared: shared)
        bound = empirical_bound(bandit.gaps, bandit.horizon, perfect.variance, perfect.reach)
        yield from claim("indices", "residual, estimated variance", bandit, estimated, bound)
        yield from claim("indices", "Freedman, raw scores", bandit, useless.regret, useless.bound)
        yield from curve("indices", "Hoeffding", self.standard, hoeffding_bound(bandit.gaps, bandit.horizon))
        yield from curve("indices", "UCB1", simulate(bandit, self.rewards, ucb1))

    def growth_in_horizon(self) -> Iterator[Finding]:
        trials = [*map(self._trial, shorter(self.bandit, (8, 4, 2))), self.by_skill[0]]
        yield from growth("ln T", [math.log(trial.bandit.horizon) for trial in trials], trials)

    def growth_in_arms(self) -> Iterator[Finding]:
        wider = [self.bandit.model_copy(update={"gaps": self.bandit.gaps * copies}) for copies in (2, 3)]
        trials = [self.by_skill[0], *(self._trial(each) for each in wider if each.arms <= each.horizon)]
        yield from growth("K", [trial.bandit.arms for trial in trials], trials)

    def growth_in_variance(self) -> Iterator[Finding]:
        yield from growth("variance", [trial.variance for trial in self.by_skill], self.by_skill)

    def ratio(self) -> Iterator[Finding]:
        yield from (ratio_point("ratio", trial.variance, trial, self.standard) for trial in self.by_skill)
        yield below_one(self.by_skill[0], self.standard)

    def ratio_by_horizon(self) -> Iterator[Finding]:
        bandits = shorter(self.bandit)
        trials = [*map(self._trial, bandits), self._perfect]
        standards = [*(simulate(each, self.rewards, hoeffding) for each in bandits), self.standard]
        yield from by_horizon("residual index", trials, standards)

    def max_backup(self) -> Iterator[Finding]:
        bandit, narrow = self.bandit, min(self.bandit.gaps) / 4
        bound = max_index_bound(bandit.gaps, bandit.horizon, narrow, EXPLORATION)
        regret = simulate(bandit, coins(narrow), max_index())
        yield from claim("max", "max index, narrow noise", bandit, regret, bound)
        # Any rule needs many pulls to tell scores of 0 or 1 apart. The max index is to blame only if it
        # passes the bound that a mean index keeps on the same scores, and that takes a wide gap.
        wide = bandit.model_copy(update={"gaps": (0.5,) * len(bandit.gaps)})
        bound = hoeffding_bound(wide.gaps, wide.horizon)
        by_max, by_mean = (simulate(wide, bernoulli, index) for index in (max_index(), hoeffding))
        yield from control("max", "max index, Bernoulli, gap 0.5", wide, by_max, bound)
        yield from claim("max", "Hoeffding, Bernoulli, gap 0.5", wide, by_mean, bound)

    def controls(self) -> Iterator[Finding]:
        bandit, perfect, shift = self.bandit, self.by_skill[0], 1.5 * max(self.bandit.gaps)
        yield from curve("controls", "residual, known variance", perfect.regret, perfect.bound)
        index, bias = freedman(perfect.variance, perfect.reach), np.append(np.zeros_like(bandit.gaps), shift)
        biased = simulate(bandit, self.rewards, index, lambda shared: shared + bias)
        yield from control("controls", "biased predictor", bandit, biased, perfect.bound)
        # The index is told the true spread of the raw scores, so that drift is the only thing wrong.
        variance, reach = self.noise**2 + shift**2, self.noise + shift
        bound = regret_bound(bandit.gaps, bandit.horizon, variance, reach)
        # The arm that is pulled as the scores rise keeps the lead, once the radius is less than the rise.
        pulls = bisect_left(
            range(1, bandit.horizon),
            True,
            key=lambda n: bool(freedman_radius(n, variance, reach, bandit.horizon**-2) < 1.5 * shift),
        )
        drifting = simulate(bandit, rising(self.noise, shift, bandit.arms * pulls), freedman(variance, reach))
        yield from control("controls", "plain mean under drift", bandit, drifting, bound)

    def _trial(self, bandit: Bandit, skill: float = 1) -> Trial:
        missed = (1 - skill) * self.shared
        variance, reach = self.noise**2 + missed**2, self.noise + missed
        regret = simulate(bandit, self.rewards, freedman(variance, reach), lambda shared: skill * shared)
        return Trial(bandit, variance, reach, regret)
