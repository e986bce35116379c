"""`alpha compare`, as a user runs it."""

import csv
import json
from pathlib import Path

import pytest
from PIL import Image

from tests import toy
from tests.command import TOY, alpha

pytestmark = pytest.mark.usefixtures("own_folder")


def compare(line, *more, status=0):
    return alpha("compare", *line.split(), *more, status=status)


def rows(file):
    return list(csv.DictReader(Path(file).read_text().splitlines()))


@pytest.mark.exhaustive
def test_the_same_seed_gives_the_same_figures_and_they_are_saved():
    line = "sim:40 --vary width=5,1 --vary max-calls=30,140 --json"
    first, again, other = (
        json.loads(compare(f"{line} {more}").stdout) for more in ("--out c", "", "--seed 1")
    )
    assert first["differences"] == again["differences"] != other["differences"]
    assert first == json.loads(Path("c/comparison.json").read_text())
    rates = {variant["name"]: variant["success_rate"] for variant in first["variants"]}
    assert len(rates) == len(first["differences"]) == 4
    for each in first["differences"]:
        assert each["delta"] == pytest.approx(rates[each["a"]] - rates[each["b"]])
        assert each["interval"][0] < each["delta"] < each["interval"][1]
    assert {row["name"]: float(row["success_rate"]) for row in rows("c/variants.csv")} == rates
    assert len(rows("c/tasks.csv")) == 160
    assert Image.open("c/spend.png").width > 1000


@pytest.mark.slow
def test_a_warning_is_given_once_for_all_variants_and_workers():
    assert alpha("compare", "sim:2", "--vary", "backup=max,mean").stderr.count("beyond step 20") == 1


@pytest.mark.slow
def test_it_says_which_is_better_or_that_it_cannot_tell():
    assert "search=mcts is better." in compare("sim:60 --vary search=greedy,mcts").stdout
    shown = compare("sim:4 --vary search=greedy,mcts --seeds 3").stdout
    assert "Tasks: 4, simulated. Seeds: 3." in shown
    assert "cannot tell them apart" in shown


@pytest.mark.slow
def test_finished_runs_are_compared_on_the_tasks_that_they_share():
    alpha("run", "sim:6", "--out", "=a")
    alpha("run", "sim:4-9", "--out", "b")
    assert "only the 3 shared of 9" in compare("=a b --out c").stdout
    assert [row["name"] for row in rows("c/variants.csv")] == ["'=a", "b"]
    alpha("run", "sim:20-21", "--out", "apart")
    assert "no task in common" in compare("b apart", status=2).stderr


@pytest.mark.slow
def test_what_differs_between_saved_runs_is_named(tmp_path):
    for out, width, word in (("a", "2", "ab"), ("b", "3", "ba")):
        [file] = toy.write_tasks(tmp_path / f"{out}-toys", "ab").iterdir()
        file.write_text(json.dumps(json.loads(file.read_text()) | {"instruction": word}))
        alpha("run", file, *TOY, "--width", width, "--out", out)
    shown = compare("a b").stdout
    assert "Settings that differ, run by run: width (2, 3)." in shown
    assert "Tasks with one id but different content: ab." in shown


@pytest.mark.slow
def test_a_task_that_a_run_did_not_finish_is_no_failure():
    for out in "ab":
        alpha("run", "sim:3", "--out", out)
    journals = sorted(Path("b/journals").iterdir())
    for journal in journals[1:]:
        journal.write_text(journal.read_text().partition("\n")[0] + "\n")
    shown = json.loads(compare("a b --json").stdout)
    assert [(variant["tasks"], variant["errors"]) for variant in shown["variants"]] == [(1, 0)] * 2
    assert "b has not finished 2 of its 3 tasks." in shown["notes"]
    journals[0].write_text(journals[0].read_text().partition("\n")[0] + "\n")
    assert "b has finished no task" in compare("a b", status=2).stderr


@pytest.mark.slow
def test_the_saved_variants_of_a_comparison_give_its_figures_again(tmp_path):
    toy.write_tasks(tmp_path / "toys", "ab", "bba")
    first = json.loads(compare("toys --vary iterations=1,9 --seeds 2 --out c --json", *TOY).stdout)
    again = json.loads(compare("c/1-iterations=1 c/2-iterations=9 --json").stdout)
    assert [variant["seeds"] for variant in again["variants"]] == [2, 2]
    assert again["differences"][0]["interval"] == first["differences"][0]["interval"]


@pytest.mark.slow
def test_a_setting_with_no_effect_is_pointed_out():
    assert "did exactly the same" in compare("sim:5 --search greedy --vary backup=max,mean").stdout
    assert "did exactly the same" not in compare("sim:5 --vary width=2,5").stdout


def test_an_error_counts_as_0_and_is_named(tmp_path):
    toy.write_tasks(tmp_path / "toys", "ab", "a!")
    shown = compare("toys --vary backup=max,mean", *TOY, status=1).stdout
    assert "50.0%" in shown
    assert "backup=max: 1 not scored" in shown


@pytest.mark.parametrize(("flags", "requests"), [("", 3), ("--no-cache", 5), ("--seeds 2", 6)])
@pytest.mark.slow
def test_variants_share_replies_and_the_samples_of_a_prompt_stay_distinct(server, tmp_path, flags, requests):
    server.answer = lambda _: f"pyautogui.write('{len(server.requests)}')"
    toy.write_tasks(tmp_path / "toys", "ab")
    line = "toys --env tests.toy:Backend --judge tests.toy:Reader --model openai/stand-in --iterations 1"
    shown = json.loads(compare(f"{line} --vary width=2,3 --out c --json {flags}").stdout)
    assert len(server.requests) == requests
    assert [variant["model_calls"] for variant in shown["variants"]] == [2, 3]
    assert json.loads(Path("c/2-width=3/seed-0/summary.json").read_text())["tasks"][0]["nodes"] == 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sim:2 --vary bakup=max,mean", "backup"),
        ("sim:2 --vary backup=max,median", "Unknown backup rule 'median'"),
        ("sim:2 --vary search=mcts,beam", "best-first"),
        ("sim:2 --vary backup=max", "two or more"),
        ("sim:2 --vary backup=max,mean --backup max", "given twice"),
        ("sim:2 --vary backup=max,mean --seeds 501", "1,000 runs"),
        ("sim:2", "--vary KEY=A,B"),
        ("mondya tuesday", "mondya is not a run"),
    ],
)
@pytest.mark.slow
def test_bad_input_is_refused_before_anything_runs(line, message):
    assert message in compare(line, status=2).stderr
    assert not Path("runs").exists()
