"""The stated power, against the real test on tasks that differ in difficulty."""

import numpy as np
import pytest

from alpha.comparisons import paired
from alpha.comparisons.power import ASSUMED, Power, Spread, power

TRIALS = 600


def differences(random, delta, tasks, seeds):
    """Half the tasks are out of reach or trivial. The better variant gains on some more than others."""
    base = np.where(random.random(tasks) < 0.5, random.integers(0, 2, tasks), random.beta(2, 2, tasks))
    room = 1 - base
    gain = room * np.minimum(delta / 0.5 * random.choice([0.5, 1.5], tasks), 1)
    a, b = (random.random((tasks, seeds)) < chance[:, None] for chance in (base + gain, base))
    return a.astype(float) - b


@pytest.mark.parametrize(
    ("tasks", "seeds", "tests"),
    [
        (40, 1, 1),
        (369, 1, 1),
        (150, 1, 4),
        pytest.param(60, 3, 1, marks=pytest.mark.slow),
        pytest.param(25, 5, 1, marks=pytest.mark.exhaustive),
        pytest.param(369, 2, 3, marks=pytest.mark.exhaustive),
    ],
)
def test_the_detectable_difference_is_detected_four_times_in_five(tasks, seeds, tests, monkeypatch):
    monkeypatch.setattr(paired, "RESAMPLES", 999)
    random, delta = np.random.default_rng(0), 0.1
    # The pilot is large, and has the difference that it then says can be detected.
    for _ in range(4):
        spread = Spread.of(differences(random, delta, 5_000, seeds).tolist())
        delta = Power.of(spread, tasks, seeds, tests).detectable
    means = (differences(random, delta, tasks, seeds).mean(axis=1) for _ in range(TRIALS))
    detected = np.mean([each.mean() > 0 and paired.p_value(each) < paired.LEVEL / tests for each in means])
    print(tasks, seeds, tests, delta, detected)
    assert detected == pytest.approx(0.8, abs=0.05)


def test_five_points_take_the_tasks_or_seeds_that_are_stated():
    stated = Power.of(ASSUMED, 369, 1, 1)
    random = np.random.default_rng(0)
    # With the assumed variance, these are the chances of -1, 0 and 1.
    draws = random.choice([-1, 0, 1], (TRIALS, stated.tasks_for_5_points), p=[0.07625, 0.7975, 0.12625])
    assert np.mean([paired.p_value(each) < paired.LEVEL for each in draws]) == pytest.approx(0.8, abs=0.05)
    seeds = stated.seeds_for_5_points
    assert (
        power(0.05, ASSUMED.at(seeds - 1), 369, seeds - 1) < 0.8 <= power(0.05, ASSUMED.at(seeds), 369, seeds)
    )


def test_five_tasks_detect_nothing_and_tasks_that_all_agree_promise_little():
    assert [Power.of(ASSUMED, 5, seeds, 1).detectable for seeds in (1, 9)] == [None, None]
    assert Power.of(Spread.of([[0]] * 10), 10, 1, 1).detectable > 0.5
