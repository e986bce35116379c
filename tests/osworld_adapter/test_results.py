"""OSWorld's result folders, as its scripts read them."""

import asyncio
import json
import shutil
from pathlib import Path
from statistics import fmean

import pytest

import alpha
from alpha import Config, InputError
from alpha.actions import Click, Done, Type, Wait
from osworld_adapter.runner_code import RunnerCode
from tests import toy
from tests.runs.models import chat

pytestmark = pytest.mark.usefixtures("own_folder")


async def run(*words, out="run", stop_at=None, **settings):
    def watch(history, event):
        if history.started.spec.task.id == stop_at and event.event == "expanded":
            running.cancel()

    config = Config(**{**toy.SETTINGS, "out": out, "result_dir": "results", **settings})
    running = asyncio.create_task(alpha.run_async(toy.write_tasks(Path("os"), *words), config, watch=watch))
    await asyncio.wait([running])
    return running.cancelled() or running.result()


class TypesAll:
    def __init__(self, resources):
        pass

    async def propose(self, call, path, reflection):
        return alpha.Proposal(actions=(Done() if path.steps else Type(text="a<"),))


def scores(root="results"):
    return {file.parent.name: float(file.read_text()) for file in Path(root).rglob("result.txt")}


def contents(root="results"):
    return {file: file.read_bytes() for file in Path(root).rglob("*") if file.is_file()}


def without_owners():
    """As a run of format 1 may have left them: no owner on record, and no result.txt for an error."""
    for file in (Path("run/run.id"), *Path("results").rglob(".alpha-run")):
        file.unlink()
    for file in sorted(Path("results").rglob("traj.jsonl")):
        if "unfinished" in file.read_text():
            shutil.rmtree(file.parent)
        elif "Error" in file.read_text():
            file.with_name("result.txt").unlink()


async def test_a_chosen_path_is_written_as_osworlds_runner_writes_it():
    await run("ab", "../a!")
    failed, solved = sorted(Path("results/pyautogui/screenshot/tests.toy:Speller/os").iterdir())
    lines = [json.loads(line) for line in (solved / "traj.jsonl").read_text().splitlines()]
    assert [(line["step_num"], line["action"], line["done"], line["info"]) for line in lines] == [
        (1, "pyautogui.write('a')", False, {}),
        (2, "pyautogui.write('b')", False, {}),
        (3, "DONE", True, {"done": True}),
    ]
    assert (solved / lines[0]["screenshot_file"]).read_bytes() == toy.screen("a").screenshot.png
    assert (solved / "result.txt").read_text() == "1.0\n"
    assert json.loads((failed / "traj.jsonl").read_text()) == {"Error": "OSError: the desktop crashed"}


async def test_a_folder_that_holds_the_code_of_an_earlier_release_is_still_its_runs():
    await run("a<", policy=TypesAll)
    [file] = Path("results").rglob("traj.jsonl")
    first, *others = map(json.loads, file.read_text().splitlines())
    assert first["action"] == "pyautogui.write('a'); pyautogui.hotkey('shift', ',')"
    for action in (first["action"], "pyautogui.write('a<')"):
        file.write_text("".join(f"{json.dumps(line)}\n" for line in ({**first, "action": action}, *others)))
        file.with_name(".alpha-run").unlink(missing_ok=True)
        await run("a<", policy=TypesAll)
    file.write_text(file.read_text().replace("write('a<')", "write('b<')"))
    with pytest.raises(InputError, match="another run"):
        await run("a<", policy=TypesAll)


def test_a_step_that_waits_longer_than_osworld_allows_is_cut_into_lines():
    lines = RunnerCode().step([Wait(seconds=60), Wait(seconds=50), Click(at=(1, 2))])
    assert [*lines] == ["time.sleep(60)", "time.sleep(50); time.sleep(0.5); pyautogui.click(1, 2)"]


async def test_their_mean_is_the_summarys_whatever_became_of_each_task():
    words = ("ab", "a!", "b?", "ba", "aab")
    await run(*words, skip_unrunnable=True, stop_at="ba")
    assert scores() == {"ab": 1, "a!": 0, "b?": 0, "ba": 0, "aab": 0}
    assert json.loads(Path("run/summary.json").read_text())["success_rate"] == 0.2
    summary = await run(*words, skip_unrunnable=True)
    assert fmean(scores().values()) == summary.success_rate == 0.6


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("org/name", "org/name"),
        (f"{'long-' * 20}checkpoint-1500", f"{'long-' * 20}checkpoint-1500"),
        ("/models/../tuned", "models/_./tuned"),
    ],
)
async def test_the_models_name_is_joined_as_osworlds_scripts_join_it(server, monkeypatch, name, folder):
    monkeypatch.setattr("tests.stand_in.MODELS", [name])
    server.answer = chat
    await run("a", model=f"openai/{name}")
    assert Path("results/pyautogui/screenshot", folder, "os/a/result.txt").read_text() == "1.0\n"


async def test_a_name_that_no_folder_can_have_is_refused(server):
    with pytest.raises(InputError, match="too long"):
        await run("a", model=f"openai/{'x' * 256}")


@pytest.mark.parametrize("stop_at", [None, "ab"])
async def test_another_runs_folders_are_refused_even_while_it_is_unfinished(stop_at):
    await run("ab", stop_at=stop_at)
    before = contents()
    with pytest.raises(InputError, match="already holds a result of another run"):
        await run("ab", out="other")
    assert contents() == before


@pytest.mark.parametrize("owners", [True, False])
async def test_a_resumed_run_leaves_alone_what_another_has_written_since(owners):
    await run("ab", stop_at="ab")
    shutil.rmtree("results", ignore_errors=True)
    await run("ab", out="other", iterations=1)
    if not owners:
        without_owners()
    before = contents()
    with pytest.raises(InputError, match="another run"):
        await run("ab")
    await run("ab", result_dir="elsewhere")
    assert (contents(), scores("elsewhere")) == (before, {"ab": 1})


async def test_a_run_keeps_its_folders_when_it_is_moved_and_a_copy_does_not_get_them():
    await run("ab", stop_at="ab")
    shutil.copytree("run", "copy")
    with pytest.raises(InputError, match="another run"):
        await run("ab", out="copy")
    Path("run").rename("moved")
    await run("ab", out="moved")
    assert scores() == {"ab": 1}
    with pytest.raises(InputError, match="another run"):
        await run("ab", out="copy")


async def test_a_copy_of_a_run_has_its_own_results_inside_it():
    await run("ab", stop_at="ab", result_dir="run/results")
    shutil.copytree("run", "copy")
    await run("ab", out="copy", result_dir="copy/results")
    assert (scores("run"), scores("copy")) == ({"ab": 0}, {"ab": 1})


async def test_of_two_runs_that_start_together_one_gets_the_folders():
    summaries = await asyncio.gather(run("ab"), run("ab", out="other", iterations=1), return_exceptions=True)
    [winner] = (each for each in summaries if isinstance(each, alpha.Summary) and not each.stopped)
    assert scores() == {"ab": winner.success_rate}


async def test_folders_with_no_owner_on_record_are_completed_by_their_own_run():
    await run("ab", "a!", "ba", stop_at="ba")
    without_owners()
    await run("ab", "a!", "ba")
    assert scores() == {"ab": 1, "a!": 0, "ba": 1}


async def test_a_retry_replaces_its_own_pictures_and_no_others(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(toy.Line, "evaluate", None)
        await run("ab")
    [folder] = Path("results").glob("*/*/*/os/ab")
    (folder / "step_1_annotated.png").write_text("mine")
    await run("ab", retry_errors=True)
    assert (len([*folder.glob("step_*.png")]), (folder / "step_1_annotated.png").read_text()) == (4, "mine")


async def test_results_agree_with_the_summary_while_a_journal_is_damaged_and_once_it_is_back():
    await run("ab", "ba")
    before, journal = contents(), next(Path("run/journals").glob("00001-*"))
    whole = journal.read_bytes()
    journal.write_bytes(whole.replace(b'"expanded"', b"junk", 1))
    summary = await run("ab", "ba")
    assert (summary.success_rate, scores()) == (0.5, {"ab": 0, "ba": 1})
    assert [file.name for file, content in contents().items() if content != before[file]] == ["result.txt"]
    journal.write_bytes(whole)
    await run("ab", "ba")
    assert contents() == before
