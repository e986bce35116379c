"""The plug-ins in examples/, which use public names alone."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

import alpha
from examples.puct import PUCT
from tests import toy
from tests.command import alpha as command

ROOT = Path(__file__).parents[1]
SWITCHES = [ROOT / "examples/switches.txt", "--env", "examples.switches:Switches"]

pytestmark = pytest.mark.usefixtures("own_folder")


@pytest.mark.parametrize("file", sorted(ROOT.glob("examples/*.py")), ids=lambda file: file.name)
def test_each_is_short_and_uses_only_public_names(file):
    assert len(file.read_text().splitlines()) < 40
    nodes = [*ast.walk(ast.parse(file.read_text()))]
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    others = {*sys.stdlib_module_names, "datasets", "gui_agents", "trl"}
    assert {name for name in imported if name.split(".")[0] not in others} <= {"alpha"}
    used = {n.attr for n in nodes if isinstance(n, ast.Attribute) and ast.unparse(n.value) == "alpha"}
    assert used <= {*alpha.__all__}


@pytest.mark.parametrize(
    "words",
    [
        ["sim:20", "--vary", "select=alpha-uct,examples.puct:PUCT", "--option", "c_puct=2"],
        ["sim:20", "--backup", "examples.power_mean:PowerMean", "--vary", "power=1,16"],
        ["sim:20", "--vary", "search=mcts,examples.beam:Beam", "--option", "beam-size=3"],
        [*SWITCHES, "--vary", "search=greedy,mcts"],
        [*SWITCHES, "--judge", "examples.novelty:Novelty", "--iterations", "3", "--vary", "decay=0.1,0.9"],
    ],
    ids=["selection", "backup", "strategy", "environment", "judge"],
)
def test_each_runs_through_a_comparison(words):
    first, second = json.loads(command("compare", *words, "--json", "--out", "out").stdout)["variants"]
    assert (first["errors"], second["errors"]) == (0, 0)
    assert second["success_rate"] > 0
    if "decay=0.1,0.9" in words:
        scores = [
            next(alpha.read_run(run)).tree.nodes[1].score for run in sorted(Path("out").glob("*/seed-0"))
        ]
        assert scores == pytest.approx([0.72, 0.08])
    else:
        assert first["model_calls"] != second["model_calls"]


def test_the_prior_of_puct_is_how_often_a_step_was_sampled():
    summary = alpha.run("sim:3", alpha.Config(select=PUCT, preset="adaptive"))
    histories = [*alpha.read_run(summary.out)]
    assert any(each.child for h in histories for event in h.expansions for each in event.duplicates)
    for history in histories:
        proposed = sum(call.key.role == "policy" for call in history.calls)
        assert sum(node.samples for node in history.tree.nodes[1:]) == proposed
    tree = toy.tree((0, [0.5, 0.5]))
    tree.nodes[2].samples = 3
    rule = PUCT(alpha.Config(select=PUCT, c_puct=1))
    # 0.5 + share * sqrt(2) / 2
    assert [rule.priority(tree.root, n) for n in tree.nodes[1:]] == pytest.approx([0.6768, 1.0303], abs=1e-4)


def test_the_api_reference_is_that_of_the_docstrings():
    made = subprocess.run(
        [sys.executable, ROOT / "scripts/api_reference.py"], capture_output=True, check=True
    )
    assert made.stdout == (ROOT / "docs/api.md").read_bytes()
