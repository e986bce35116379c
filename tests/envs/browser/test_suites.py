import json
from pathlib import Path

import pytest

from alpha import read_run
from alpha.actions import Done, Keys, Wait
from tests.command import alpha

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("own_folder")]


def listed(*arguments):
    return json.loads(alpha("tasks", *arguments, "--json").stdout)["tasks"]


def test_the_local_agent_solves_a_task_by_name_and_its_path_replays():
    summary = json.loads(alpha("run", "miniwob:click-button", "--seed", "3", "--out", "run", "--json").stdout)
    assert (summary["tasks"][0]["id"], summary["success_rate"]) == ("click-button", 1)
    assert json.loads(alpha("replay", "run", "--json").stdout)["success_rate"] == 1
    [journal] = Path("run/journals").iterdir()
    assert "reward" not in journal.read_text().lower()
    assert next(read_run("run")).started.config.env == "browser"


async def test_a_seed_gives_one_task_and_another_seed_another(visit):
    first, again, other = [await visit("miniwob:click-checkboxes", seed=seed) for seed in (1, 1, -2)]
    assert (first.spec, first.seen) == (again.spec, again.seen)
    assert first.seen.screenshot.size == first.spec.screen
    assert (first.spec.task.instruction, first.seen) != (other.spec.task.instruction, other.seen)


async def test_the_pages_countdown_of_ten_seconds_takes_nothing_off(visit):
    page = await visit("miniwob:click-test")
    await page.act(Wait(seconds=11))
    await page.click("Click Me!")
    assert await page.environment.evaluate(Done()) == 1


async def test_a_right_and_a_wrong_outcome_look_the_same(visit):
    page, seen, scores = await visit("miniwob:click-test-2"), [], []
    for order in (["ONE", "TWO"], ["TWO", "ONE"]):
        await page.reset()
        for name in (*order, "ONE"):
            await page.click(name)
        seen.append(page.seen)
        scores.append(await page.environment.evaluate(Done()))
    assert (scores, seen[0] == seen[1]) == ([1, 0], True)


async def test_no_key_leaves_or_reloads_a_miniwob_page(visit):
    page = await visit("miniwob:click-test")
    first = page.seen
    await page.act(*(Keys(keys=(keys,)) for keys in ("f5", "alt+left", "ctrl+t", "ctrl+l")))
    assert (page.seen, page.bar) == (first, "")


def test_fixed_actions_are_in_the_pages_own_size():
    Path("actions.txt").write_text("pyautogui.click(600, 10)")
    done = alpha("replay", "miniwob:click-test", "--actions", "actions.txt", status=2)
    assert "outside the 498x345 screen" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["miniwob:click-buton"], "Unknown MiniWoB++ task 'click-buton'. Did you mean 'click-button'?"),
        (["miniwob:click-test", "--env", "sandbox"], "click-test needs --env browser"),
        (["starter", "--env", "browser"], "not a task for the browser"),
        (["miniwob:click-test", "--restore", "fork"], "cannot be forked"),
        (["webarena:1"], "lacks a package (No package metadata was found for browsergym-webarena)"),
    ],
)
def test_a_bad_suite_is_named(arguments, message):
    assert message in alpha("run", *arguments, status=2).stderr


def test_a_missing_browser_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "No Chromium is on PATH" in alpha("run", "miniwob", status=2).stderr
