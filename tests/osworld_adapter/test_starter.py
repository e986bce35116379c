import json

import pytest

from alpha import Config
from alpha.rescore.replays import replays_of_actions
from osworld_adapter.suites import starter
from tests.command import alpha
from tests.osworld_adapter.solutions import script
from tests.sampling import sampled

IDS = [spec.task.id for spec in starter()]


def test_every_task_has_a_solution_and_many_have_a_wrong_one():
    assert len(IDS) >= 20
    assert all(map(script, IDS))
    assert sum(bool(script(id, "wrong")) for id in IDS) >= 8


@pytest.mark.parametrize("id", sampled(IDS, every=6))
@pytest.mark.slow
def test_each_task_passes_its_check(id):
    [task] = json.loads(alpha("tasks", f"starter:{id}", "--check", "--json").stdout)["tasks"]
    wrong = [("wrong", 0)] * bool(script(id, "wrong"))
    found = [(outcome["kind"], outcome["score"]) for outcome in task["outcomes"]]
    assert found == [("untouched", 0), ("solution", 1), *wrong, ("repeats", None)]
    assert (task["passed"], task["warnings"]) == (True, [])


async def test_giving_up_on_a_solved_task_scores_0(tmp_path):
    (actions := tmp_path / "actions.txt").write_text(script("word-wrap") + "FAIL")
    [replay] = replays_of_actions(["starter:word-wrap"], actions, Config()).each
    result = await replay.perform()
    assert (result.score, [check.found for check in result.checks]) == (0, ["FAIL"])
