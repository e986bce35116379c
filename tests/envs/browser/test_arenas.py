"""BrowserGym's real packages for WebArena and VisualWebArena, with the shop in the place of every site."""

import json
import os

import pytest

from alpha import read_run
from tests.command import alpha
from tests.envs.browser.site import RESET
from tests.stand_in import Refusal

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("own_folder")]

GREEDY = "--search", "greedy", "--model", "openai/stand-in", "--out", "run", "--json"
GRADER = "--grader-model", "openai/stand-in-large"


def listed(*arguments):
    return json.loads(alpha("tasks", *arguments, "--json").stdout)["tasks"]


@pytest.fixture
def arena(shop, monkeypatch, tmp_path):
    """The flags that reach the packages and the shop."""
    if not (python := os.environ.get("WEBARENA_PYTHON")):
        pytest.skip("set WEBARENA_PYTHON to a Python that has browsergym-visualwebarena")
    sites = "SHOPPING SHOPPING_ADMIN REDDIT GITLAB WIKIPEDIA MAP HOMEPAGE CLASSIFIEDS CLASSIFIEDS_RESET_TOKEN"
    for site in sites.split():
        monkeypatch.setenv(f"WA_{site}", "http://{server}")
        monkeypatch.setenv(f"VWA_{site}", "http://{server}")
    monkeypatch.setenv("VWA_REDDIT", "http://{server}/forum")
    # Or importing them would download a tokenizer, which these tasks do not use.
    (tmp_path / "tokenizers/punkt_tab").mkdir(parents=True)
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    return ["--browser-python", python, "--server", shop.host]


def test_the_arenas_list_their_tasks_and_say_what_they_lack(arena, monkeypatch):
    tasks = listed("webarena", *arena)
    assert (len(tasks), tasks[0]["id"], tasks[0]["domain"]) == (812, "webarena-0", "shopping_admin")
    assert "OPENAI_API_KEY" in str(tasks[8]["obstacles"])
    assert len(listed("visualwebarena:0-9,909", *arena)) == 11
    assert "from 0 to 811" in alpha("tasks", "webarena:812", *arena, status=2).stderr
    monkeypatch.delenv("WA_MAP")
    assert "Set WA_MAP" in alpha("tasks", "webarena", *arena, status=2).stderr


@pytest.mark.parametrize(
    ("task", "ending", "score", "images"),
    [
        ("webarena:70", {"kind": "done", "answer": "15213"}, 1, 1),
        ("webarena:70", {"kind": "done", "answer": "15232"}, 0, 1),
        ("webarena:101", {"kind": "fail", "reason": "No such place."}, 1, 1),
        ("visualwebarena:241", {"kind": "fail", "reason": ""}, 1, 2),
    ],
)
def test_an_arenas_own_evaluator_is_given_the_ending(arena, server, task, ending, score, images):
    server.expected = {"temperature"}
    server.says({"actions": [ending]})
    done = alpha("run", task, *arena, *GREEDY, *GRADER)
    assert json.loads(done.stdout)["success_rate"] == score
    assert [len(request.images) for request in server.asked("policy")] == [images]


def test_a_grader_is_named_checked_before_the_run_used_and_recorded(arena, server):
    assert (
        "shut down. Name another with --grader-model"
        in alpha("run", "webarena:8", *arena, *GREEDY, status=2).stderr
    )
    server.expected = {"temperature"}
    server.says(Refusal(404, "no such model"))
    assert "no such model" in alpha("run", "webarena:8", *arena, *GREEDY, *GRADER, status=2).stderr
    assert server.asked("policy") == []

    answer = {"actions": [{"kind": "done", "answer": "None is so near."}]}
    server.answer = lambda request: answer if request.role == "policy" else "correct"
    assert json.loads(alpha("run", "webarena:8", *arena, *GREEDY, *GRADER).stdout)["success_rate"] == 1
    # The evaluator puts an answer in lower case.
    graded = server.requests[-1]
    assert (graded.body["model"], "none is so near." in graded.text) == ("stand-in-large", True)
    assert next(read_run("run")).started.config.grader_model == "openai/stand-in-large"


@pytest.mark.parametrize(("reset", "score"), [(["--reset-command", RESET], 1), ([], 0)])
def test_a_path_through_its_goal_scores_if_it_can_be_replayed(arena, shop, server, reset, score):
    login = '<input aria-label="Username or email"><input aria-label=Password><button>Sign in</button>'
    shop.pages["/users/sign_in"] = login

    def go(path):
        return {
            "actions": [
                {"kind": "keys", "keys": ["ctrl", "l"]},
                {"kind": "type", "text": f"http://server{path}\n"},
            ]
        }

    server.says(go("/dashboard/todos"), go("/clock"), {"actions": [{"kind": "fail", "reason": "Lost."}]})
    done = alpha("run", "webarena:44", *arena, *GREEDY, *reset)
    assert json.loads(done.stdout)["success_rate"] == score
    assert ("only its last state was scored" in done.stdout + done.stderr) == (not reset)
