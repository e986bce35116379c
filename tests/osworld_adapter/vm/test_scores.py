"""OSWorld's own evaluators, on the sandbox."""

import tomllib
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from alpha import Config, parse_actions
from osworld_adapter.suites import starter
from osworld_adapter.tasks import load_tasks
from osworld_adapter.vm.backend import OSWorldBackend
from tests.osworld_adapter.solutions import script
from tests.sampling import sampled

pytestmark = pytest.mark.heavy

HERE = Path(__file__).parent
OFFLINE = tomllib.loads((HERE / "offline_solutions.toml").read_text())
ONE_FOR_EACH_APPLICATION = ("2ae9ba84", "d52d6308", "2cd43775", "f3977615")


@pytest.mark.parametrize(
    "id",
    [
        pytest.param(id, marks=() if id in ONE_FOR_EACH_APPLICATION else pytest.mark.exhaustive)
        for id in OFFLINE
    ],
)
async def test_a_real_task_scores_0_untouched_and_1_solved(scores, osworld, id):
    [spec] = load_tasks(*osworld.glob(f"examples/*/{id}*.json"))
    assert await scores(spec, "", OFFLINE[id]) == [0, 1]


@pytest.mark.parametrize("id", sampled([spec.task.id for spec in starter()], every=8))
async def test_a_starter_task_scores_as_it_does_under_our_evaluator(scores, id):
    ways = {"": 0, script(id): 1, script(id, "wrong"): 0}
    assert await scores(*starter(id), *ways, sleep_before_scoring=0) == [*ways.values()]


async def test_giving_up_reaches_the_evaluator(scores):
    assert await scores(*starter("word-wrap"), script("word-wrap") + "FAIL") == [0]


async def test_osworld_scores_a_fork_that_it_never_set_up():
    backend = OSWorldBackend(Config(provider="sandbox", restore="fork"))
    backend.check()
    [spec] = starter("append-line")
    original, fork = (backend.create(spec, accessibility=False) for _ in range(2))
    async with AsyncExitStack() as stack:
        for desktop in (original, fork):
            stack.push_async_callback(desktop.close)
        await original.reset()
        stack.push_async_callback((untouched := await original.checkpoint()).discard)
        await original.act(parse_actions(script("append-line"), (1920, 1080)))
        stack.push_async_callback((solved := await original.checkpoint()).discard)
        for image, score in ((solved, 1), (untouched, 0)):
            await fork.restore(image)
            assert await fork.evaluate(None) == score
