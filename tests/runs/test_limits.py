"""Many tasks at once, under limits that they share."""

import asyncio

import pytest

from alpha import InputError
from alpha.models.openai import OpenAIClient
from alpha.models.rate_limiter import RateLimiter
from alpha.models.settings import CallLimits, ModelSpec
from alpha.search.stopwatch import now
from tests import clock, toy
from tests.command import TOY, alpha
from tests.processes import wait_for
from tests.runs.models import MODELS, chat, findings, varied

WORDS = ("ab", "ba", "aab", "abb", "bab", "bba")
CALL_USD, CALL_TOKENS = 0.00057, 1050


class Peak:
    def __init__(self):
        self.now, self.most = set(), 0

    def add(self, one):
        self.now.add(one)
        self.most = max(self.most, len(self.now))


@pytest.mark.parametrize(
    ("settings", "tasks", "envs"),
    [
        ({"parallel": 3, "envs": 2}, 3, 6),
        ({"total_envs": 5, "envs": 2}, 2, 4),
        ({"total_envs": 2, "parallel": 4}, 1, 2),
        ({"total_envs": 4, "search": "greedy"}, 4, 4),
    ],
)
async def test_tasks_run_side_by_side_within_the_limit_on_environments(
    run, monkeypatch, settings, tasks, envs
):
    goals, running, reset = Peak(), Peak(), toy.Line.reset

    async def starting(self):
        goals.add(self.goal), running.add(self)
        await asyncio.sleep(0.001)
        await reset(self)

    async def closing(self):
        goals.now.discard(self.goal), running.now.discard(self)

    monkeypatch.setattr(toy.Line, "reset", starting)
    monkeypatch.setattr(toy.Line, "close", closing)
    summary = await run(*WORDS, **settings)
    assert [(task.id, task.status) for task in summary.tasks] == [(word, "scored") for word in WORDS]
    assert (goals.most, running.most) == (tasks, envs)


async def test_running_side_by_side_changes_no_result(run, out, server, tmp_path):
    server.answer = varied
    await run(*WORDS, **MODELS)
    await run(*WORDS, **MODELS, parallel=6, out=tmp_path / "parallel")
    assert findings(tmp_path / "parallel") == findings(out)


async def test_a_providers_calls_are_limited_across_tasks_and_roles(run, server, monkeypatch):
    server.answer, waiting, complete = chat, Peak(), OpenAIClient.complete

    async def counting(*arguments, **keywords):
        waiting.add(token := object())
        reply = await complete(*arguments, **keywords)
        waiting.now.remove(token)
        return reply

    monkeypatch.setattr(OpenAIClient, "complete", counting)
    await run(*WORDS, **MODELS, judge_model="openai/stand-in", parallel=6, parallel_calls=4)
    assert waiting.most == 4


def test_calls_are_spaced_for_each_provider_apart():
    limiter = RateLimiter(CallLimits(calls_per_minute=30))

    async def sent(model):
        async with limiter.request(ModelSpec(model, None, None)):
            return now()

    async def times():
        began = now()
        return [
            time - began
            for time in await asyncio.gather(*map(sent, ["openai/a", "openai/b", "anthropic/a"] * 2))
        ]

    assert clock.simulate(times()) == pytest.approx([0, 2, 0, 4, 6, 2])


@pytest.mark.parametrize(("cap", "call"), [("cap_dollars", CALL_USD), ("cap_tokens", CALL_TOKENS)])
@pytest.mark.parametrize("in_flight", [1, 4])
@pytest.mark.slow
async def test_the_cap_is_passed_only_by_calls_in_flight_and_can_be_raised(
    run, out, server, tmp_path, cap, call, in_flight
):
    server.answer, settings = varied, MODELS | {"parallel": 3, "parallel_calls": in_flight}
    for calls in (6.5, 6.5, 20.5):
        summary = await run(*WORDS, **settings, **{cap: calls * call})
        assert calls < len(server.requests) < calls + in_flight
        assert sum(task.model_calls for task in summary.tasks) == len(server.requests)
        assert cap in summary.stopped
        assert "error" not in {task.status for task in summary.tasks}
    summary = await run(*WORDS, **settings, **{cap: 1000 * call})
    assert (summary.stopped, sum(task.model_calls for task in summary.tasks)) == (None, len(server.requests))
    await run(*WORDS, **MODELS, out=tmp_path / "unbroken")
    assert findings(out) == findings(tmp_path / "unbroken")


@pytest.mark.parametrize(("parallel_calls", "sent"), [(None, 3), (1, 1)])
async def test_calls_that_are_cancelled_in_flight_are_listed_and_count_against_the_cap_alone(
    run, out, server, tmp_path, parallel_calls, sent
):
    server.answer, server.latency, settings = varied, 5, MODELS | {"parallel_calls": parallel_calls}
    running = asyncio.create_task(run("ab", **settings, max_calls=9))
    await asyncio.to_thread(wait_for, lambda: len(server.requests) == sent)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    server.latency = 0
    assert "cap_tokens" in (await run("ab", **settings, max_calls=9, cap_tokens=100)).stopped
    assert len(server.requests) == sent
    [task] = (await run("ab", **settings, max_calls=9)).tasks
    assert (task.cancelled_calls, task.model_calls) == (sent, len(server.requests) - sent)
    assert task.cost_usd == pytest.approx(task.model_calls * CALL_USD)
    await run("ab", **settings, max_calls=9, out=tmp_path / "unbroken")
    assert findings(out) == findings(tmp_path / "unbroken")


async def test_a_cap_in_dollars_needs_prices(run, server):
    with pytest.raises(InputError, match="cap_dollars needs a price"):
        await run("ab", **MODELS | {"model": "openai/stand-in"}, cap_dollars=1)


@pytest.mark.slow
def test_one_cap_covers_a_whole_comparison_which_then_goes_on(server, own_folder, tmp_path):
    server.answer = chat
    toy.write_tasks(tmp_path / "toys", "aa")
    command = ["compare", "toys", *TOY[:2], "--model=openai/gpt-5.4-mini", "--iterations=2", "--width=3"]
    command += ["--no-cache", "--out=both"]
    stopped = alpha(*command, "--vary=backup=max,mean", f"--cap-tokens={12 * CALL_TOKENS}", status=1)
    assert ("reached cap_tokens" in stopped.stderr, len(server.requests)) == (True, 12)
    assert "is not a run of this comparison" in alpha(*command, "--vary=chunk=1,2", status=2).stderr
    assert "cannot tell them apart" in alpha(*command, "--vary=backup=max,mean").stdout
    assert len(server.requests) == 18
