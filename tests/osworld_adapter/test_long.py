import json

import pytest

from alpha import Config
from alpha.rescore.scripts import Solutions
from osworld_adapter.suites import long
from tests.command import alpha

IDS = [spec.task.id for spec in long()]


@pytest.mark.parametrize("id", IDS)
def test_each_task_has_a_long_solution_and_a_wrong_one(id):
    solutions = Solutions.of(*long(id), Config())
    [right], [wrong] = solutions.right.values(), solutions.wrong.values()
    assert 100 <= len(right) <= 130
    assert wrong != right


@pytest.mark.parametrize("id", IDS)
@pytest.mark.exhaustive
def test_each_task_passes_its_check(id):
    [task] = json.loads(alpha("tasks", f"long:{id}", "--check", "--json").stdout)["tasks"]
    found = [(outcome["kind"], outcome["score"]) for outcome in task["outcomes"]]
    assert found == [("untouched", 0), ("solution", 1), ("wrong", 0), ("repeats", None)]
    assert (task["passed"], task["warnings"]) == (True, [])
