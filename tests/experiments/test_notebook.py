from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import alpha
from alpha import Config, InputError
from tests import toy
from tests.trial.judges import Truthful

pytestmark = pytest.mark.usefixtures("own_folder")

NOTEBOOK = Path(__file__).parents[2] / "examples/pilot_to_paper.ipynb"


@pytest.mark.slow
def test_the_example_goes_from_a_pilot_to_the_table_and_the_curve():
    notebook = NotebookClient(nbformat.read(NOTEBOOK, 4), timeout=600).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = {
        kind: "".join(o.get("data", {}).get(kind, "") for o in outputs)
        for kind in ("text/markdown", "text/html", "image/png")
    }
    assert "| backup=mean |" in shown["text/markdown"]
    assert "#0 The first state" in shown["text/html"]
    assert shown["image/png"].startswith("iVBOR")
    assert [output["text"] for output in outputs if output.get("name") == "stderr"] == []
    assert [len([*Path("runs").glob(f"*/{name}")]) for name in ("results.tex", "runs.csv")] == [1, 1]


async def test_inside_an_event_loop_run_says_what_to_use_and_the_rest_just_work():
    with pytest.raises(RuntimeError, match=r"await alpha\.run_async"):
        alpha.run("sim:1")
    summary = await alpha.run_async("sim:3", Config(out="run"))
    assert alpha.audit("run").success_rate == summary.success_rate
    [truthful] = (each for each in alpha.judge("run", judges=[Truthful]).judges if each.name != "recorded")
    assert truthful.accuracy.value == 1

    tasks, nodes, calls = (
        pd.DataFrame(read("run")) for read in (alpha.task_records, alpha.node_records, alpha.call_records)
    )
    assert [*tasks.task] == ["sim-1", "sim-2", "sim-3"]
    assert [*nodes.groupby("task").size()] == [*tasks.nodes]
    assert [*calls.groupby("task").size()] == [*tasks.model_calls]
    assert not any(
        isinstance(cell, dict | list | tuple) for frame in (tasks, nodes, calls) for cell in frame.values.flat
    )


def test_a_task_may_be_a_dict_and_its_screens_and_tree_display():
    task = {"id": "t", "instruction": "ab", "evaluator": {"func": "spelled", "goal": "ab"}}
    assert alpha.run(task, Config(**toy.SETTINGS, out="run")).success_rate == 1
    assert len(alpha.run([task, task | {"id": "u"}], Config(**toy.SETTINGS, out="run")).tasks) == 2
    with pytest.raises(InputError, match=r"the dict with the id 't' is not a valid task: .*'confg'"):
        alpha.run(task | {"confg": []}, Config(**toy.SETTINGS))
    history = next(alpha.read_run("run"))
    assert history.chosen.observation._repr_png_() == toy.screen("ab").screenshot.png
    assert history._repr_html_().count("<tr>") == len(history.tree.nodes) + 1
    assert "<b>" not in toy.tree((0, [("<b>", 0.5)]))._repr_html_()
