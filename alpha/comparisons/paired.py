"""Paired tests of two variants. The unit is the task, since a task's seeds are not independent."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

LEVEL = 0.05
RESAMPLES = 9_999


def p_value(differences: Sequence[float]) -> float:
    """A two-sided sign-flip test. For scores of 0 and 1 it is McNemar's exact test."""
    unequal = np.array([difference for difference in differences if abs(difference) > 1e-12])
    if len(unequal) < 2:
        return 1.0
    if np.allclose(abs(unequal), abs(unequal[0])):
        return float(stats.binomtest(int((unequal > 0).sum()), len(unequal)).pvalue)
    test = stats.permutation_test(
        (unequal,), np.mean, permutation_type="samples", n_resamples=RESAMPLES, batch=500, rng=0
    )
    return float(test.pvalue)


def interval(differences: Sequence[float]) -> tuple[float, float]:
    """A 95% confidence interval for the mean difference.

    As Agresti and Min (2005) do, it adds half a task for each way that a pair can come out. Otherwise a few
    tasks that all agree would claim a difference of exactly 0.
    """
    if (tasks := len(differences)) < 2:
        return -1.0, 1.0
    values, total = np.array(differences), tasks + 2
    mean = values.sum() / total
    error = np.sqrt(((np.square(values).sum() + 1) / total - mean**2) / total)
    half = stats.t.ppf(1 - LEVEL / 2, tasks - 1) * error
    return max(float(mean - half), -1.0), min(float(mean + half), 1.0)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's method, which controls the family-wise error rate."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in adjusted]
