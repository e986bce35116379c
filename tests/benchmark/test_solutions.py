"""Benchmarks from tasks' solutions, on real desktops."""

import json
import shutil
from pathlib import Path
from random import Random

import pytest

from alpha import Click, Done, Element, Keys, Observation, Type
from alpha.benchmark.mistakes import mistakes, reordered
from alpha.benchmark.reading import questions_of_benchmark
from osworld_adapter.suites import starter
from tests import toy
from tests.command import alpha

pytestmark = pytest.mark.usefixtures("own_folder", "own_cache")

BLIND = ("--judge", "tests.trial.judges:Blind")


def test_mistakes_follow_from_the_step_and_its_screen():
    items = [
        Element(role="menu item", name=name, box=(0, 20 * n, 90, 20), parent=0)
        for n, name in enumerate("ABCD")
    ]
    beneath = Element(role="push button", name="E", box=(0, 0, 99, 99))
    state = Observation(
        screenshot=toy.screen("").screenshot, elements=(Element(role="menu"), *items, beneath)
    )

    def found(kind, *rest):
        return [action for each, action in mistakes([*rest, Done()], state, Random(0)) if each == kind]

    assert {each.at for each in found("neighbouring widget", Click(at=(7, 23)))} == {(7, 3), (7, 43)}
    assert found("wrong key", Keys(keys=("enter",))) == [Keys(keys=("esc",))]
    assert found("unsaved edit", Keys(keys=("ctrl", "s"))) == [Done()]
    assert found("skipped step", Type(text="a"), Keys(keys=("f2",))) == [Keys(keys=("f2",))]
    first, second, elsewhere = Click(at=(7, 23)), Click(at=(50, 45)), Click(at=(7, 3))
    assert reordered(early := Click(at=(7, 43)), [first, second, Done()], state) == [early, first, Done()]
    assert reordered(elsewhere, [first, second, Done()], state) is None
    [typo] = found("typo", Type(text="report\n"))
    assert typo.text != "report\n"
    assert (len(typo.text) in (6, 7, 8), typo.text[-1]) == (True, "\n")


@pytest.mark.slow
def test_a_suite_is_built_once_and_only_its_screens_and_actions_tell_right_from_wrong():
    Path("mine").mkdir()
    for file in Path(starter("exact-text")[0].source).parent.glob("exact-text.*"):
        shutil.copy(file, "mine")
    first = alpha("judge", "mine", *BLIND, "--json")
    figures = json.loads(first.stdout)
    assert "Building" in first.stderr
    assert {"typo", "unsaved edit", "giving up"} <= figures["mistakes"].keys()
    assert figures["sets"] == figures["ranked_sets"]
    assert figures["judges"][0]["good_first"]["value"] == figures["good_first_by_chance"] == 0.5
    assert "Building" not in alpha("benchmark", "mine", "--out", "bench").stderr
    for question in questions_of_benchmark(Path("bench"), ""):
        shown, kinds = question.load(), [each.mistake for each in question.case.candidates]
        if "typo" in kinds:
            typed = [chunk[0].proposal.actions[0].text for chunk in shown.chunks]
            on_screen = [[e.text for e in chunk[0].observation.elements] for chunk in shown.chunks]
            assert all(text in texts for text, texts in zip(typed, on_screen, strict=True))
            assert typed[kinds.index(None)] in shown.task.instruction

    Path("mine/exact-text.solution.txt").write_text("pyautogui.write('no')")
    assert "its solution scores 0" in alpha("judge", "mine", status=2).stderr


@pytest.mark.exhaustive
def test_the_starter_benchmark_is_large_and_balanced():
    figures = json.loads(alpha("judge", "starter", "--judge", "local", *BLIND, "--json").stdout)
    assert figures["sets"] == figures["ranked_sets"] >= 150
    assert figures["tasks"] >= 20
    assert max(figures["mistakes"].values()) <= figures["sets"] / 3
    assert [judge["good_first"]["value"] for judge in figures["judges"] if judge["name"] != "local"] == [0.5]
