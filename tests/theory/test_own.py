import pytest

from alpha import InputError
from theory import Bandit, coins, examine, freedman, hoeffding, simulate
from theory.experiments import Study

BANDIT = Bandit(gaps=(0.3, 0.3), horizon=600, runs=20)
REWARDS = coins(0.1, shared=0.25)
SPREAD = {"variance": 0.01, "reach": 0.1}


def perfect(shared):
    return shared


def verdicts(report):
    return {check.name: check.holds for check in report.checks}


def ratios(points):
    return {point.x: point.measured for point in points if point.panel == "ratio by T"}


def test_each_horizon_has_its_own_runs_of_the_index_and_of_hoeffdings():
    found = ratios(Study(BANDIT, variance=0.01).ratio_by_horizon())
    assert list(found) == [6, 15, 60, 150, 600]
    short = BANDIT.model_copy(update={"horizon": 150})
    residual, standard = (
        simulate(short, REWARDS, freedman(**SPREAD), perfect),
        simulate(short, REWARDS, hoeffding),
    )
    assert found[150].value == pytest.approx(residual.final.value / standard.final.value)
    assert found[600].low < found[600].value < found[600].high < found[60].low


def test_your_own_rewards_and_predictor_get_verdicts_and_the_ratio_by_horizon():
    report = examine(BANDIT, REWARDS, predictor=perfect, **SPREAD)
    assert verdicts(report) == {
        "Freedman's index": True,
        "slope in ln T": True,
        "ratio to standard UCT below 1": True,
    }
    assert list(ratios(report.points)) == [6, 15, 60, 150, 600]


def test_an_index_that_pulls_the_arms_in_turn_breaks_every_claim():
    report = examine(BANDIT, REWARDS, lambda tally: -tally.pulls, perfect, **SPREAD)
    assert [*verdicts(report).values()] == [False] * 3
    assert not report.passed


def test_an_index_whose_regret_does_not_grow_passes():
    assert examine(BANDIT, coins(0.1), lambda tally: tally.mean, **SPREAD).passed


def test_standard_uct_does_not_beat_itself():
    assert verdicts(examine(BANDIT, REWARDS, hoeffding, **SPREAD))["ratio to standard UCT below 1"] is False


def test_rewards_with_other_gaps_get_no_report():
    with pytest.raises(InputError, match="do not differ by the stated gaps"):
        examine(BANDIT, lambda rng, means, runs: REWARDS(rng, means / 2, runs), **SPREAD)
