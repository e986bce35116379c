"""Play a bandit, in all of its runs at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from alpha.errors import InputError
from theory.bandit import Bandit, Floats
from theory.estimate import Estimate
from theory.gaps import GapMeter

CHECKPOINTS = 40


class Tally:
    """What the runs have observed so far. Each array has a row for each run and a column for each arm."""

    def __init__(self, bandit: Bandit) -> None:
        shape = bandit.runs, bandit.arms
        self.horizon = bandit.horizon
        self.rounds = 0
        self.pulls = np.zeros(shape)
        self.best = np.full(shape, -np.inf)
        self._sum = np.zeros(shape)
        self._squares = np.zeros(shape)
        self._rows = np.arange(bandit.runs) * bandit.arms

    @property
    def mean(self) -> Floats:
        return self._sum / self.pulls

    @property
    def variance(self) -> Floats:
        """The mean squared distance from `mean`."""
        return np.maximum(self._squares / self.pulls - self.mean**2, 0)

    def _add(self, arms: Any, observations: Floats) -> None:
        cells = self._rows + arms
        seen = observations.take(cells)
        self.rounds += 1
        self.pulls.ravel()[cells] += 1
        self._sum.ravel()[cells] += seen
        self._squares.ravel()[cells] += seen**2
        self.best.put(cells, np.maximum(self.best.take(cells), seen))


Rewards = Callable[[np.random.Generator, Floats, int], Iterator[tuple[Floats, Any]]]
"""Takes a generator, the arms' means and the number of runs, and yields each round's scores and context."""
Predictor = Callable[[Any], Floats | float]
"""Takes a round's context, and returns the amount to subtract from its scores."""
Index = Callable[[Tally], Floats]
"""Each arm's priority. The highest is pulled, and ties go to the earlier arm, as in the search."""


@dataclass(frozen=True)
class Regret:
    """The sum of the gaps of the arms that were pulled."""

    rounds: tuple[int, ...]
    """The rounds at which regret was recorded, on a logarithmic scale up to the horizon."""
    by_round: Floats
    """A row for each of `rounds` and a column for each run."""

    @property
    def final(self) -> Estimate:
        return Estimate.of_mean(self.by_round[-1])


def simulate(bandit: Bandit, rewards: Rewards, index: Index, predictor: Predictor = lambda _: 0) -> Regret:
    """Pull each arm once, then always the arm with the highest index, and return the regret.

    Args:
        bandit: The arms, the horizon, the number of runs and the seed.
        rewards: The process that draws each round's scores.
        index: The rule that ranks the arms. It observes each score minus its prediction.
        predictor: Predicts the part of a round's scores that its context explains.

    Raises:
        InputError: The arms' mean scores do not differ by `bandit.gaps`, or a part returns unusable values.
    """
    tally, meter, gaps = Tally(bandit), GapMeter(bandit), np.array([*bandit.gaps, 0])
    draws = rewards(np.random.default_rng(bandit.seed), bandit.means, bandit.runs)
    rounds = sorted({round(each) for each in np.geomspace(bandit.arms, bandit.horizon, CHECKPOINTS)})
    regrets: list[Floats] = []
    for drawn in draws:
        scores, observations = _observed(drawn, predictor, tally)
        meter.add(scores)
        if tally.rounds < bandit.arms:
            tally._add(tally.rounds, observations)
        else:
            tally._add(_checked("index", index(tally), tally).argmax(axis=1), observations)
        if tally.rounds == rounds[len(regrets)]:
            regrets.append((tally.pulls * gaps).sum(axis=1))
        if tally.rounds == bandit.horizon:
            meter.require_stated_gaps()
            return Regret(tuple(rounds), np.array(regrets))
    raise InputError(f"rewards ended after {tally.rounds} of {bandit.horizon} rounds.")


def _observed(drawn: tuple[Floats, Any], predictor: Predictor, tally: Tally) -> tuple[Floats, Floats]:
    """A round's scores, and the scores minus their prediction."""
    try:
        scores, context = drawn
    except (TypeError, ValueError):
        raise InputError("rewards must yield a pair in each round: the scores and a context.") from None
    prediction = predictor(context)
    try:
        observations = scores - prediction
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot subtract the prediction from the scores: {error}") from None
    return scores, _checked("rewards less predictor", observations, tally)


def _checked(name: str, values: Floats, tally: Tally) -> Floats:
    """Refuse NaN, which numpy would rank highest, and a wrong shape, which it would silently accept."""
    values = np.asarray(values)
    if np.shape(values) != tally.pulls.shape:
        raise InputError(f"{name} must have the shape {tally.pulls.shape}, not {np.shape(values)}.")
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not values of type {values.dtype}.")
    if not np.isfinite(values).all():
        raise InputError(f"{name} is not finite in round {tally.rounds + 1}.")
    return values
