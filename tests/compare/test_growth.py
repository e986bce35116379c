"""A pilot grows into the study."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import alpha
from alpha import Config, InputError
from alpha.comparisons.comparison import Comparison, Difference, Look
from tests import toy
from tests.command import alpha as command
from tests.runs.models import findings, varied

pytestmark = pytest.mark.usefixtures("own_folder")

PAID = {"env": "tests.toy:Backend", "model": "openai/gpt-5.4-mini", "iterations": 3, "dedup": False}


def test_a_run_gains_tasks_and_equals_one_made_at_once():
    for tasks in ("sim:3", "sim:2-3 sim:1-4", "sim:1-6"):
        grown = alpha.run(tasks.split(), Config(out="grown"))
    at_once = alpha.run("sim:6", Config(out="whole"))
    assert findings("grown") == findings("whole")
    assert (grown.success_rate, [task.resumes for task in grown.tasks]) == (at_once.success_rate, [0] * 6)
    assert (
        "Finished already, and left out below: 6 tasks"
        in command("run", "sim:7", "--out=grown", "--dry-run").stdout
    )
    with pytest.raises(InputError, match="left out: sim-6"):
        alpha.run("sim:5", Config(out="grown"))
    Path("grown/journals/00006-sim-6.jsonl").unlink()
    with pytest.raises(InputError, match="lacks 1 of its 6 journals"):
        next(alpha.read_run("grown"))


def results(comparison):
    timeless = comparison.model_dump(
        exclude={"variants": {"__all__": {"seconds"}}, "earlier_looks": True, "notes": True}
    )
    return timeless, [row | {"seconds": None} for row in comparison.runs]


@pytest.mark.slow
def test_a_pilot_extended_by_tasks_seeds_values_and_a_setting_equals_the_study_and_pays_once(server):
    server.answer = varied
    toy.write_tasks(Path("toys"), "aa", "ab", "ba")
    study = {"backup": ["mean", "max"], "width": [1, 2, 3]}
    whole = alpha.compare("toys", study, Config(**PAID, out="whole"), seeds=2)
    paid = sorted(request.text for request in server.requests)
    server.requests.clear()

    pilot = alpha.compare("toys", {"width": [2, 3]}, Config(**PAID, id="ab", out="grown"))
    forecast = alpha.forecast("toys", study, Config(**PAID, out="grown"), seeds=2)
    assert (forecast.attempts, forecast.finished, forecast.power.spread.measured) == (34, 2, True)
    for _ in range(2):
        grown = alpha.compare("toys", study, Config(**PAID, out="grown"), seeds=2)
        assert sorted(request.text for request in server.requests) == paid
        assert [dict(look) for look in grown.earlier_looks] == [{"tasks": 1, "seeds": 1, "variants": 2}]
    assert (results(grown), pilot.earlier_looks, whole.earlier_looks) == (results(whole), (), ())
    assert len(paid) <= forecast.model_calls * 2
    assert {row["variant"] for row in alpha.task_records("grown")} == {each.name for each in grown.variants}
    assert "Earlier looks: 1 task, 1 seed, 2 variants." in Path("grown/results.tex").read_text()
    assert len([*Path("grown").glob("*/seed-*")]) == 12
    for smaller in ({"backup": ["mean", "max"], "width": [1, 2]}, {"backup": ["mean", "max"]}):
        with pytest.raises(InputError, match="can gain tasks"):
            alpha.compare("toys", smaller, Config(**PAID, out="grown"), seeds=2)


def test_a_difference_has_to_stay_significant_after_earlier_looks():
    found = Difference(a="a", b="b", delta=0.1, interval=(0, 0.2), p=0.02, p_adjusted=0.02, different=True)
    comparison = Comparison(simulated=True, variants=(), differences=(found,), notes=())
    look = Look(tasks=9, seeds=1, variants=2)
    assert [comparison.after((look,) * n).differences[0].different for n in range(3)] == [True, True, False]


@pytest.mark.slow
def test_earlier_looks_stand_beside_p_and_a_dry_run_starts_nothing():
    def compare(line, status=0):
        return command("compare", *line.split(), "--out", "c", status=status)

    forecast = json.loads(compare("sim:9 --vary backup=max,mean --seeds 2 --dry-run --json").stdout)
    assert (forecast["model_calls"], forecast["power"]["spread"]["measured"]) == (139 * 36, False)
    assert not Path("c").exists()
    pilot = compare("sim:9 --vary backup=max,mean").stdout
    assert "with 80% power. Detecting 5 points would take about" in pilot
    assert "look" not in pilot
    assert ", after 1 earlier look)" in compare("sim:12 --vary backup=max,mean --vary width=5,2").stdout
    with Path("c/runs.csv").open() as file:
        rows = [*csv.DictReader(file)]
    assert [*rows[0]][:8] == [
        "task",
        "domain",
        "variant",
        "seed",
        "score",
        "model_calls",
        "cost_usd",
        "seconds",
    ]
    assert len({(row["task"], row["variant"], row["seed"]) for row in rows}) == len(rows) == 48
    for other in (
        "sim:11 --vary backup=max,mean --vary width=5,2",
        "sim:12 --vary backup=max,mean --vary width=5,2 --chunk 2",
    ):
        assert "not a part of this one" in compare(other, status=2).stderr
    assert (
        "after 1 earlier look"
        in Path(json.loads(command("report", "c", "--json").stdout)["path"]).read_text()
    )
    assert "saves none" in command("audit", "c", status=2).stderr


@pytest.mark.slow
def test_a_comparisons_folder_is_audited_and_reported():
    alpha.compare(
        toy.write_tasks(Path("toys"), "ab", "bba"), {"iterations": [1, 9]}, Config(**toy.SETTINGS, out="c")
    )
    shutil.copytree("c", "copy")
    audited = json.loads(command("audit", "c", "--json").stdout)["runs"]
    assert {name: each["causes"] for name, each in audited.items()} == {
        "1-iterations=1/seed-0": {"policy": 2, "judge": 0, "restore": 0},
        "2-iterations=9/seed-0": {"policy": 0, "judge": 0, "restore": 0},
    }
    command("audit", "copy", "--out", "elsewhere")
    for words in (["c"], ["copy", "--out", "elsewhere"]):
        index = Path(json.loads(command("report", *words, "--json").stdout)["path"])
        assert 'href="../1-iterations%3D1/seed-0/report/index.html"' in index.read_text()
        assert (
            "by cause: policy 2" in (index.parent / "../1-iterations=1/seed-0/report/index.html").read_text()
        )
    assert not [*Path("copy").rglob("report")]
