import json
from pathlib import Path

import pytest

import alpha
from alpha import Config, InputError
from tests import toy
from tests.command import alpha as command
from tests.runs.models import varied

pytestmark = pytest.mark.usefixtures("own_folder")


def rates(curve):
    return {point.budget: (point.success_rate, point.interval) for point in curve.points}


def separate_runs(tasks, setting, budgets, **settings):
    runs = {each: alpha.run(tasks, Config(**settings, **{setting: each})) for each in budgets}
    return {budget: (run.success_rate, run.interval) for budget, run in runs.items()}


@pytest.mark.parametrize(
    "settings",
    [{}, {"preset": "adaptive"}, {"search": "best-first", "votes": 2}, {"search": "greedy"}],
    ids=str,
)
@pytest.mark.slow
def test_one_run_of_40_iterations_gives_what_runs_of_10_20_and_40_do(settings):
    run = alpha.run("sim:16", Config(**settings, iterations=40, out="run"))
    expected = separate_runs("sim:16", "iterations", (6, 10, 20), **settings) | {
        40: (run.success_rate, run.interval)
    }
    curve = alpha.curve("run", budgets=[*expected])
    assert (rates(curve), curve.exact) == (expected, True)
    assert len({*expected.values()}) > 1
    audited = [len(history.audit) for history in alpha.read_run("run")]
    assert 0 < max(audited) <= 3


@pytest.mark.slow
def test_by_dollars_it_agrees_with_real_runs(server):
    server.answer = varied
    paid = {"env": "tests.toy:Backend", "model": "openai/gpt-5.4-mini", "width": 2, "dedup": False}
    tasks = toy.write_tasks(Path("toys"), "a", "aa", "ab", "b", "aaa")
    most = max(task.cost_usd for task in alpha.run(tasks, Config(**paid, iterations=4, out="run")).tasks)
    budgets = [round(most * share, 6) for share in (0.1, 0.3, 0.6)]
    expected = separate_runs(tasks, "max_dollars", budgets, **paid)
    assert rates(alpha.curve("run", "dollars", budgets)) == expected


class Paid(toy.Speller):
    uses_model = True

    async def propose(self, call, path, reflection):
        call.claim()
        call.record(alpha.Called(key=call.key, model="m", cost_usd=0.01))
        return toy.proposal("a")


def test_by_dollars_a_single_rollout_stops_before_a_step_that_it_cannot_afford():
    settings = {"env": "tests.toy:Backend", "policy": Paid, "search": "greedy", "max_steps": 6}
    tasks = toy.write_tasks(Path("toys"), "aaa")
    alpha.run(tasks, Config(**settings, out="run"))
    expected = separate_runs(tasks, "max_dollars", (0.025, 0.035, 0.045), **settings)
    assert [rate for rate, _ in expected.values()] == [0, 1, 0]
    assert rates(alpha.curve("run", "dollars", [*expected])) == expected


def test_by_calls_the_preset_long_is_not_called_exact():
    alpha.run("sim:1", Config(preset="long", out="run"))
    assert next(alpha.read_run("run")).started.config.search == "long"
    assert not alpha.curve("run", "calls").exact


def test_a_curve_s_scores_are_not_taken_for_an_audit():
    run = alpha.run(toy.write_tasks(Path("toys"), "ab"), Config(**toy.SETTINGS, out="run"))
    alpha.curve("run")
    assert next(alpha.read_run(run.out)).audit
    assert json.loads(command("export", "run", "--json").stdout)["trajectory_precision"]["checked"] == 0


@pytest.mark.slow
def test_the_command_plots_and_says_where_it_cannot_agree():
    alpha.run("sim:5-6", Config(iterations=12, out="_run"))
    alpha.run("sim:2", Config(search="best-of-n", out="rollouts"))
    printed = json.loads(command("curve", "_run", "--json").stdout)
    assert [point["budget"] for point in printed["points"]] == [*range(1, 13)]
    assert Path("_run/curve-iterations/curve.png").read_bytes().startswith(b"\x89PNG")
    assert alpha.judge("_run").ranked_sets == 0
    by_calls = alpha.curve("_run", "calls", [30, 999])
    assert ([*rates(by_calls)], by_calls.exact) == ([30], False)
    assert ["stops at" in by_calls.notes[0], "narrower expansion" in by_calls.notes[1]] == [True, True]
    assert "best-of-n does what this run never did" in command("curve", "rollouts", status=2).stderr
    assert {point.run for point in alpha.curve(["_run", "rollouts"]).points} == {"_run"}
    for bad in ({"by": "tokens"}, {"budgets": [0]}, {"budgets": [1.5]}, {"budgets": [13]}, {"by": "dollars"}):
        with pytest.raises(InputError):
            alpha.curve("_run", **bad)
