"""The main job on real input: OSWorld's offline tasks, searched on real desktops through a slow model."""

import json
import re
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from alpha import parse_actions
from alpha.actions import Click, Scroll
from osworld_adapter.tasks import load_tasks
from tests.command import alpha
from tests.osworld_adapter.tasks import command, prints, task

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("own_folder")]

SOLUTIONS = tomllib.loads(Path(__file__).with_name("offline_solutions.toml").read_text())
# Each opens something that a later step of the solution would land in.
WRONG = {
    "chrome": ["ctrl", "shift", "o"],
    "gimp": ["ctrl", "n"],
    "libreoffice_impress": ["ctrl", "o"],
    "vlc": ["ctrl", "n"],
}


class Model:
    """Of every two samples, one is the solution's next step and one is wrong. They take turns to be first."""

    def __init__(self, specs):
        self.specs, self.asked = specs, Counter()

    def __call__(self, request):
        [spec] = (spec for spec in self.specs if spec.task.instruction in request.text)
        solution = parse_actions(SOLUTIONS[spec.task.id[:8]] + "DONE", (1920, 1080))
        if request.role == "reflector":
            return {"advice": "Go on."}
        if request.role == "judge":
            shown = re.findall(r'# Candidate (\w)\s+.*# "(right|wrong) (\d+)"', request.text)
            scores = {
                label: (kind == "right") * self.score(int(n), len(solution)) for label, kind, n in shown
            }
            return {"grades": [{"candidate": label, "score": score} for label, score in scores.items()]}
        taken = len(re.findall(r'# "right \d+"', request.text))
        self.asked[spec.task.id] += 1
        if (self.asked[spec.task.id] + taken) % 2:
            return {
                "intent": f"wrong {taken + 1}",
                "actions": [{"kind": "keys", "keys": WRONG[spec.task.domain]}],
            }
        return {"intent": f"right {taken + 1}", "actions": [self.reply(solution[taken])]}

    def score(self, taken, needed):
        return 1 if taken == needed else 0.3 + 0.5 * taken / needed

    def reply(self, action):
        if isinstance(action, Click):
            return {"kind": "click", "x": action.at[0], "y": action.at[1], "count": action.count}
        if isinstance(action, Scroll):
            return {"kind": "scroll", "x": action.at[0], "y": action.at[1], "pixels_down": 100 * action.down}
        return action.model_dump(mode="json")


@pytest.mark.exhaustive
@pytest.mark.parametrize("restore", ["auto", "replay"])
def test_every_offline_task_is_solved_and_the_result_folders_agree(server, osworld, restore):
    server.answer, server.latency = Model(load_tasks(osworld / "test_offline.json")), 10
    search = "--provider sandbox --model openai/stand-in --width 2 --envs 2 --image-size 1920 --parallel 2"
    done = alpha(
        "run", osworld / "test_offline.json", *search.split(), "--restore", restore, "--out", "run", "--json"
    )
    summary = json.loads(done.stdout)
    assert {task["id"][:8]: task["score"] for task in summary["tasks"]} == dict.fromkeys(SOLUTIONS, 1)
    assert [(task["nodes"], task["dropped"]) for task in summary["tasks"]] == [
        (1 + 2 * task["steps"], 0) for task in summary["tasks"]
    ]
    folders = Path("run/results/pyautogui/screenshot/stand-in").glob("*/*/result.txt")
    assert {file.parent.name: float(file.read_text()) for file in folders} == {
        task["id"]: task["score"] for task in summary["tasks"]
    }


@pytest.mark.exhaustive
def test_a_task_that_passes_untouched_is_not_run_but_can_be_replayed():
    Path("free.json").write_text(
        json.dumps(task(command("echo a > ~/a"), evaluator=prints("cat ~/a", "a\n")))
    )
    Path("none.txt").touch()
    refusal = alpha("run", "free.json", "--provider", "sandbox", status=2).stderr
    assert "t: it scores 1 on this desktop before any action" in refusal
    assert (
        "Success: 100.0%"
        in alpha("replay", "free.json", "--provider", "sandbox", "--actions", "none.txt").stdout
    )


@pytest.mark.exhaustive
def test_osworlds_tasks_that_pass_untouched_on_the_sandbox_count_as_errors(osworld):
    flags = "--provider sandbox --id 99146c54,937087b6 --skip-unrunnable --json"
    summary = json.loads(alpha("run", osworld / "test_all.json", *flags.split(), status=1).stdout)
    assert [(task["model_calls"], "before any action" in task["error"]) for task in summary["tasks"]] == [
        (0, True)
    ] * 2
