import csv
import json
import sys
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

from alpha import InputError
from alpha.cli import application
from tests.command import alpha
from theory import freedman_radius

pytestmark = pytest.mark.usefixtures("own_folder")


@pytest.mark.exhaustive
def test_by_default_every_claim_holds_and_every_control_breaks():
    report = json.loads(alpha("regret", "--json", "--out", "out").stdout)

    assert report["simulated"]
    assert report["skipped"] == []
    verdicts = [(check["should_hold"], check["holds"]) for check in report["checks"]]
    assert verdicts == [(True, True)] * 11 + [(False, False)] * 5
    assert json.loads(Path("out/checks.json").read_text()) == report
    for figure in ("coverage", "regret", "growth", "ratio"):
        assert Path(f"out/{figure}.pdf").read_bytes().startswith(b"%PDF")
        with Image.open(f"out/{figure}.png") as image:
            assert image.width == 1400
    rows = list(csv.DictReader(Path("out/regret.csv").read_text().splitlines()))
    checks = {check["name"]: check["measured"]["value"] for check in report["checks"]}
    last = [row for row in rows if row["series"] == "biased predictor"][-1]
    assert (float(last["x"]), float(last["value"])) == (10_000, checks["biased predictor"])


@pytest.mark.slow
def test_at_twenty_rounds_it_says_that_the_bound_is_empty():
    output = alpha("regret", "--horizon", "20", "--gaps", "0.1,0.2", "--runs", "50", "--seed", "3").stdout
    assert "residual, known variance does not apply: the bound is no lower than" in output
    assert "Simulated: K = 3, T = 20, 50 runs, seed 3." in output


@pytest.mark.slow
def test_a_claim_that_fails_exits_1(monkeypatch):
    monkeypatch.setattr("theory.coverage.freedman_radius", lambda *each: freedman_radius(*each) / 2)
    result = CliRunner().invoke(application(["regret"]), ["regret", "--horizon", "20"])
    assert result.exit_code == 1
    assert "Not as expected: 2." in result.stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--arms 1", "arms must be from 2"),
        ("--arms 1000000000", "arms must be from 2 to 1,000"),
        ("--arms 4 --gaps 0.1,0.2", "2 gaps make 3 arms"),
        ("--gaps 0", "gaps must be from"),
        ("--gaps nan", "gaps"),
        ("--gaps wide", "gaps must be numbers"),
        ("--horizon 4", "horizon must be at least 5"),
        ("--horizon 1000000000", "horizon"),
        ("--horizon 1000000 --runs 10000", "arms x horizon x runs must be at most"),
        ("--variance 0.3", "variance must be from 0 to 0.25"),
        ("--runs 1", "runs"),
        ("--seed -1", "seed"),
    ],
)
@pytest.mark.slow
def test_an_impossible_parameter_is_refused_by_name(flags, message):
    assert message in alpha("regret", *flags.split(), status=2).stderr
    assert not Path("runs").exists()


OWN = """
import numpy as np

print("loading")
number = 3

def rewards(rng, means, runs):
    print("drawing")
    while True:
        mood = rng.uniform(-0.3, 0.3, (runs, 1))
        yield means + mood + rng.uniform(-0.1, 0.1, (runs, len(means))), mood

def predictor(mood):
    return mood

def in_turn(tally):
    return -tally.pulls

def doubled(rng, means, runs):
    while True:
        yield np.tile(2 * means, (runs, 1)), None

def unpaired(rng, means, runs):
    yield np.tile(means, (runs, 1))

def crashing(rng, means, runs):
    yield 1 / 0

def flat(mood):
    return mood.ravel()

def nothing(*_):
    pass
"""
SMALL = "--gaps 0.3 --arms 3 --horizon 400 --runs 20 --out out"
SPREAD = "--variance 0.01 --reach 0.1"


@pytest.fixture
def invoke(own_folder, monkeypatch):
    """Runs the command in this process, beside the module `mine`."""
    Path("mine.py").write_text(OWN)
    monkeypatch.syspath_prepend(Path.cwd())
    yield lambda flags: CliRunner().invoke(application(["regret"]), f"regret {SMALL} {flags}".split())
    sys.modules.pop("mine", None)


def test_your_own_rewards_and_predictor_get_plots_and_verdicts(invoke):
    result = invoke(f"--rewards mine:rewards --predictor mine:predictor {SPREAD} --json")
    report = json.loads(result.stdout)
    assert result.exit_code == 0
    assert [check["holds"] for check in report["checks"]] == [True] * 3
    assert report["own"] == ["--rewards mine:rewards", "--predictor mine:predictor"]
    assert "sqrt(ln T / n)" in report["standard_uct"]
    plots = {f"{name}.{kind}" for name in ("regret", "growth", "ratio") for kind in ("png", "pdf", "csv")}
    assert {file.name for file in Path("out").iterdir()} == {"checks.json", *plots}


def test_your_own_index_that_breaks_the_bound_exits_1(invoke, monkeypatch):
    monkeypatch.setattr("theory.files.FIGURES", {})
    result = invoke("--index mine:in_turn")
    assert result.exit_code == 1
    assert "Not as expected: 3." in result.stdout
    assert "Standard UCT is Hoeffding's index on the raw scores, mean + sqrt(ln T / n)" in result.stdout
    assert " at T = 100; " in result.stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (f"--rewards mine:doubled {SPREAD}", "measured 0.6, 0.6; stated 0.3, 0.3"),
        (f"--rewards mine:unpaired {SPREAD}", "rewards must yield a pair"),
        (f"--rewards mine:crashing {SPREAD}", "mine.py, line 27: ZeroDivisionError"),
        (f"--rewards mine:nothing {SPREAD}", "The reward process 'mine:nothing' failed: TypeError"),
        (f"--predictor mine:flat {SPREAD}", "Cannot subtract the prediction"),
        (f"--predictor mine:nothing {SPREAD}", "Cannot subtract the prediction"),
        ("--rewards mine:rewards --reach 0.1", "give --variance and --reach"),
        ("--predictor mine:predictor --variance 0.1", "give --variance and --reach"),
        ("--reach 0.1", "--reach applies only with"),
        ("--index mine:in_turn --reach -1", "reach must be"),
        ("--index mine:in_turn --variance -1", "variance must be"),
        ("--index mine", "should be given as module:attribute"),
        ("--index mine:absent", "Cannot load the index 'mine:absent'"),
        ("--index mine:number", "should be a function"),
        ("--index mine:nothing", "index must have the shape"),
        ("--index mine:rewards", "The index 'mine:rewards' failed: TypeError"),
    ],
)
def test_a_faulty_function_of_your_own_is_bad_input(invoke, flags, message):
    error = invoke(flags).exception
    assert isinstance(error, InputError)
    assert message in str(error)
    assert not list(Path().glob("out/*"))
