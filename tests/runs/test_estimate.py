from contextlib import aclosing

import pytest

import alpha
from alpha import Config, Resources
from alpha.runs.agent import build_agent
from alpha.runs.estimate import WorkEstimate
from alpha.runs.forecast import Forecast
from alpha.runs.plan import planned
from alpha.runs.registry import installed
from alpha.runs.runner import run_unsaved

STRATEGIES = [part.name for part in installed("search")]
JUDGES = [part.name for part in installed("judge") if part.cls.uses_model and not part.cls.uses_desktop]


async def estimate(**settings):
    config = Config(**settings)
    async with aclosing(Resources(config)) as resources:
        return WorkEstimate(config, config, config.build("search"), build_agent(config, resources))


@pytest.mark.parametrize(
    ("settings", "calls"),
    [
        ({}, 100 + 20 + 19),
        ({"chunk": 3, "judge": "independent", "reflect": False}, 300 + 100),
        ({"judge": "trajectory", "reflect": False}, 100 + 120),
        ({"judge": "checking", "check_turns": 3, "reflect": False}, 100 + 20 * (1 + 1 + 2 * 3)),
        ({"policy": "computer", "reflect": False}, 400 + 20),
        ({"grounder_model": "openai/y", "reflect": False}, 100 + 20 + 200),
        ({"search": "best-of-n", "judge": "self-consistency", "max_steps": 5}, 25 + 100),
        ({"search": "best-first"}, 3_000),
    ],
)
async def test_the_most_calls_are_counted(server, settings, calls):
    assert (await estimate(model="openai/x", **settings)).calls == calls


async def test_a_call_is_priced_free_or_unknown(server):
    prices = {"openai/x": {"input": 1_000_000, "output": 0, "cache_read": 0}}
    made = await estimate(policy_model="openai/x", judge_model="openai/unlisted", prices=prices)
    assert made.prices == {"policy": made.usage["policy"].input_tokens, "judge": None, "reflector": 0}
    assert made.prices["policy"] > 0
    assert (await estimate(policy="tests.toy:Speller")).prices["policy"] is None


@pytest.mark.parametrize("judge", JUDGES)
@pytest.mark.parametrize("search", STRATEGIES)
async def test_no_strategy_or_judge_exceeds_its_dry_run(search, judge):
    """No proposal is a duplicate and no task is short enough to finish, so the first case uses all it may."""
    endless = {"dedup": False, "sim_min_depth": 15, "sim_false_done": 0, "max_steps": 5, "width": 2}
    votes = {"votes": 3} if judge == "self-consistency" else {}
    cases = [{"iterations": 2}, {}, {"max_calls": 70}, {"chunk": 2, "anchor": True, "iterations": 9}]
    for case in cases[:-1] if search == "long" else cases:
        async with planned("sim:1", Config(search=search, judge=judge, **endless, **votes, **case)) as plan:
            forecast, [task] = Forecast.of(plan), (await run_unsaved(plan)).tasks
        assert task.status == "scored"
        # Its reviews are no iterations, so only max_calls bounds its calls.
        assert forecast.ceiling == (search != "long" or "iterations" not in case)
        if not forecast.ceiling:
            continue
        assert 0 < task.model_calls <= forecast.model_calls
        assert task.resets <= forecast.resets
        if case is cases[0] and search != "best-of-n":
            assert task.model_calls == forecast.model_calls


@pytest.mark.parametrize("budget", ["max_total_steps", "max_seconds"])
async def test_a_budget_that_does_not_bound_the_calls_gives_no_ceiling(budget):
    async with planned("sim:1", alpha.Config(**{budget: 5})) as plan:
        assert not Forecast.of(plan).ceiling
