"""What has to stay small when a path is long."""

import pickle
import shutil
from pathlib import Path

import pytest

import alpha
from alpha import Config
from alpha.models.memory import SUMMARY_EVERY
from tests import toy
from tests.command import alpha as command

pytestmark = pytest.mark.usefixtures("own_folder")


def test_a_runs_screenshots_are_on_disk_and_the_environments_own_are_left_alone():
    tasks, histories = toy.write_tasks(Path("toys"), "ab"), []
    alpha.run(tasks, Config(**toy.SETTINGS, out="run"), watch=lambda history, _: histories.append(history))
    for history in (histories[-1], next(alpha.read_run("run"))):
        for node in history.tree.nodes:
            screenshot, original = (
                node.observation.screenshot,
                toy.screen(toy.shown(node.observation)).screenshot,
            )
            assert "png" not in vars(screenshot)
            assert (screenshot, screenshot.png) == (original, original.png)
    sent = pickle.dumps(screenshot)
    shutil.rmtree("run")
    assert pickle.loads(sent).png == original.png


def test_only_one_node_of_a_line_holds_its_path():
    tree = toy.tree(*((node, [0.5]) for node in range(30)))
    for node in (*tree.nodes, tree.nodes[10], tree.nodes[-1]):
        assert [toy.shown(each) for each in node.path.observations[1:]] == [
            f"step {number + 1}" for number in range(node.id)
        ]
    assert sum(node._trail is not None for node in tree.nodes) <= 2


@pytest.mark.slow
@pytest.mark.parametrize("summarises", [True, False])
def test_a_prompt_at_step_500_is_no_larger_than_at_step_50_and_holds_the_first_note(server, summarises):
    def answer(request):
        number = len(server.requests)
        reply = {"actions": [{"kind": "type", "text": "."}], "note": f"Fact {number:03}."}
        return reply | {
            "summary": "Fact 001, and more." * (summarises and "Write a `summary`" in request.text)
        }

    server.answer = answer
    settings = {"search": "greedy", "model": "openai/stand-in", "max_steps": 500, "env": toy.Backend}
    alpha.run(toy.write_tasks(Path("toys"), "a"), Config(**settings, out="run"))
    # The steps' numbers have one more digit.
    sizes = [len("".join(each for each in request.text if not each.isdigit())) for request in server.requests]
    assert max(sizes[50:]) <= max(sizes[:50])
    assert all(fact in server.requests[-1].text for fact in ("Fact 001", "Fact 499"))
    asked = sum("Write a `summary`" in request.text for request in server.requests)
    assert asked == (499 // (SUMMARY_EVERY + 1) if summarises else 500 - SUMMARY_EVERY) + summarises


@pytest.mark.slow
def test_the_report_grows_in_proportion_to_the_depth():
    sizes = []
    for depth in (20, 200):
        settings = {"sim_min_depth": depth, "sim_max_depth": depth, "iterations": depth, "max_steps": depth}
        exact = {"sim_flawless": True, "sim_noise": 0, "sim_lasting_noise": 0, "sim_bias": 0}
        alpha.run("sim:1", Config(**settings, **exact, out=f"run{depth}"))
        command("report", f"run{depth}")
        sizes.append(Path(f"run{depth}/report/1.html").stat().st_size)
    assert sizes[1] < 10 * sizes[0]


@pytest.mark.slow
def test_a_path_of_2000_steps_is_searched_drawn_and_reported():
    depth = ["--sim-min-depth=1999", "--sim-max-depth=1999", "--max-steps=2000", "--sim-flawless"]
    assert "#2000 " in command("run", "sim-long:1", "--preset=long", *depth, "--out=run", "--trees").stdout
    command("report", "run")
    assert next(alpha.read_run("run")).ended.score == 1
