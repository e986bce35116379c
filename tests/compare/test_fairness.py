"""A winner is named only where the variants' settings can be the cause."""

import json
import subprocess
from pathlib import Path

import pytest

from alpha import Config, Summary, TaskResult
from alpha.comparisons.comparison import Comparison
from alpha.comparisons.results import VariantRuns
from alpha.store.history import SavedSettings
from tests import toy
from tests.command import ALPHA, TOY, alpha
from tests.runs.models import chat

pytestmark = pytest.mark.usefixtures("own_folder")

WORDS = [first + second + third for first in "ab" for second in "ab" for third in "ab"]
ONLINE = [{"type": "googledrive", "parameters": {}}]


def compare(line, *more, status=0):
    return alpha("compare", *line.split(), *more, status=status)


def test_strategies_get_the_same_calls_and_a_verdict_says_what_each_spent():
    shown = compare("sim:12 --vary search=mcts,best-first --out c").stdout
    mcts, best_first = (
        v["model_calls"] for v in json.loads(Path("c/comparison.json").read_text())["variants"]
    )
    assert 70 < mcts <= 140 and 70 < best_first <= 140
    assert f"at {mcts:.1f} calls against {best_first:.1f} calls a task." in shown
    assert "search=best-first takes up to 105 calls for an expansion, so 140 calls may buy only 1." in shown
    assert "search=mcts takes" not in shown


@pytest.mark.parametrize("budget", ["--iterations 8", "--config budget.toml", "--vary max-calls=400,401"])
@pytest.mark.slow
def test_the_users_own_budget_stands(budget):
    Path("budget.toml").write_text("iterations = 8")
    shown = json.loads(
        compare(f"sim:1 --sim-min-depth 15 --vary search=greedy,best-first --json {budget}").stdout
    )
    assert shown["variants"][-1]["model_calls"] > 140


def test_best_first_has_a_ceiling_of_its_own_which_no_saved_run_is_given():
    config = Config(search="best-first")
    assert (config.iterations, config.max_calls) == (70, 3_000)
    assert SavedSettings(search="best-first", iterations=None, max_calls=None).max_calls is None


def variant(name, scores):
    tasks = [
        TaskResult(id=str(n), domain="", status="error" if score is None else "scored", score=score)
        for n, score in enumerate(scores)
    ]
    return VariantRuns(name, {}, [Summary(tasks=tasks)])


@pytest.mark.parametrize(
    ("winner", "loser", "different"),
    [
        ([1] * 10, [0] * 10, True),
        ([1] * 10, [None] * 10, False),
        ([1] * 10, [None] * 5 + [0] * 5, False),
        ([1] * 10, [None] * 2 + [0] * 8, True),
        ([1] * 7 + [None] * 9, [0] * 7 + [None] * 9, True),
        ([1] * 7 + [0] * 9, [0] * 7 + [None] * 9, False),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_no_winner_is_named_where_errors_could_account_for_the_difference(winner, loser, different, order):
    [found] = Comparison.of([variant("a", winner), variant("b", loser)][::order]).differences
    assert (found.p < 0.05, found.different) == (True, different)
    assert different or "the errors of b" in found.confound


class Editor(toy.Speller):
    """While the first variant runs, it edits a task, adds one and rewrites the judge's prompt."""

    async def propose(self, call, path, reflection):
        toy.write_tasks(Path("toys"), "a", "b", instruction="b")
        Path("judge.md").write_text("You judge harshly.")
        return await super().propose(call, path, reflection)


@pytest.mark.slow
def test_files_that_are_edited_between_variants_are_read_once(server):
    server.answer = chat
    toy.write_tasks(Path("toys"), "a")
    Path("judge.md").write_text("You judge.")
    parts = (
        f"--env tests.toy:Backend --policy {__name__}:Editor --model openai/stand-in --judge-prompt judge.md"
    )
    compare(f"toys {parts} --iterations 1 --vary backup=max,mean --out c")
    starts = [json.loads(file.read_text().partition("\n")[0]) for file in Path("c").glob("*/*/journals/*")]
    assert [(start["spec"]["task"]["instruction"], start["prompts"]["judge"]) for start in starts] == [
        ("a", "You judge.")
    ] * 2


def unfinish(journal):
    journal.write_text(journal.read_text().partition("\n")[0] + "\n")


@pytest.mark.slow
def test_a_comparison_is_not_resumed_with_another_budget():
    toy.write_tasks(Path("toys"), "ab", "ba")
    compare("toys --vary backup=max,mean --iterations 1 --out c", *TOY)
    for journal in Path("c").glob("*/*/journals/00002*"):
        unfinish(journal)
    refusal = compare("toys --vary backup=max,mean --iterations 9 --out c", *TOY, status=2).stderr
    assert "iterations was 1 and is now 9" in refusal
    compare("toys --vary backup=max,mean --iterations 1 --out c", *TOY)


@pytest.mark.slow
def test_a_saved_run_with_mixed_budgets_wins_nothing():
    toy.write_tasks(Path("toys"), *WORDS)
    for out in "ab":
        alpha("run", "toys", *TOY, "--iterations", "1", "--out", out)
    for journal in sorted(Path("b/journals").iterdir())[1:]:
        unfinish(journal)
    alpha("run", "toys", *TOY, "--out", "b")
    assert (
        "Neither can be called better: not all the tasks of b had the same iterations."
        in compare("a b").stdout
    )


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ({}, "b is better."),
        ({"notes": "edited"}, "Neither can be called better: the tasks that were not the same"),
    ],
)
@pytest.mark.slow
def test_saved_runs_of_edited_tasks_have_no_winner(fields, verdict):
    alpha("run", toy.write_tasks(Path("toys"), *WORDS), *TOY, "--iterations", "1", "--out", "a")
    alpha("run", toy.write_tasks(Path("toys"), *WORDS, **fields), *TOY, "--out", "b")
    assert verdict in compare("a b").stdout


@pytest.mark.slow
def test_a_task_whose_state_no_reset_restores_is_not_compared():
    toy.write_tasks(Path("toys"), *("a" * n for n in range(1, 4)), config=ONLINE)
    refusal = compare("toys --vary max-steps=1,2", *TOY, status=2).stderr
    assert "aa: no reset restores its state outside the environment" in refusal
    for steps in "12":
        alpha("run", "toys", *TOY, "--max-steps", steps, "--out", steps)
    assert "one run may have inherited another's: a, aa, aaa." in compare("1 2").stdout


@pytest.mark.parametrize(("flags", "known"), [("", [True, False]), ("--no-cache", [True, True])])
@pytest.mark.slow
def test_the_time_of_a_variant_that_shared_replies_is_unknown(server, flags, known):
    server.answer = chat
    toy.write_tasks(Path("toys"), "a")
    line = (
        f"toys --env tests.toy:Backend --model openai/stand-in --iterations 1 --vary backup=max,mean {flags}"
    )
    shown = json.loads(compare(line, "--json").stdout)
    assert [variant["seconds"] is not None for variant in shown["variants"]] == known


@pytest.mark.slow
def test_a_comparisons_file_that_the_user_has_edited_is_not_replaced():
    toy.write_tasks(Path("toys"), "a")
    compare("toys --vary backup=max,mean --out c", *TOY)
    Path("c/variants.csv").write_text("mine")
    assert (
        "variants.csv has been changed"
        in compare("toys --vary backup=max,mean --out c", *TOY, status=2).stderr
    )
    assert Path("c/variants.csv").read_text() == "mine"


@pytest.mark.slow
def test_of_two_comparisons_in_one_folder_only_one_is_saved():
    both = [
        subprocess.Popen(
            [ALPHA, "compare", "sim:30", "--vary", vary, "--out", "c", "--json"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        for vary in ("backup=max,mean", "width=2,3")
    ]
    printed = {process.communicate()[0]: process.returncode for process in both}
    assert printed == {Path("c/comparison.json").read_bytes(): 0, b"": 2}
