"""The budgets that a saved run can answer for."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from matplotlib.ticker import MaxNLocator

from alpha.errors import InputError
from alpha.rescore.submissions import Measure, Spending
from alpha.search.settings import BUDGETS
from alpha.store.history import History
from alpha.store.summary import task_cost

# Up to this many iterations, each is a point. Otherwise there are about this many round budgets.
MAX_POINTS, ROUND_POINTS = 50, 20
SETTINGS = {"iterations": "iterations", "calls": "max_calls", "dollars": "max_dollars"}


class Reach(NamedTuple):
    limit: float
    """Beyond this, some task would have gone on where the run stopped it."""
    usual: list[float]
    """The budgets to show unless the user names some."""


def reach(histories: Iterable[History], by: Measure) -> Reach:
    limit, most = math.inf, 0.0
    for history in histories:
        if by == "dollars" and task_cost(history) is None:
            raise InputError("The run's cost is unknown, so it has no curve by dollars. Use --by calls.")
        config = history.started.config
        spent, given = Spending(history, by).amounts[-1], getattr(config, SETTINGS[by]) or 0
        most = max(most, spent, given)
        if history.stop == "budget":
            # A limit on calls may leave a few unspent.
            only_budget = not any(getattr(config, name) for name in BUDGETS if name != SETTINGS[by])
            limit = min(limit, max(spent, given) if only_budget else spent)
    last = min(limit, most)
    if by == "iterations" and last <= MAX_POINTS:
        return Reach(limit, [*range(1, int(last) + 1)])
    ticks = MaxNLocator(ROUND_POINTS, steps=[1, 2, 5, 10], integer=by != "dollars").tick_values(0, last)
    return Reach(
        limit, [*(round(float(tick), 10) for tick in ticks if 0 < tick < last), *filter(None, [last])]
    )
