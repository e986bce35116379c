import asyncio
import json
import re
import shutil
from functools import partial
from pathlib import Path

import pytest

import alpha
from alpha import Config, InputError
from alpha.rescore.audit import Audit
from alpha.rescore.replays import replays_of_run
from alpha.search.events import Expanded
from alpha.store.runs import read_summary
from tests import toy
from tests.runs.models import MODELS, findings, varied
from tests.stand_in import Said, Use


def cuts(out, every=1):
    """Leaves the journal as a crash would have in the middle of each line in turn."""
    [journal] = out.glob("journals/*")
    lines = journal.read_bytes().splitlines(keepends=True)
    for kept in range(1, len(lines), every):
        journal.write_bytes(b"".join(lines[:kept]) + lines[kept][: len(lines[kept]) // 2])
        yield [json.loads(line) for line in lines[:kept]]


async def interrupted(run, *words, after=1, **settings):
    def watch(history, event):
        if isinstance(event, Expanded) and history.tree.iterations == after:
            running.cancel()

    with pytest.raises(asyncio.CancelledError):
        await (running := asyncio.create_task(run(*words, watch=watch, **settings)))


@pytest.mark.parametrize(
    "settings",
    [
        {"iterations": 6},
        {"preset": "adaptive", "max_calls": 30, "chunk": 2},
        {"search": "best-first", "votes": 1, "max_calls": 70, "width": 3},
        {"search": "best-of-n", "width": 2, "max_steps": 5},
        {"search": "best-of-n", "max_calls": 24, "max_steps": 5},
        {"search": "greedy"},
    ],
    ids=lambda settings: "-".join(map(str, settings.values())),
)
@pytest.mark.slow
async def test_every_strategy_goes_on_from_any_line_to_the_same_end(out, settings):
    config = Config(out=out, **settings)
    await alpha.run_async("sim:3-3", config)
    unbroken = findings(out)
    for _ in cuts(out):
        await alpha.run_async("sim:3-3", config)
        assert findings(out) == unbroken


async def test_no_reply_in_the_journal_is_asked_for_again(run, out, server):
    server.answer = varied
    settings = MODELS | {"iterations": 3, "chunk": 2, "width": 2, "tell_siblings": True, "dedup": False}
    await run("ab", **settings)
    unbroken, calls = findings(out), len(server.requests)
    assert any(call.attempt for call in next(alpha.read_run(out)).calls)
    for kept in cuts(out, every=2):
        server.requests.clear()
        await run("ab", **settings)
        assert len(server.requests) == calls - sum(line["event"] == "called" for line in kept)
        assert findings(out) == unbroken


async def test_a_computer_tools_calls_come_back_from_the_journal(run, out, server):
    server.says(Said("Look.", (Use("screenshot", {}),)), Said("Type.", (Use("type", {"text": "a"}),)))
    settings = {"policy": "computer", "model": "anthropic/stand-in", "search": "greedy", "max_steps": 1}
    await run("a", **settings)
    unbroken = findings(out)
    next(kept for kept in cuts(out) if sum(line["event"] == "called" for line in kept) == 2)
    [task] = (await run("a", **settings)).tasks
    assert (findings(out), task.score, len(server.requests)) == (unbroken, 1, 2)


async def test_a_path_that_was_lost_stays_lost(run, out, unrepeatable):
    await run("ab", envs=1, iterations=6)
    unbroken = findings(out)
    for _ in (kept for kept in cuts(out) if any(line["event"] == "chosen" for line in kept)):
        [task] = (await run("ab", envs=1, iterations=6)).tasks
        assert (findings(out), task.lost) == (unbroken, 2)


async def test_a_finished_run_is_only_summed_up_again(run, out, lines):
    first = await run("ab", "a!")
    journals, _ = [file.read_bytes() for file in sorted(out.glob("journals/*"))], lines.clear()
    assert await run("ab", "a!") == first == read_summary(out)
    assert (lines, [file.read_bytes() for file in sorted(out.glob("journals/*"))]) == ([], journals)


async def test_errors_are_taken_up_where_they_happened_when_asked(run, monkeypatch):
    async def down(self, ending):
        raise OSError("no route")

    with monkeypatch.context() as patch:
        patch.setattr(toy.Line, "evaluate", down)
        [failed] = (await run("ab")).tasks
    monkeypatch.setattr(toy.Speller, "propose", None)
    [task] = (await run("ab", retry_errors=True)).tasks
    assert (failed.status, task.score, task.error, task.nodes, task.resumes) == (
        "error",
        1,
        None,
        failed.nodes,
        1,
    )


async def test_a_tree_whose_first_state_never_comes_back_is_given_up_and_still_counted(
    run, out, server, monkeypatch
):
    server.answer = varied
    await interrupted(run, "ab", **MODELS)
    paid, reset = len(server.requests), toy.Line.reset
    (out / "audit").mkdir()
    (out / "audit/00001-ab.jsonl").write_text('{"node": 1, "score": 1}\n')

    async def tomorrow(self):
        await reset(self)
        self.text = "a"

    monkeypatch.setattr(toy.Line, "reset", tomorrow)
    [task] = (await run("ab", **MODELS)).tasks
    [history] = alpha.read_run(out)
    assert (task.status, task.restarts, task.iterations, history.audit) == ("scored", 1, 2, {})
    assert (toy.shown(history.tree.root.observation), task.model_calls) == ("a", len(server.requests))
    assert len(history.calls) == task.model_calls - paid


@pytest.mark.parametrize(("budget", "expansions"), [(1, 3), (5, 5)])
async def test_a_budget_can_be_changed_and_the_summary_says_so(run, budget, expansions):
    await interrupted(run, "a", "abbabba", after=3, iterations=4)
    summary = await run("a", "abbabba", iterations=budget, parallel=2, envs=2)
    assert [(task.status, task.iterations) for task in summary.tasks] == [
        ("scored", 2),
        ("scored", expansions),
    ]
    assert summary.mixed_budgets == ("iterations",)


async def test_the_seconds_of_an_earlier_sitting_count_against_the_budget(run, out):
    await interrupted(run, "abbabba", max_seconds=1000)
    [journal] = out.glob("journals/*")
    events = [json.loads(line) for line in journal.read_text().splitlines()]
    slower = (event | {"seconds": 1001} if event["event"] == "timed" else event for event in events)
    journal.write_text("".join(json.dumps(event) + "\n" for event in slower))
    [task] = (await run("abbabba", max_seconds=1000)).tasks
    assert (task.stop, task.iterations, task.seconds >= 1001) == ("budget", 1, True)


@pytest.mark.parametrize(
    ("words", "settings", "named"),
    [
        (
            ["ab", "ba"],
            {"backup": "mean", "seed": 3},
            "seed was 0 and is now 3\n  backup was max and is now mean",
        ),
        (["ab", "ba"], {"dedup": False}, "dedup was true and is now false"),
        (["ab", "bb"], {}, "tasks left out: ba .name them too"),
    ],
)
async def test_anything_else_that_changed_is_refused_by_name(run, out, words, settings, named):
    await interrupted(run, "ab", "ba")
    before = findings(out)
    with pytest.raises(InputError, match=named):
        await run(*words, **settings)
    assert findings(out) == before


async def test_a_prompt_or_a_task_may_be_moved_but_not_edited(run, out, server, tmp_path):
    server.answer = varied
    for name, text in (("old", "You judge."), ("moved", "You judge."), ("edited", "You judge harshly.")):
        (tmp_path / name).write_text(text)
    await interrupted(run, "ab", **MODELS, judge_prompt=tmp_path / "old")
    config = Config(**toy.SETTINGS | MODELS, out=out, judge_prompt=tmp_path / "edited")
    with pytest.raises(InputError, match=r"the judge's prompt has changed\n  tasks changed: ab"):
        await alpha.run_async(toy.write_tasks(tmp_path / "toys", "ab", instruction="ba"), config)
    assert (await run("ab", **MODELS, judge_prompt=tmp_path / "moved")).tasks[0].status == "scored"


async def test_two_runners_cannot_write_one_run(run):
    first, second = await asyncio.gather(run("ab"), run("ab"), return_exceptions=True)
    assert first.success_rate == 1
    assert "Another process is writing" in str(second)


async def test_what_a_crash_left_half_made_is_cleared(run, out):
    half = f"{'0f' * 16}.partial"
    for name in ("run.lock", "journals.partial/00001-ab.jsonl", f"screenshots/{half}", half):
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_text('{"event": "sta')
    assert (await run("ab")).success_rate == 1
    assert list(out.rglob("*.partial")) == []
    (out / "download.partial").write_text("mine")
    await run("ab")
    assert (out / "download.partial").read_text() == "mine"


async def test_a_finished_run_does_not_pass_its_score_off_as_that_of_a_new_budget(run):
    await run("ab", iterations=1)
    with pytest.raises(InputError, match=r"is finished.*iterations was 1 and is now 9"):
        await run("ab", iterations=9)


async def test_the_runs_own_password_must_be_given_again(run, out):
    await interrupted(run, "ab", client_password="s3cret")
    with pytest.raises(InputError, match="--client-password"):
        await run("ab")
    await run("ab", client_password="s3cret")
    for again in (partial(Audit.of, every_node=False, only_failed=False), replays_of_run):
        with pytest.raises(InputError, match="--client-password"):
            again(out, {})
        again(out, {"client_password": "s3cret"})


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    ("removed", "copy", "message"),
    [
        (0, None, "lacks 1 of its 3 journals, such as journals/00001-"),
        (2, None, "lacks 1 of its 3 journals, such as journals/00003-"),
        (None, "00001-a (copy).jsonl", "stand for the same task"),
        (None, "00004-a.jsonl", "stand for the same task"),
    ],
)
async def test_a_run_with_a_journal_missing_or_doubled_gives_no_figures(
    run, out, stored, removed, copy, message
):
    if stored:
        shutil.copytree(Path(__file__).parents[1] / "store/format-1", out)
    else:
        await run("a", "ab", "ba")
        (out / "summary.json").unlink()
    files = sorted(out.glob("journals/*"))
    if copy:
        shutil.copy(files[0], files[0].with_name(copy))
    else:
        files[removed].unlink()
    with pytest.raises(InputError, match=message):
        alpha.read_run(out)


async def test_a_token_in_a_stored_error_is_not_passed_on(run, out):
    await run("a!")
    [journal] = out.glob("journals/*")
    address = "http://127.0.0.1:1/stored-token/v1"
    server = f'"model":"openai/m","effort":null,"base_url":"{address}"'
    text = journal.read_text().replace('"model":"local","effort":null,"base_url":null', server)
    journal.write_text(text.replace("the desktop crashed", f"{address} is down"))
    assert re.fullmatch(
        r"OSError: http://127.0.0.1:1/hidden-\w+/v1 is down", read_summary(out).tasks[0].error
    )
