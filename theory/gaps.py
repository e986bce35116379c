"""Check that a reward process has the gaps by which its regret is counted."""

import math

import numpy as np
from scipy import stats

from alpha.errors import InputError
from theory.bandit import Bandit, Floats

FALSE_ALARM = 1e-6
"""About how often a simulation of a correct process may be refused."""
TOLERANCE = 0.02
"""A gap that is off by this share of itself, as after rounding, hardly changes the regret."""
SHOWN = 8


class GapMeter:
    """Measures the gaps on every arm's scores, pulled or not. Drift that the arms share cancels out."""

    def __init__(self, bandit: Bandit) -> None:
        self._bandit = bandit
        self._shape = bandit.runs, bandit.arms
        self._rounds = 0
        self._totals = np.zeros(self._shape)
        self._lowest = np.full(self._shape, np.inf)
        self._highest = np.full(self._shape, -np.inf)
        self._squares = np.zeros(bandit.arms)
        self._weights = np.full(bandit.runs, 1 / bandit.runs)

    def add(self, scores: Floats) -> None:
        """Take one round's scores."""
        if np.shape(scores) != self._shape:
            scores = np.broadcast_to(scores, self._shape)
        self._rounds += 1
        self._totals += scores
        np.minimum(self._lowest, scores, out=self._lowest)
        np.maximum(self._highest, scores, out=self._highest)
        means = self._weights @ scores
        self._squares += (means[-1] - means) ** 2

    def require_stated_gaps(self) -> None:
        """Raise `InputError` if a measured gap is further from the stated one than chance explains."""
        stated = np.array(self._bandit.gaps)
        by_run = (self._totals[:, -1:] - self._totals[:, :-1]) / self._rounds
        measured, margin = by_run.mean(axis=0), self._margin(by_run)
        excess = abs(measured - stated) - margin - TOLERANCE * stated
        if excess.max() > 0:
            arm = excess.argmax()
            raise InputError(
                f"The rewards' arms do not differ by the stated gaps: measured {_listed(measured)}; "
                f"stated {_listed(stated)}. Over {self._rounds:,} rounds, arm {arm}'s gap is "
                f"{measured[arm]:.3g} ± {margin[arm]:.2g}, not {stated[arm]:g}. Draw the scores around "
                "`means`, whose best arm is last, or state the gaps that they have."
            )

    def _margin(self, by_run: Floats) -> Floats:
        runs, rounds = self._bandit.runs, self._rounds
        chance = FALSE_ALARM / (2 * len(self._bandit.gaps))
        # The spread of the runs allows for noise that lasts many rounds, and that of the rounds for noise
        # that all runs share.
        of_runs = by_run.var(axis=0, ddof=1) / runs
        of_rounds = np.maximum(self._squares[:-1] / rounds - by_run.mean(axis=0) ** 2, 0) / rounds
        error = np.sqrt(np.maximum(of_runs, of_rounds))
        # As in Bernstein's inequality, a second term covers scores too rare to show in the variance.
        span = max(1, self._highest.max() - self._lowest.min())
        return np.asarray(stats.t.isf(chance, runs - 1) * error - span * math.log(chance) / (runs * rounds))


def _listed(gaps: Floats) -> str:
    return ", ".join(f"{gap:.3g}" for gap in gaps[:SHOWN]) + (", ..." if len(gaps) > SHOWN else "")
