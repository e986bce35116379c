import json
from pathlib import Path

import pytest

from osworld_adapter.suites import starter, subtle
from tests.command import alpha

# One task with Calc and one without stand for the suite, since each check takes four resets.
MARKS = {"group-access": pytest.mark.slow, "tax-rate": pytest.mark.heavy}
IDS = [spec.task.id for spec in subtle()]


def needs_calc(spec):
    return "libreoffice_calc" in spec.definition.get("related_apps", [])


def test_every_task_has_a_right_and_a_wrong_solution():
    assert len(IDS) >= 12
    for spec in subtle():
        for kind in ("solution", "wrong"):
            assert Path(spec.source).with_suffix(f".{kind}.txt").read_text(encoding="utf-8")


def test_only_the_calc_domain_needs_calc():
    assert not any(map(needs_calc, starter()))
    assert all(needs_calc(spec) == (spec.task.domain == "calc") for spec in subtle())
    assert [needs_calc(*subtle(id)) for id in MARKS] == [False, True]


@pytest.mark.parametrize("id", [pytest.param(id, marks=MARKS.get(id, pytest.mark.exhaustive)) for id in IDS])
def test_each_task_passes_its_check(id):
    [task] = json.loads(alpha("tasks", f"subtle:{id}", "--check", "--json").stdout)["tasks"]
    found = [(outcome["kind"], outcome["score"]) for outcome in task["outcomes"]]
    assert found == [("untouched", 0), ("solution", 1), ("wrong", 0), ("repeats", None)]
    assert (task["passed"], task["warnings"]) == (True, [])
