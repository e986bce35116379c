"""`long`, mostly on a line of text. A mistake is an x, and cannot be undone."""

import json
import re
from pathlib import Path

import pytest

import alpha
from alpha import Config, InputError, Verdict
from alpha.comparisons.budgets import equal_budget
from alpha.runs.forecast import Forecast
from alpha.runs.plan import planned
from tests import toy

pytestmark = pytest.mark.usefixtures("own_folder")


def policy(mistakes=(), word="x", length=40, **fields):
    """After each of these numbers of steps, its first try is `word`."""

    class Policy:
        uses_model = False

        def __init__(self, resources):
            pass

        async def propose(self, call, path, reflection):
            call.record(alpha.Called(key=call.key, model="toy", cost_usd=0))
            if len(path.steps) in mistakes and not call.siblings:
                return toy.proposal(word, **fields)
            return toy.proposal("a" if len(toy.shown(path.observation)) < length else "DONE")

    return Policy


class Judge:
    uses_model = False

    def __init__(self, resources):
        pass

    def score(self, call, path):
        text = toy.shown(path.observation)
        if path.ending:
            return float(text == call.task.instruction)
        return 0.1 if "x" in text else 0.9

    async def judge(self, call, path, chunks):
        call.record(alpha.Called(key=call.key, model="toy", cost_usd=0))
        return [Verdict(score=self.score(call, path.then(chunk))) for chunk in chunks]


def judge(score):
    return type("Judge", (Judge,), {"score": score})


def run(length=40, **settings):
    usual = {"env": toy.Backend, "policy": policy(length=length), "judge": Judge, "preset": "long"}
    tasks = toy.write_tasks(Path("toys"), "a" * length, id="line")
    [result] = alpha.run(tasks, Config(**usual | settings, out="run")).tasks
    return result, next(alpha.read_run("run"))


def reviewed(history):
    """The depths at which each review begins and ends."""
    nodes, reviews = history.tree.nodes, (event for event in history.events if event.event == "reviewed")
    return [(nodes[each.nodes[0]].depth, nodes[each.nodes[-1]].depth) for each in reviews]


def forks(history):
    return [node.depth for node in history.tree.nodes if node.expansions > 1]


def test_a_sound_path_costs_one_call_a_step_and_one_a_stretch():
    result, history = run()
    assert (result.score, result.stop, result.resets, result.model_calls) == (1, "confirmed", 1, 41 + 4 + 1)
    assert reviewed(history) == [(0, 10), (8, 20), (18, 30), (28, 40)]
    assert (result.unscored, history.restores) == (0, [])


@pytest.mark.parametrize("mistakes", [[0], [9], [10], [13, 14], [3, 21, 39]], ids=str)
def test_it_goes_back_to_just_before_each_mistake(mistakes):
    result, history = run(policy=policy(mistakes))
    assert (result.score, forks(history)) == (1, mistakes)


def test_a_confirmed_done_does_not_save_a_mistake_in_the_last_steps():
    trusting = judge(lambda self, call, path: 1 if path.ending else Judge.score(self, call, path))
    result, history = run(15, policy=policy([12], length=15), judge=trusting)
    assert (result.score, result.stop, forks(history)) == (1, "confirmed", [12])


@pytest.mark.parametrize("word", ["DONE", "FAIL"])
def test_an_early_ending_is_judged_and_not_accepted(word):
    result, history = run(policy=policy([15], word))
    assert (result.score, forks(history)) == (1, [15])


@pytest.mark.parametrize("signal", [{"word": "."}, {"doubt": True}], ids=["no change", "doubt"])
def test_a_signal_brings_the_review_forward(signal):
    assert reviewed(run(policy=policy([12], **signal))[1])[1] == (8, 13)


def test_signals_that_are_usual_in_a_task_cost_few_reviews():
    result, _ = run(100, policy=policy(range(1, 300, 3), ".", 100))
    assert result.score == 1
    assert result.model_calls <= 1.2 * result.steps


def test_a_mistake_that_was_repaired_is_left_alone():
    dips = judge(lambda self, call, path: 1 if path.ending else 0.3 if len(path.steps) in (14, 15) else 0.9)
    assert forks(run(judge=dips)[1]) == []


def test_the_policy_can_outvote_a_false_alarm():
    def score(self, call, path):
        return 1 if path.ending else 0.1 if call.key.round == 1 and len(path.steps) > 15 else 0.9

    result, history = run(judge=judge(score))
    assert (result.score, result.nodes, 15 in forks(history)) == (1, 42, True)
    assert result.model_calls < 100


def test_a_mistake_that_shows_only_much_later_is_traced_back():
    def score(self, call, path):
        blind = not path.ending and call.key.round < 3
        return 0.9 if blind else Judge.score(self, call, path)

    result, history = run(policy=policy([4]), judge=judge(score))
    assert (result.score, forks(history)) == (1, [4])


@pytest.mark.parametrize("dedup", [True, False])
def test_a_mistake_that_the_judge_sees_three_steps_late_is_found(dedup):
    def score(self, call, path):
        return Judge.score(self, call, path if path.ending else path.until(max(len(path.steps) - 3, 0)))

    result, history = run(policy=policy([12]), judge=judge(score), dedup=dedup)
    assert (result.score, forks(history)[0]) == (1, 12)


def test_a_preset_that_would_have_no_effect_is_refused():
    config = Config(search="long", preset="adaptive")
    with pytest.raises(InputError, match="is one of mcts"):
        config.build("search")


def test_chunks_are_refused():
    with pytest.raises(InputError, match="chunk has to be 1"):
        run(chunk=2)


@pytest.mark.parametrize(
    ("given", "limits"),
    [({}, (500, 1000)), ({"max_calls": 9}, (500, 9)), ({"max_steps": 30}, (30, 140))],
    ids=str,
)
def test_in_a_comparison_every_variant_has_the_same_limits(given, limits):
    configs = [Config(search=search, **given) for search in ("greedy", "long")]
    equal = [Config(**config.given | equal_budget(configs)) for config in configs]
    assert {(config.max_steps, config.max_calls) for config in equal} == {limits}


def test_a_done_that_the_judge_cannot_check_is_submitted_after_a_few_more_samples():
    result, _ = run(judge=judge(lambda self, call, path: 0.6 if path.ending else 0.9))
    assert (result.score, result.stop) == (1, "finished")
    assert result.model_calls <= 55


def test_a_fail_that_the_judge_rejects_is_never_submitted():
    class GivesUp(policy()):
        async def propose(self, call, path, reflection):
            return toy.proposal("FAIL" if path.steps else "a")

    result, history = run(policy=GivesUp)
    assert (history.chosen.depth, result.stop) == (1, "exhausted")


def test_a_judge_with_no_verdicts_leaves_a_single_rollout():
    result, _ = run(judge=judge(lambda *_: None))
    assert (result.score, result.stop, result.nodes) == (1, "finished", 42)


def test_if_the_earlier_state_cannot_be_restored_it_goes_on_from_where_it_was():
    class Backend(toy.Backend):
        def create(self, spec, *, accessibility):
            async def compare(recorded, upcoming=()):
                return "diverged"

            (line := super().create(spec, accessibility=accessibility)).compare = compare
            return line

    _, history = run(env=Backend, policy=policy([15]), max_steps=30)
    assert (history.ended.status, history.chosen.depth) == ("scored", 30)


@pytest.mark.parametrize("calls", [1, 10, 11, 12, 23, 24])
def test_it_keeps_to_a_budget_and_submits_the_end_of_its_path(calls):
    result, history = run(policy=policy([13]), max_calls=calls)
    assert (result.stop, result.model_calls, history.chosen) == ("budget", calls, history.tree.nodes[-1])


@pytest.mark.slow
def test_a_run_that_is_cut_off_anywhere_resumes_to_the_same_tree():
    def outcome():
        config = Config(preset="long", sim_min_depth=25, sim_max_depth=25, sim_hard_steps=0.15, out="run")
        [result] = alpha.run("sim-long:2-2", config).tasks
        [history] = alpha.read_run("run")
        return [(n.parent.id, n.review, n.samples) for n in history.tree.nodes[1:]], result.model_calls

    whole = outcome()
    [file] = Path("run/journals").iterdir()
    lines = file.read_text().splitlines(keepends=True)
    assert any(json.loads(line).get("duplicates") for line in lines)
    for end in range(3, len(lines) - 1, 11):
        file.write_text("".join(lines[:end]))
        assert outcome() == whole


@pytest.mark.slow
def test_it_solves_most_simulated_tasks_on_which_greedy_fails():
    found = alpha.compare("sim-long:12", {"search": ["long", "greedy"]}, Config(max_calls=500, max_steps=500))
    long, greedy = (variant.success_rate for variant in found.variants)
    assert long >= 0.65 > 0.3 > greedy


def test_the_preset_is_the_strategy_whichever_way_it_is_named():
    configs = Config(preset="long"), Config(search="mcts", preset="long"), Config(search="long")
    assert {(c.part("search").name, c.preset, c.max_steps, c.max_calls) for c in configs} == {
        ("long", "long", 500, 1000)
    }
    assert Config(preset="long", max_steps="2000").max_calls == 4000
    with pytest.raises(InputError, match="it belongs to the strategy long"):
        alpha.run("sim:1", Config(stretch=5))


@pytest.mark.parametrize(
    ("settings", "steps"),
    [
        ({}, 20),
        ({"chunk": 2}, 40),
        ({"max_calls": 70}, 10),
        ({"preset": "long", "max_calls": 120}, 110),
        ({"search": "greedy", "max_total_steps": 30}, 30),
        ({"preset": "long"}, None),
        ({"search": "greedy"}, None),
        ({"max_steps": 20}, None),
    ],
    ids=str,
)
async def test_a_budget_that_cannot_reach_max_steps_is_warned_of(settings, steps, caplog):
    async with planned("sim:1", Config(**settings)) as plan:
        warnings = Forecast.of(plan).warnings
    assert re.findall(r"beyond step (\d+)", " ".join(warnings)) == [str(steps)] * bool(steps)
    assert caplog.messages == [*warnings]


@pytest.mark.parametrize("name", ["comparative", "checking"])
def test_with_a_model_the_review_shows_each_screen_and_the_policy_hears_what_went_wrong(server, name):
    def answer(request):
        numbers = [*map(int, re.findall(r"# State after step (\d+)", request.text))]
        bad = [number for number in numbers if "'x'" in request.text and number >= 3]
        marks = [{"after_step": n, "score": 0.9, "evidence": ""} for n in numbers if n not in bad]
        marks += [{"after_step": n, "score": 0.1, "evidence": "It holds an x."} for n in bad]
        if request.role == "judge":
            if "# First screen" in request.text:
                return {"conditions": ["It is spelled."]}
            if "# Conditions" in request.text:
                return {"findings": [{"condition": 1, "status": "met", "evidence": ""}]}
            return {"grades": [{"candidate": "A", "score": 0.95}]}
        if request.role != "policy":
            return {"states": marks} if numbers else {"advice": "Avoid the x."}
        left = int(re.search(r"included: (\d+)", request.text)[1])
        letter = "x" if left == 498 and "Avoid the x." not in request.text else "a"
        return f"pyautogui.write({letter!r})" if left > 488 else "DONE"

    server.answer = answer
    result, history = run(12, policy=None, judge=name, model="openai/stand-in")
    assert (result.score, result.stop, forks(history)) == (1, "confirmed", [2])
    assert bool(history.chosen.verdict.conditions) == (name == "checking")
    assert len(server.asked("review")[0].images) == 11
    [reflection] = server.asked("reflector")
    assert re.search(r"3\. .*'x'.*\n +Score 0.10. The judge said: \"It holds an x.\"", reflection.text)
    assert "Feasibility" not in reflection.text
