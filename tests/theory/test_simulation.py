import itertools
import math
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import theory
from alpha import Config, InputError
from alpha.strategies.alpha_uct import alpha_uct
from theory import Bandit, bernoulli, coins, freedman, hoeffding, max_index, simulate, ucb1

SMALL = Bandit(gaps=(0.1, 0.3), horizon=300, runs=10)


def one_run_at_a_time(bandit, rewards, priority):
    """The textbook's loop, on the same draws."""
    draws = rewards(np.random.default_rng(bandit.seed), bandit.means, bandit.runs)
    rounds = [scores for scores, _ in itertools.islice(draws, bandit.horizon)]
    for run in range(bandit.runs):
        seen = [[] for _ in range(bandit.arms)]
        for t, scores in enumerate(rounds):
            arm = t if t < bandit.arms else max(range(bandit.arms), key=lambda a: priority(seen[a], t))
            seen[arm].append(scores[run, arm])
        yield sum(gap * len(each) for gap, each in zip(bandit.gaps, seen, strict=False))


def uniform(rng, means, runs):
    while True:
        yield means + rng.uniform(-0.3, 0.3, (runs, len(means))), None


def mean(seen):
    return sum(seen) / len(seen)


LEVEL = 2 * math.log(SMALL.horizon)


@pytest.mark.parametrize(
    ("index", "priority"),
    [
        (ucb1, lambda seen, t: mean(seen) + math.sqrt(2 * math.log(t) / len(seen))),
        (hoeffding, lambda seen, t: mean(seen) + math.sqrt(LEVEL / 2 / len(seen))),
        (
            freedman(0.02, 0.3),
            lambda seen, t: mean(seen) + math.sqrt(0.04 * LEVEL / len(seen)) + 0.1 * LEVEL / len(seen),
        ),
        (
            theory.empirical_freedman(0.3),
            lambda seen, t: (
                mean(seen) + np.std(seen) * math.sqrt(2 * LEVEL / len(seen)) + 1.4 * LEVEL / len(seen)
            ),
        ),
        (max_index(0.2), lambda seen, t: max(seen) + 0.2 * math.sqrt(math.log(t) / len(seen))),
    ],
)
def test_all_runs_at_once_match_one_at_a_time(index, priority):
    regrets = simulate(SMALL, uniform, index).by_round[-1]
    assert regrets.tolist() == pytest.approx(list(one_run_at_a_time(SMALL, uniform, priority)))


def test_the_max_index_is_the_rule_that_the_search_ships():
    def priority(seen, t):
        return alpha_uct(max(seen), len(seen), t, Config().exploration)

    regrets = simulate(SMALL, uniform, max_index()).by_round[-1]
    assert regrets.tolist() == pytest.approx(list(one_run_at_a_time(SMALL, uniform, priority)))


def test_a_seed_fixes_the_figures():
    first, again, other = (
        simulate(SMALL.model_copy(update={"seed": seed}), bernoulli, ucb1).by_round for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_perfect_predictor_takes_the_shared_part_away():
    index = freedman(0.05**2, 0.05)
    predicted = simulate(SMALL, coins(0.05, shared=0.25), index, lambda shared: shared)
    assert predicted.final.value == pytest.approx(simulate(SMALL, coins(0.05), index).final.value, abs=0.1)
    assert simulate(SMALL, coins(0.05, shared=0.25), index).final.value > 2 * predicted.final.value


def test_what_is_kept_does_not_grow_with_the_horizon():
    short, long = (simulate(Bandit(horizon=horizon, runs=10), bernoulli, ucb1) for horizon in (1000, 5000))
    assert short.by_round.shape == long.by_round.shape
    assert long.rounds[-1] == 5000


@pytest.mark.parametrize(
    ("message", "rewards", "index"),
    [
        ("rewards ended after 0 of 300", lambda *_: iter(()), ucb1),
        ("must have the shape", lambda _, means, __: itertools.repeat((means, None)), ucb1),
        ("index must have the shape", bernoulli, lambda tally: tally.mean[0]),
        ("index is not finite in round 4", bernoulli, lambda tally: tally.mean * np.nan),
    ],
)
def test_a_faulty_part_of_your_own_is_named(message, rewards, index):
    with pytest.raises(InputError, match=message):
        simulate(SMALL, rewards, index)


def test_the_documented_example_runs_and_keeps_its_bound(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs/regret.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (tmp_path / "example.py").write_text(code, encoding="utf-8")
    names = runpy.run_path(str(tmp_path / "example.py"), run_name="__main__")
    assert 0 < names["regret"].final.high < names["bound"]
    assert names["report"].passed
    assert Path("runs/my-bandit/ratio.png").exists()
