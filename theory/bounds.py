"""The bounds, with every constant. docs/regret.md proves them.

An arm's observations have a fixed conditional mean, a conditional variance of at most `variance`, and are
never further than `reach` from that mean. `gaps` says how far each worse arm's mean is below the best.
"""

import math
import sys
from collections.abc import Sequence
from statistics import harmonic_mean

import numpy as np

from alpha.errors import InputError
from theory.bandit import Floats, require


def freedman_radius(pulls: float | Floats, variance: float | Floats, reach: float, delta: float) -> Floats:
    """The average of `pulls` observations is this far above their mean with probability at most `delta`."""
    require("pulls", pulls, least=1)
    require("variance", variance)
    require("reach", reach)
    require("delta", delta, least=sys.float_info.min, most=1)
    level = -math.log(delta) / np.asarray(pulls)
    return np.asarray(np.sqrt(2 * variance * level) + reach / 3 * level)


def regret_bound(gaps: Sequence[float], horizon: int, variance: float, reach: float) -> float:
    """An upper bound on the expected regret of the index `freedman`."""
    _require_bandit(gaps, horizon)
    require("variance", variance)
    require("reach", reach)
    return sum((16 * variance / gap + 8 / 3 * reach) * math.log(horizon) + 3 * gap for gap in gaps)


def empirical_bound(gaps: Sequence[float], horizon: int, variance: float, reach: float) -> float:
    """An upper bound on the expected regret of `empirical_freedman`.

    Estimating the variance widens only the term in `reach`.
    """
    return regret_bound(gaps, horizon, variance, 9 * reach) + sum(gaps)


def hoeffding_bound(gaps: Sequence[float], horizon: int) -> float:
    """An upper bound on the expected regret of `hoeffding`, when each arm's scores span at most 1."""
    return regret_bound(gaps, horizon, variance=1 / 4, reach=0)


def bound_ratio(gaps: Sequence[float], variance: float, reach: float) -> float:
    """The limit of `regret_bound` over `hoeffding_bound` at long horizons."""
    _require_bandit(gaps)
    require("variance", variance)
    require("reach", reach)
    return 4 * variance + 2 / 3 * reach * harmonic_mean(gaps)


def max_index_bound(gaps: Sequence[float], horizon: int, reach: float, exploration: float) -> float:
    """An upper bound on the regret of `max_index` in any run.

    It requires that every score of the best arm is above every score of a worse arm.
    """
    _require_bandit(gaps, horizon)
    require("reach", reach)
    require("exploration", exploration)
    if 2 * reach >= min(gaps):
        raise InputError(f"reach must be less than half of the smallest gap, {min(gaps):g}, not {reach}.")
    return sum(gap * ((exploration / (gap - 2 * reach)) ** 2 * math.log(horizon) + 1) for gap in gaps)


def _require_bandit(gaps: Sequence[float], horizon: int = 2) -> None:
    if not len(gaps) or not all(0 < gap < math.inf for gap in gaps):
        raise InputError("gaps must be one or more finite numbers above 0.")
    require("horizon", horizon, least=2)
