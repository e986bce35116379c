"""Rules for choosing an arm."""

import math

import numpy as np

from alpha.strategies.alpha_uct import UCTSettings, alpha_uct
from theory.bandit import Floats, require
from theory.bounds import freedman_radius
from theory.simulation import Index, Tally

EXPLORATION = UCTSettings().exploration
STANDARD_UCT = "Hoeffding's index on the raw scores, mean + sqrt(ln T / n), for n pulls and a horizon of T"


def ucb1(tally: Tally) -> Floats:
    """The textbook rule, for scores that span at most 1."""
    return tally.mean + np.sqrt(2 * math.log(tally.rounds) / tally.pulls)


def hoeffding(tally: Tally) -> Floats:
    """Standard UCT at the confidence that `freedman` uses, so that only the inequality differs."""
    return tally.mean + np.sqrt(math.log(tally.horizon) / tally.pulls)


def freedman(variance: float, reach: float) -> Index:
    """The mean plus Freedman's radius. On a predictor's residuals, this is the residual-variance index."""
    require("variance", variance)
    require("reach", reach)
    return lambda tally: tally.mean + freedman_radius(tally.pulls, variance, reach, tally.horizon**-2)


def empirical_freedman(reach: float) -> Index:
    """The same with each arm's observed variance. A wider second term covers that estimate's error."""
    require("reach", reach)
    wider = 14 * reach
    return lambda tally: tally.mean + freedman_radius(tally.pulls, tally.variance, wider, tally.horizon**-2)


def max_index(exploration: float = EXPLORATION) -> Index:
    """The search's own selection rule under max backup, with the arms as one node's children."""
    require("exploration", exploration)
    return lambda tally: alpha_uct(tally.best, tally.pulls, tally.rounds, exploration, np.sqrt)
