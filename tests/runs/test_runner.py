import asyncio
import json

import pytest

import alpha
from alpha import Config, InputError, TaskResult
from alpha.rescore.replays import replays_of_run
from alpha.search.events import Expanded
from tests import toy
from tests.runs.models import MODELS, chat


async def test_the_chosen_path_is_scored_once_and_the_run_is_saved(run, out, lines):
    summary = await run("ab")
    [task] = summary.tasks
    assert (task.status, task.score, task.stop, task.steps, task.nodes) == ("scored", 1, "confirmed", 3, 10)
    log = [entry for line in lines for entry in line.log]
    assert (log.count("evaluate"), log.count("reset")) == (1, task.resets)
    assert sum(entry in "ab" for entry in log) == 6 + task.replayed_steps
    assert json.loads((out / "summary.json").read_text()) == summary.model_dump(mode="json")


async def test_with_no_finished_path_the_best_partial_one_is_scored(run):
    [task] = (await run("ab", iterations=2)).tasks
    assert (task.score, task.stop, task.steps) == (1, "budget", 2)


async def test_a_crashed_task_is_an_error_in_the_denominator_and_its_environments_close_at_once(run, lines):
    closed_by_the_next_task = []

    def watch(history, event):
        if history.started.spec.task.id == "ab" and event.event == "rooted":
            closed_by_the_next_task.extend(line.log[-1] for line in lines if line.goal == "a!")

    summary = await run("a!", "ab", watch=watch)
    assert [(task.status, task.score, task.error) for task in summary.tasks] == [
        ("error", None, "OSError: the desktop crashed"),
        ("scored", 1, None),
    ]
    assert summary.success_rate == 0.5
    assert set(closed_by_the_next_task) == {"close"}


async def test_an_interrupted_run_keeps_its_work_and_its_denominator(run, out, lines):
    def watch(history, event):
        if history.started.spec.task.id == "ba" and isinstance(event, Expanded):
            running.cancel()

    running = asyncio.create_task(run("ab", "ba", "aab", watch=watch))
    with pytest.raises(asyncio.CancelledError):
        await running
    saved = json.loads((out / "summary.json").read_text())
    assert [(task["status"], task["nodes"]) for task in saved["tasks"]] == [
        ("scored", 10),
        ("interrupted", 4),
        ("interrupted", 0),
    ]
    assert saved["success_rate"] == pytest.approx(1 / 3)
    assert {line.log[-1] for line in lines} == {"close"}


async def test_an_interruption_is_not_lost_in_a_failure_at_the_same_moment(run, monkeypatch):
    async def fails(*_):
        running.cancel()
        raise OSError

    monkeypatch.setattr(toy.Speller, "propose", fails)
    with pytest.raises(asyncio.CancelledError):
        await (running := asyncio.create_task(run("ab", "ba")))


async def test_a_desktop_that_never_repeats_itself_is_an_error_and_not_a_0(run, monkeypatch):
    async def diverged(self, recorded, upcoming):
        return "diverged"

    monkeypatch.setattr(toy.Line, "compare", diverged)
    [task] = (await run("ab", envs=1)).tasks
    # Two attempts each: for the samples a and b, and to score the path DONE, whose state is the root's.
    assert (task.status, task.score, task.diverged, task.lost) == ("error", None, 6, 2)
    assert "does not repeat itself" in task.error


async def test_each_proposal_that_found_no_desktop_is_reported(run, out, unrepeatable):
    [task] = (await run("abc", envs=1, width=3, iterations=3)).tasks
    [history] = alpha.read_run(out)
    dropped = [each for expansion in history.expansions for each in expansion.dropped]
    assert [each.proposal for each in dropped] == [*map(toy.proposal, "abc")]
    assert "came out differently" in dropped[0].problem
    assert task.dropped == 3


@pytest.mark.parametrize("confirm", [0.9, 1])
async def test_a_finished_path_keeps_its_desktop_from_its_siblings(run, unrepeatable, monkeypatch, confirm):
    judge = toy.Reader.judge

    async def doubtful(*arguments):
        return [alpha.Verdict(score=verdict.score * 0.95) for verdict in await judge(*arguments)]

    monkeypatch.setattr(toy.Reader, "judge", doubtful)
    [task] = (await run("ab", envs=2, confirm=confirm)).tasks
    assert (task.score, task.stop) == (1, "confirmed" if confirm < 1 else "budget")


async def test_when_the_confirmed_path_is_lost_the_search_goes_on(run, unrepeatable):
    [task] = (await run("ab", envs=1, iterations=6)).tasks
    assert (task.score, task.stop, task.lost) == (0, "budget", 2)


async def test_the_journal_rebuilds_the_tree_and_the_figures(run, out):
    live = {}
    summary = await run(
        "abba", "a!", backup="mean", watch=lambda h, _: live.update({h.started.spec.task.id: h})
    )

    def nodes(history):
        return [(n.id, n.path, n.verdict, n.value, n.visits, n.open) for n in history.tree.nodes]

    saved = list(alpha.read_run(out))
    assert list(map(nodes, saved)) == list(map(nodes, live.values()))
    assert tuple(map(TaskResult.of, saved)) == summary.tasks
    screens = {node.observation for history in saved for node in history.tree.nodes}
    assert len(list((out / "screenshots").iterdir())) == len(screens)


async def test_a_policys_own_state_comes_back_from_the_journal(run, out, monkeypatch):
    async def propose(self, call, path, reflection):
        return toy.proposal("DONE", state={"thinking": ["żółw\n", 1.5, None]})

    monkeypatch.setattr(toy.Speller, "propose", propose)
    await run("ab")
    [history] = alpha.read_run(out)
    assert history.chosen.steps[0].proposal.state == {"thinking": ["żółw\n", 1.5, None]}


async def test_a_line_cut_short_by_a_crash_loses_only_itself(run, out):
    await run("ab")
    [journal] = out.glob("journals/*")
    journal.write_bytes(journal.read_bytes()[:-10])
    [history] = alpha.read_run(out)
    assert (history.ended.status, len(history.tree.nodes)) == ("interrupted", 10)


async def test_a_journal_of_a_later_format_is_refused(run, out):
    await run("ab")
    [journal] = out.glob("journals/*")
    journal.write_text(journal.read_text().replace('"format":1', '"format":99'))
    with pytest.raises(InputError, match="it is in format 99"):
        list(alpha.read_run(out))


async def test_a_run_can_be_moved_and_replayed_without_its_task_files(run, out, tmp_path):
    await run("ab")
    (tmp_path / "toys/0.json").unlink()
    [replay] = replays_of_run(out.rename(tmp_path / "moved"), {}).each
    result = await replay.perform()
    assert (result.score, result.replayed_steps, result.diverged) == (1, 2, 0)


async def test_a_folder_that_is_not_a_run_is_left_alone(run, out):
    out.mkdir()
    (out / "summary.json").write_text("mine")
    with pytest.raises(InputError, match="not an empty folder"):
        await run("ab")
    assert [file.read_text() for file in out.iterdir()] == ["mine"]


async def test_an_id_cannot_lead_out_of_the_runs_folder(run, out):
    await run("../../a", iterations=1)
    assert [file.name for file in out.parent.rglob("*.jsonl")] == ["00001-_a.jsonl"]


class TakesNothing(toy.Reader):
    def __init__(self):
        pass


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"judge": "comparitive"}, "Did you mean 'comparative'"),
        ({"judge": "comparative"}, "needs a chat model"),
        ({"judge": "no_such_module:Judge"}, "Cannot load the judge"),
        ({"judge": "tests.toy:Speller"}, "has no method 'judge'"),
        ({"search": "astar"}, "Choose from: best-first, best-of-n, greedy, long, mcts"),
        ({"env": "os:getcwd"}, "should be a class"),
        ({"judge": "tests.runs.test_runner:TakesNothing"}, "should take one Resources"),
        ({"out": "x" * 300}, "Cannot save the run"),
        ({"env": "vm"}, "Unknown environment 'vm'"),
        ({"policy": None, "model": "openai/any"}, "Set OPENAI_API_KEY"),
    ],
)
async def test_bad_input_is_refused_before_any_work(run, out, lines, settings, message):
    with pytest.raises(InputError, match=message):
        await run("ab", **settings)
    assert not out.exists()
    assert lines == []


async def test_tokens_and_cost_are_counted_by_role(run, server):
    server.answer = chat
    summary = await run("aa", **MODELS, judge_model="anthropic/claude-sonnet-4-5")
    [task] = summary.tasks
    assert {
        role: (spend.calls, spend.input_tokens, spend.cost_usd) for role, spend in task.roles.items()
    } == {
        "policy": (6, 6000, pytest.approx(6 * 0.00057)),
        "judge": (2, 2000, pytest.approx(2 * 0.00213)),
        "reflector": (1, 1000, pytest.approx(0.00057)),
    }
    assert task.model_calls == len(server.requests) == 9
    assert summary.cost_usd == pytest.approx(0.00825)


class Accounting(toy.Speller):
    async def propose(self, call, path, reflection):
        call.record(alpha.Called(key=call.key, model="mine/tuned", cost_usd=0.25))
        return await super().propose(call, path, reflection)


@pytest.mark.parametrize(
    ("policy", "model", "cost"),
    [("tests.toy:Speller", "tests.toy:Speller", None), (f"{__name__}:Accounting", "mine/tuned", 0.5)],
)
async def test_a_users_policy_is_reported_by_the_calls_that_it_records_or_else_as_unknown(
    run, policy, model, cost
):
    summary = await run("a", policy=policy, search="greedy", max_steps=2)
    assert (summary.models, summary.cost_usd) == ({"policy": model}, cost)


async def test_one_unknown_price_makes_the_total_unknown(run, server):
    server.answer = chat
    summary = await run("aa", **MODELS, reflector_model="openai/stand-in")
    assert (summary.cost_usd, summary.tasks[0].cost_usd) == (None, None)


@pytest.mark.parametrize(
    ("role", "unusable", "unscored", "score"),
    [("judge", 4, 2, 1), ("reflector", 2, 0, 1)],
)
async def test_the_search_goes_on_after_unusable_replies(run, server, role, unusable, unscored, score):
    server.answer = lambda request: "Sorry?" if request.role == role else chat(request)
    [task] = (await run("a", **MODELS)).tasks
    assert (task.status, task.score, task.unscored) == ("scored", score, unscored)
    assert task.roles[role].unusable_replies == unusable


@pytest.mark.parametrize(("judge", "elements"), [("local", True), ("comparative", False)])
async def test_a_local_part_gets_elements_whatever_the_model(server, monkeypatch, tmp_path, judge, elements):
    asked = set()

    def create(self, spec, *, accessibility):
        asked.add(accessibility)
        return toy.Line()

    monkeypatch.setattr(toy.Backend, "create", create)
    server.says("DONE")
    config = Config(
        env=toy.SETTINGS["env"], model="openai/stand-in", judge=judge, iterations=1, out=tmp_path / "run"
    )
    await alpha.run_async(toy.write_tasks(tmp_path / "toys", "a"), config)
    assert asked == {elements}
