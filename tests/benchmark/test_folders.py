"""Benchmarks as folders of data, pooled from runs or from OSWorld's results."""

import json
from pathlib import Path

import pytest

from alpha import Config, InputError, run
from alpha.benchmark.osworld_results import questions_of_results, result_folders
from alpha.benchmark.reading import questions_of_benchmark
from alpha.benchmark.runs import questions_of_run
from tests import toy
from tests.command import TOY, alpha

pytestmark = pytest.mark.usefixtures("own_folder")

WORDS = ("ab", "ba", "aab", "abb", "aba", "baa", "aa", "bb")
READER = ("--judge", "tests.toy:Reader")


def printed(*words, status=0):
    return json.loads(alpha(*words, "--json", status=status).stdout)


def rows(folder="bench"):
    return {
        file.stem: [*map(json.loads, file.read_text().splitlines())] for file in Path(folder).glob("*.jsonl")
    }


@pytest.fixture
def bench():
    run(toy.write_tasks(Path("words"), *WORDS), Config(**toy.SETTINGS, out="run"))
    alpha("audit", "run")
    return printed("benchmark", "run", "--out", "bench")


@pytest.mark.slow
def test_a_benchmark_holds_what_its_run_did_split_by_task_and_names_no_code(bench, monkeypatch, tmp_path):
    def contents(questions):
        sets = [(q.load(), q.case.candidates) for q in questions if q.case.labelled]
        return sorted(
            (
                s.task.id,
                s.path.model_dump_json(),
                sorted(
                    (repr(c), k.better is None, bool(k.better)) for c, k in zip(s.chunks, known, strict=True)
                ),
            )
            for s, known in sets
        )

    assert contents(questions_of_benchmark(Path("bench"), "")) == contents(questions_of_run(Path("run")))
    tasks = {split: {row["task"] for row in own} for split, own in rows().items()}
    assert sorted([*tasks["tune"], *tasks["held_out"]]) == sorted(WORDS)
    assert not any(b"tests.toy" in file.read_bytes() for file in Path("bench").rglob("*.*"))
    held_out = printed("judge", "bench", "--split", "held-out", *READER)
    assert (held_out["sets"], held_out["judges"][0]["good_first"]["value"]) == (len(rows()["held_out"]), 1)
    assert "Choose another --out" in alpha("benchmark", "run", "--out", "bench", status=2).stderr

    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    from datasets import load_dataset

    loaded = load_dataset("bench", cache_dir=tmp_path / "cache")
    assert {split: [*loaded[split]] for split in loaded} == rows()


@pytest.mark.exhaustive
def test_a_comparison_is_pooled_with_each_set_once(bench):
    alpha("compare", "words", *TOY, "--vary", "backup=max,mean", "--out", "both")
    for folder in Path("both").glob("*/seed-*"):
        alpha("audit", folder)
    assert printed("benchmark", "both", "run", "bench", "--out", "pooled")["splits"] == bench["splits"]


class Talks(toy.Speller):
    async def propose(self, call, path, reflection):
        words = {"summary": "So far.", "doubt": True, "targets": ("a",), "reasoning": "Hm.", "state": [1]}
        return (await super().propose(call, path, reflection)).model_copy(update=words)


@pytest.mark.slow
def test_a_set_is_the_same_to_a_judge_in_its_run_and_in_a_benchmark():
    run(toy.write_tasks(Path("words"), "ab"), Config(**toy.SETTINGS | {"policy": Talks}, out="run"))
    alpha("audit", "run")
    alpha("benchmark", "run", "--out", "bench")
    saved = [question.load() for question in questions_of_benchmark(Path("bench"), "")]
    assert {each.chunks[0][0].proposal.summary for each in saved} == {"So far."}
    assert {each.digest for each in saved} <= {each.load().digest for each in questions_of_run(Path("run"))}


@pytest.mark.slow
def test_a_faulty_benchmark_is_refused_with_its_line(bench):
    Path("private.png").write_bytes(toy.screen("x").screenshot.png)
    Path("bench/link.png").symlink_to("../private.png")
    good, file = rows()["tune"][0], Path("bench/tune.jsonl")
    faults = {
        "leads out of": [{"start": {"image": name}} for name in ("../private.png", "link.png")],
        "is not a file": [{"start": {"image": "absent"}}],
        "in format 2": [{"format": 2}],
        "candidates": [{"candidates": []}],
        "judge": [{"judge": "os:system"}],
    }
    for message, changes in faults.items():
        for change in changes:
            file.write_text(f"\ufeff{json.dumps(good)}\r\n\r\n{json.dumps(good | change)}\r\n")
            with pytest.raises(InputError, match=f"line 3: .*{message}"):
                [*questions_of_benchmark(Path("bench"), "")]
    file.write_text(json.dumps(good))
    Path("bench", good["start"]["image"]).write_text("no image")
    assert "is not a whole PNG" in alpha("judge", "bench", *READER, status=2).stderr


def result(id, score, *actions):
    """As OSWorld's runner writes it. A number starts another attempt."""
    (folder := Path("results/pyautogui/screenshot/model/os", id)).mkdir(parents=True)
    Path("examples/os").mkdir(parents=True, exist_ok=True)
    Path(f"examples/os/{id}.json").write_text(json.dumps({"id": id, "instruction": f"Do {id}."}))
    lines, number = [], 0
    for index, action in enumerate(actions):
        number = action if isinstance(action, int) else number + 1
        if not isinstance(action, int):
            (folder / (name := f"step_{number}_{index}.png")).write_bytes(toy.screen(name).screenshot.png)
            lines.append(
                {"step_num": number, "action": action, "reward": 0, "info": {}, "screenshot_file": name}
            )
    (folder / "traj.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    if score is not None:
        (folder / "result.txt").write_text(f"{score}\n")


@pytest.mark.slow
def test_osworlds_results_are_labelled_finished_paths():
    click = "import pyautogui\npyautogui.click(5, 5)"
    result("solved", 1.0, click, {"name": "computer", "command": "pyautogui.press('a')\n"}, "DONE")
    result("claimed", 0, click, "import os; os.remove('examples')", {"action_type": "DONE"})
    result("ran-out", "True", click, click)
    result("gave-up", 0.0, click, click, "DONE", 0, "FAIL")
    result("unscored", None, click)
    Path("results/a.solution.txt").touch()
    found = {
        q.case.task: q for q in questions_of_results(result_folders(Path("results")), Path("examples"), "")
    }
    steps = {id: [step.proposal for step in question.load().chunks[0]] for id, question in found.items()}
    assert {id: [each.actions[0].kind for each in own] for id, own in steps.items()} == {
        "solved": ["keys", "done"],
        "claimed": ["wait", "done"],
        "ran-out": ["click", "done"],
        "gave-up": ["fail"],
    }
    assert [step.proposal.actions[0].kind for step in found["solved"].load().path.steps] == ["click"]
    assert "os.remove" in steps["claimed"][0].intent
    assert "--tasks DIR" in alpha("judge", "results", *READER, status=2).stderr
    done = alpha(
        "judge", "results", "--tasks", "examples", "--judge", "tests.trial.judges:Credulous", "--json"
    )
    assert "no score in a result.txt: 1" in done.stderr
    [judge] = (figures := json.loads(done.stdout))["judges"]
    assert [judge[name]["value"] for name in ("false_done", "false_fail", "accuracy")] == [1, 0, 0.75]
    page = Path(figures["page"]).read_text()
    assert ("Do claimed." in page, "Do solved." in page) == (True, False)
    assert "&lt;b&gt;It says so." in page
