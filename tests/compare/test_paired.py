import asyncio
from itertools import combinations

import numpy as np
import pytest

from alpha import Config
from alpha.comparisons import paired
from alpha.comparisons.comparison import Comparison, VariantRuns
from alpha.runs.plan import planned
from alpha.runs.runner import run_unsaved


def test_wins_and_losses_get_mcnemars_exact_test():
    # Twice the chance of at most one tail in ten throws.
    assert paired.p_value([1] * 9 + [-1] + [0] * 50) == pytest.approx(2 * 11 / 1024)


def test_fractional_scores_get_the_exact_test_of_their_signs():
    assert paired.p_value([0.1, 0.2, 0.3, 0.4, 0.5, 0]) == pytest.approx(2 / 32)


def test_a_few_tasks_that_agree_do_not_prove_equality():
    low, high = paired.interval([0] * 5)
    assert paired.p_value([0] * 5) == 1
    assert low < -0.3 < 0.3 < high


def test_holm():
    assert paired.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_the_interval_covers_the_true_difference_95_times_in_100():
    random = np.random.default_rng(0)
    samples = random.choice([1, 0, -1], p=[0.2, 0.7, 0.1], size=(1000, 60))
    assert 0.93 < np.mean([low <= 0.1 <= high for low, high in map(paired.interval, samples)]) < 0.98


async def simulate(tasks, **settings):
    async with planned(tasks, Config(**settings)) as plan:
        return await run_unsaved(plan)


@pytest.mark.exhaustive
def test_a_variant_is_called_different_from_itself_about_5_times_in_100():
    """Real searches of the same tasks, two seeds against two others."""
    settings = {
        "search": "greedy",
        "sim_min_depth": 2,
        "sim_max_depth": 3,
        "sim_irreversible": 0.9,
        "max_steps": 5,
    }
    runs = [asyncio.run(simulate("sim:150", seed=seed, **settings)) for seed in range(60)]
    compared = [VariantRuns(str(n), {}, runs[n : n + 2]) for n in range(0, 60, 2)]
    found = [Comparison.of(pair).differences[0].different for pair in combinations(compared, 2)]
    assert 0.02 < np.mean(found) < 0.08


def test_seeds_do_not_count_as_further_tasks():
    a, b = (
        asyncio.run(simulate("sim:12", backup=backup, width=width))
        for backup, width in [("max", 5), ("mean", 1)]
    )
    once, often = (
        Comparison.of([VariantRuns("a", {}, [a] * n), VariantRuns("b", {}, [b] * n)]) for n in (1, 10)
    )
    # Only the power differs, since ten equal seeds show that further seeds would not help.
    [first], [second] = once.differences, often.differences
    assert first.model_dump(exclude={"power"}) == second.model_dump(exclude={"power"})
    assert 0 < once.differences[0].delta < 1
