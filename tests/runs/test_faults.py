import asyncio
import errno
import itertools
import os

import pytest

import alpha
from alpha import Config
from alpha.models.model import MAX_REPLY
from alpha.search.protocols import Fault
from alpha.store.journal import Journal
from alpha.store.runs import read_summary
from tests import toy
from tests.command import TOY
from tests.command import alpha as command
from tests.runs.models import MODELS, chat, findings, varied
from tests.stand_in import Refusal

AT_ONCE = {"retry-after-ms": "1"}
FULL = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def dying(monkeypatch, when):
    """A desktop dies in each operation for which `when` is true, and is dead until it is closed."""

    def mortal(name, operation):
        async def operate(self, *arguments):
            self.dead = name != "close" and (getattr(self, "dead", False) or when(name, *arguments))
            if self.dead:
                raise Fault("it is gone")
            return await operation(self, *arguments)

        return operate

    for name in ("reset", "act", "observe", "compare", "evaluate", "close"):
        monkeypatch.setattr(toy.Line, name, mortal(name, getattr(toy.Line, name)))


@pytest.mark.parametrize(
    "settings", [{"chunk": 2, "envs": 2}, {"search": "greedy", "chunk": 2, "max_steps": 4}]
)
@pytest.mark.slow
async def test_a_desktop_that_dies_at_any_moment_changes_nothing(
    run, out, tmp_path, monkeypatch, lines, settings
):
    fatal, operations = None, itertools.count()
    dying(monkeypatch, lambda *_: next(operations) == fatal)
    await run("aba", dedup=False, iterations=3, **settings)
    for fatal in range(next(operations)):
        operations = itertools.count()
        await run("aba", dedup=False, iterations=3, **settings, out=tmp_path / str(fatal))
        assert findings(tmp_path / str(fatal)) == findings(out)
    assert {line.log[-1] for line in lines} == {"close"}


async def test_a_step_that_kills_every_desktop_costs_only_itself(run, out, monkeypatch):
    dying(monkeypatch, lambda name, *arguments: name == "act" and arguments[0][0].text == "x")
    [task] = (await run("abx", width=4, iterations=2)).tasks
    assert (task.status, task.nodes, task.resumes, task.setbacks) == (
        "scored",
        7,
        0,
        ("desktop: it is gone",),
    )


async def test_a_step_that_kills_its_desktop_does_not_cost_a_finished_sibling(run, monkeypatch):
    async def propose(self, call, path, reflection):
        return toy.proposal(["x", "DONE"][call.key.sample] if path.steps else "a")

    monkeypatch.setattr(toy.Speller, "propose", propose)
    dying(monkeypatch, lambda name, *arguments: name == "act" and arguments[0][0].text == "x")
    [task] = (await run("a", width=2)).tasks
    assert (task.score, task.dropped) == (1, 1)


@pytest.mark.parametrize("operation", ["reset", "act", "evaluate"])
async def test_desktops_that_always_die_make_an_error_and_no_call_is_paid_for_twice(
    run, server, monkeypatch, operation
):
    server.answer = chat
    dying(monkeypatch, lambda name, *_: name == operation)
    [task] = (await run("a", **MODELS)).tasks
    assert (task.status, task.error) == ("error", "Fault: it is gone")
    assert len(server.requests) == task.model_calls == {"reset": 0, "act": 3, "evaluate": 9}[operation]


async def test_steps_that_reach_outside_the_desktop_are_never_replayed(out, tmp_path, monkeypatch, lines):
    tasks = toy.write_tasks(tmp_path / "toys", "aa", config=[{"type": "googledrive", "parameters": {}}])
    config, acts = Config(**toy.SETTINGS, out=out, max_steps=2), itertools.count()
    dying(monkeypatch, lambda name, *_: name == "act" and next(acts) == 1)
    assert (await alpha.run_async(tasks, config)).tasks[0].status == "error"
    [task] = (await alpha.run_async(tasks, config.model_copy(update={"retry_errors": True}))).tasks
    assert (task.score, task.restarts, task.replayed_steps) == (1, 1, 0)


@pytest.mark.parametrize(
    ("model", "refusal"),
    [
        ("openai/gpt-5.4-mini", Refusal(401, "Incorrect API key provided")),
        ("openai/gpt-5.4-mini", Refusal(429, "insufficient_quota", AT_ONCE)),
        ("anthropic/stand-in", Refusal(400, "Your credit balance is too low to access the Anthropic API.")),
        ("anthropic/stand-in", Refusal(400, "You have reached your specified API usage limits.")),
        ("anthropic/stand-in", Refusal(429, "enforced_spend_limit_reached")),
        ("anthropic/stand-in", Refusal(402)),
        ("anthropic/stand-in", Refusal(403)),
    ],
)
@pytest.mark.slow
async def test_a_bad_key_or_an_empty_account_stops_the_run_and_fails_no_task(
    run, server, lines, model, refusal
):
    server.answer = lambda request: refusal if len(server.requests) > 11 else chat(request)
    summary = await run(*"abcde", **MODELS | {"model": model})
    assert [task.status for task in summary.tasks] == ["scored"] + ["interrupted"] * 4
    assert (refusal.message in summary.stopped, {line.goal for line in lines}) == (True, {"a", "b"})
    server.answer, _ = chat, server.requests.clear()
    summary = await run(*"abcde", **MODELS | {"model": model})
    assert ({task.status for task in summary.tasks}, len(server.requests)) == ({"scored"}, 5 * 9 - 11)


async def test_a_setting_that_the_provider_refuses_is_not_paid_for_in_every_task(run, server):
    server.answer = lambda request: Refusal(400) if request.role == "judge" else chat(request)
    summary = await run(*"abcde", **MODELS | {"iterations": 20})
    assert [task.status for task in summary.tasks] == ["error"] * 2 + ["interrupted"] * 3
    assert [task.iterations for task in summary.tasks] == [3, 3, 0, 0, 0]
    assert summary.stopped.startswith("the judge's calls failed in 3 tasks")


async def test_an_overlong_reply_is_not_read(run, out, server):
    server.answer = lambda request: "x" * (2 * MAX_REPLY) if len(server.requests) == 1 else chat(request)
    await run("a", **MODELS, width=1)
    call = next(alpha.read_run(out)).calls[0]
    assert (call.problem, len(call.reply)) == ("it is longer than 1,000,000 characters", MAX_REPLY)


@pytest.mark.parametrize("room", range(3, 40, 6))
@pytest.mark.slow
async def test_a_full_disk_stops_the_run_where_its_journal_ends(
    run, out, server, tmp_path, monkeypatch, room
):
    server.answer, writes, append = varied, itertools.count(), Journal.append

    def filling(self, event, **how):
        if next(writes) < room:
            return append(self, event, **how)
        with self._file.open("a") as file:
            file.write('{"eve')
        raise FULL

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", filling)
        summary = await run("a", "ab", "b", **MODELS)
    assert "No space left" in summary.stopped
    assert summary.tasks == read_summary(out).tasks
    assert len(server.requests) - sum(task.model_calls for task in summary.tasks) <= 3
    await asyncio.gather(
        run("a", "ab", "b", **MODELS), run("a", "ab", "b", **MODELS, out=tmp_path / "unbroken")
    )
    assert findings(out) == findings(tmp_path / "unbroken")


async def test_no_room_for_a_desktop_stops_the_run_too(run, monkeypatch):
    async def reset(self):
        raise FULL

    monkeypatch.setattr(toy.Line, "reset", reset)
    summary = await run("a", "b")
    assert ("a disk is full" in summary.stopped, {task.status for task in summary.tasks}) == (
        True,
        {"interrupted"},
    )


@pytest.mark.parametrize("status", [400, 401])
@pytest.mark.slow
def test_a_key_that_a_server_quotes_reaches_no_file_and_no_screen(
    server, own_folder, tmp_path, monkeypatch, status
):
    monkeypatch.delenv("STAND_IN_KEY")
    server.answer = lambda request: Refusal(status, f"{request.authorization} is no good")
    toy.write_tasks(tmp_path / "toys", "a")
    flags = [
        "--model=openai/gpt-5.4-mini",
        "--out=run",
        "--client-password=s3cret-word",
        "--result-dir=results",
    ]
    done = command("run", "toys", *TOY[:2], *flags, status=1)
    command("report", "run")
    everything = done.stdout + done.stderr
    everything += "".join(file.read_text(errors="replace") for file in tmp_path.rglob("*") if file.is_file())
    assert "_API_KEY is no good" in everything
    assert server.key not in everything
    assert "s3cret-word" not in everything


def test_a_resets_warning_is_saved_once_and_shown_with_the_tasks_that_had_it(tmp_path):
    tasks, out = toy.write_tasks(tmp_path / "toys", "ab", "ba", "aab"), tmp_path / "run"
    done = command("run", tasks, *TOY, "--env=tests.toy:Warns", "--out", out)
    assert [history.warnings for history in alpha.read_run(out)] == [["it was slow"], [], ["it was slow"]]
    first = read_summary(out).tasks[0]
    assert (first.score, first.resets > 1, first.warnings) == (1, True, ("it was slow",))
    for printed in (done.stdout, command("replay", out).stdout):
        assert "Warning for ab, aab: it was slow" in printed


def test_a_backend_that_cannot_start_leaves_no_run_and_a_dry_run_does_not_start_it(tmp_path):
    run = ["run", toy.write_tasks(tmp_path / "toys", "a"), *TOY, "--env=tests.toy:CannotStart"]
    command(*run, "--dry-run")
    assert "It did not boot." in command(*run, "--out", tmp_path / "run", status=2).stderr
    assert not (tmp_path / "run").exists()
