"""Regret bounds, and bandit simulations that check them."""

from theory.bandit import Bandit
from theory.bounds import empirical_bound, freedman_radius, hoeffding_bound, max_index_bound, regret_bound
from theory.checks import Report
from theory.files import save
from theory.indices import empirical_freedman, freedman, hoeffding, max_index, ucb1
from theory.own import examine
from theory.rewards import bernoulli, coins
from theory.simulation import Tally, simulate

__all__ = [
    "Bandit",
    "Report",
    "Tally",
    "bernoulli",
    "coins",
    "empirical_bound",
    "empirical_freedman",
    "examine",
    "freedman",
    "freedman_radius",
    "hoeffding",
    "hoeffding_bound",
    "max_index",
    "max_index_bound",
    "regret_bound",
    "save",
    "simulate",
    "ucb1",
]
