"""A proportion and its confidence interval, for clustered observations."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Self

from alpha.record import Record
from alpha.store.statistics import Z, wilson


class Share(Record):
    """The mean of values from 0 to 1 that are correlated within groups, such as tasks."""

    value: float
    interval: tuple[float, float]
    count: int

    @classmethod
    def of(cls, values: Iterable[tuple[Hashable, float]]) -> Self | None:
        """The mean of (group, value) pairs, or None if there are none.

        The interval uses the effective sample size of Korn and Graubard (1998).
        """
        by_group = defaultdict(list)
        for group, value in values:
            by_group[group].append(value)
        if not (groups := [*by_group.values()]):
            return None
        count, freedom = sum(map(len, groups)), len(groups) - 1
        mean = sum(map(sum, groups)) / count
        variance = sum((sum(each) - mean * len(each)) ** 2 for each in groups) / count**2
        # The effective size is smallest if each group's values are all the same.
        effective_size = count**2 / sum(len(each) ** 2 for each in groups)
        if variance > 1e-12:
            # SciPy takes a second to import, and most exports have no audit to need it for.
            from scipy import stats

            correction = freedom / len(groups) * (Z / stats.t.ppf(0.975, freedom)) ** 2
            effective_size = max(effective_size, min(correction * mean * (1 - mean) / variance, count))
        return cls(value=mean, interval=wilson(mean, effective_size), count=count)
