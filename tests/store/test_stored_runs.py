"""Runs that version 0.1.0 saved, and runs whose parts are absent."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import alpha
from alpha.store.history import VERSION
from alpha.store.runs import read_summary
from tests.command import alpha as command
from tests.test_seeded_trees import SEARCHES, described, pinned

SIMULATED = Path(__file__).with_name("format-1-simulated")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


def test_a_stored_run_of_format_1_is_read_whole(out):
    shutil.copytree(Path(__file__).with_name("format-1"), out)
    stored = json.loads((out / "summary.json").read_text())
    read = read_summary(out).model_dump(mode="json")
    for old, new in zip(stored["tasks"], read["tasks"], strict=True):
        # Its policy and judge are a user's own, and recorded no calls.
        cost = {"cost_usd": None} if old["iterations"] else {}
        roles = {
            role: {name: new["roles"][role][name] for name in each} for role, each in old["roles"].items()
        }
        assert {name: new[name] for name in old} | {"roles": roles} == old | cost
        assert roles.keys() == new["roles"].keys()
    assert [task["status"] for task in read["tasks"]] == ["scored", "error", "interrupted"]
    histories = list(alpha.read_run(out))
    assert (histories[0].audit[histories[0].chosen.id].score, histories[0].resumes) == (1, 1)


@pytest.mark.parametrize("name", ["mean", "best-of-n"])
def test_a_stored_search_has_its_values_and_figures(name):
    stored = json.loads((SIMULATED / name / "summary.json").read_text())
    summary = read_summary(SIMULATED / name)
    assert [*described(name, summary)] == pinned(name)[:1]
    read = summary.model_dump(mode="json")
    assert {key: read[key] for key in ("protocol", "models", "cost_usd")}.items() <= stored.items()


def test_a_run_whose_tasks_ran_under_two_versions_says_so(out):
    shutil.copytree(SIMULATED / "mean", out)
    assert read_summary(out).mixed_versions == ()
    assert alpha.run("sim:2", alpha.Config(out=out, **SEARCHES["mean"])).mixed_versions == ("0.1.0", VERSION)


@pytest.mark.parametrize("name", ["mean", "best-of-n"])
def test_a_stored_search_is_resumed_to_the_same_tree(name, out):
    shutil.copytree(SIMULATED / name, out)
    [journal] = out.glob("journals/*")
    lines = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(b"".join(lines[: len(lines) // 2]))
    summary = alpha.run("sim:1", alpha.Config(out=out, **SEARCHES[name]))
    assert summary.tasks[0].resumes == 1
    # A resume takes resets of its own.
    assert next(described(name, summary)).split("calls")[0] == pinned(name)[0].split("calls")[0]


def test_a_setting_that_this_version_does_not_know_is_kept(out):
    alpha.run("sim:1", alpha.Config(out=out, iterations=2))
    [journal] = out.glob("journals/*")
    journal.write_text(journal.read_text().replace('"config":{', '"config":{"from_the_future":[1],', 1))
    assert next(alpha.read_run(out)).started.config.from_the_future == [1]


@pytest.mark.usefixtures("own_folder")
@pytest.mark.slow
def test_a_run_is_read_and_reported_where_its_parts_are_absent():
    shutil.copytree(Path(__file__).parents[2] / "examples", "mine")
    parts = {"select": "puct:PUCT", "backup": "power_mean:PowerMean", "judge": "novelty:Novelty"}
    flags = [f"--{kind}=mine.{name}" for kind, name in parts.items()]
    flags += ["--env=mine.switches:Switches", "--option=power=2", "--iterations=4"]
    command("run", "mine/switches.txt", *flags, "--out=a")
    command("run", "mine/switches.txt", "--search=mine.beam:Beam", *flags[1:], "--out=b")
    # Anything that imported one of them would now fail.
    shutil.rmtree("mine")
    for run in "ab":
        command("report", run)
        assert "PowerMean" in Path(run, "report/1.html").read_text()
        command("export", run, "--by=evaluator", "--observation=both")
        assert "again" not in command("judge", run, "--judge=local").stdout
        for node in (node for history in alpha.read_run(run) for node in history.tree.nodes):
            scores = [each.score for each in below(node) if each.score is not None]
            assert node.value == pytest.approx((sum(score**2 for score in scores) / len(scores)) ** 0.5)
    assert "search (mcts, mine.beam:Beam)" in command("compare", "a", "b").stdout


def test_reading_a_run_imports_no_part():
    program = f"from alpha.store.runs import *; read_summary(Path({str(SIMULATED / 'mean')!r}))"
    done = subprocess.run(
        [sys.executable, "-c", f"{program}; import sys; print(*sys.modules)"], capture_output=True, check=True
    )
    loaded = set(done.stdout.decode().split())
    assert "alpha.store.summary" in loaded
    assert not loaded & {"alpha.runs", "alpha.strategies", "alpha.sim", "alpha.policies", "judges"}


def below(node):
    return [node, *(each for child in node.children for each in below(child))]


@pytest.mark.parametrize("own_password", [False, True])
def test_a_stored_run_says_whether_it_had_a_password(own_password, out):
    shutil.copytree(Path(__file__).with_name("format-1"), out)
    for journal in out.glob("journals/*"):
        field = f'"own_password":{json.dumps(own_password)},"config":{{'
        journal.write_text(journal.read_text().replace('"config":{', field))
    histories = list(alpha.read_run(out))
    assert histories[0].resumes == 1
    assert {history.started.declared.secrets for history in histories} == {
        ("client_password",) * own_password
    }


def test_a_stored_search_had_the_only_selection_rule_that_there_was(out):
    shutil.copytree(SIMULATED / "mean", out)
    assert alpha.run("sim:1", alpha.Config(out=out, select="alpha-uct", **SEARCHES["mean"])).success_rate == 1
    with pytest.raises(alpha.InputError, match=r"select was alpha-uct and is now examples\.puct:PUCT"):
        alpha.run("sim:1", alpha.Config(out=out, select="examples.puct:PUCT", **SEARCHES["mean"]))
