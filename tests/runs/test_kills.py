"""The real command, killed by the system."""

import json
import os
import random
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import alpha
from alpha.store.runs import is_run
from tests import toy
from tests.command import ALPHA, TOY
from tests.command import alpha as command
from tests.processes import alive, descendants
from tests.runs.models import findings, varied
from tests.stand_in import CutOff, Page, Refusal

pytestmark = pytest.mark.usefixtures("own_folder")


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(folder := tmp_path_factory.mktemp("t")))
    return folder


def start(*line):
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def journaled(word=b"\n"):
    return sum(file.read_bytes().count(word) for file in Path().glob("run/journals/*"))


def kill_after(line, word, count, delay):
    """Once the journals hold `count` more of `word`. Returns the processes that it had started."""
    goal = journaled(word) + count
    with start(*line) as process:
        until(lambda: journaled(word) >= goal or process.poll() is not None)
        time.sleep(delay)
        started = descendants(process.pid)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    return started


@pytest.mark.parametrize(("kills", "tasks"), [(5, 4), pytest.param(50, 30, marks=pytest.mark.exhaustive)])
@pytest.mark.slow
def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(server, tmp_path, kills, tasks):
    draw, server.answer, server.latency = random.Random(kills), varied, 0.02
    server.handle_error = lambda *_: None
    toy.write_tasks(tmp_path / "toys", *(f"ab{number}" for number in range(tasks)))
    flags = ["run", "toys", *TOY[:2], "--model=openai/gpt-5.4-mini", "--parallel=2", "--no-dedup"]
    flags += ["--iterations=4", "--width=2", "--chunk=2", "--policy=tests.runs.models:Signing"]
    command(*flags, "--out=unbroken")
    flags, cut = [*flags, "--out=run"], 0

    def sitting(run):
        """No request of it is one whose reply was on disk before it."""
        calls = (
            [call for history in alpha.read_run("run") for call in history.paid]
            if is_run(Path("run"))
            else []
        )
        known = {(call.key.model_dump_json(), call.attempt) for call in calls}
        server.requests.clear()
        run()
        for request in server.asked("policy"):
            assert (re.search(r"Key: (.*)", request.text)[1], "An earlier reply" in request.text) not in known

    for kill in range(kills):
        if kill % 2:
            sitting(lambda: kill_after([ALPHA, *flags], b"\n", draw.randint(1, 25), draw.random() / 20))
        else:
            line = [sys.executable, "-m", "tests.runs.mortal", str(draw.randint(1, 40)), *flags]
            sitting(lambda line=line: subprocess.run(line, capture_output=True))
            cut += any(not file.read_bytes().endswith(b"\n") for file in Path().glob("run/journals*/*"))
    sitting(lambda: command(*flags))
    assert cut > 0
    assert findings("run") == findings("unbroken")
    assert list(Path("run").rglob("*.partial")) == []


@pytest.mark.exhaustive
def test_a_search_on_real_desktops_survives_two_kills_and_nothing_else_does(scratch):
    flags = ["run", "starter:word-wrap", "--width=2", "--envs=2"]
    command(*flags, "--out=unbroken")
    for word, delay in ((b'"called"', 0.2), (b'"expanded"', 0.1)):
        started = kill_after([ALPHA, *flags, "--out=run"], word, 1, delay)
        assert len(started) > 5
        until(lambda started=started: not (alive(started) or any(scratch.glob("alpha-*"))), seconds=30)
    [task] = json.loads(command(*flags, "--out=run", "--json").stdout)["tasks"]
    assert (task["score"], task["resumes"], task["restarts"]) == (1, 2, 0)
    assert findings("run") == findings("unbroken")


@pytest.mark.slow
def test_the_next_start_clears_only_the_folders_that_a_power_cut_left(scratch):
    (mine := scratch / "alpha-mine").mkdir()
    with start(ALPHA, "run", "starter:word-wrap", "--restore=replay", "--envs=1", "--out=run") as process:
        until(lambda: journaled(b'"rooted"'))
        process.send_signal(signal.SIGSTOP)
        folders = set(scratch.glob("alpha-*"))
        command("run", "starter:word-wrap", "--restore=replay", "--dry-run")
        for pid in [*descendants(process.pid), process.pid]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    assert set(scratch.glob("alpha-*")) == folders > {mine}
    command("run", "starter:word-wrap", "--restore=replay", "--dry-run")
    assert list(scratch.glob("alpha-*")) == [mine]


def victims(pid):
    """Those of its descendants whose death a desktop, or the search's hold on it, does not survive."""
    for each in sorted(descendants(pid)):
        with suppress(OSError):
            if re.match(rb"Xvfb|openbox|bwrap|\S*alpha-guest", Path(f"/proc/{each}/cmdline").read_bytes()):
                yield each


@pytest.mark.parametrize(("tasks", "iterations"), [(2, 3), pytest.param(24, 4, marks=pytest.mark.exhaustive)])
@pytest.mark.slow
def test_failing_calls_and_dying_desktops_leave_every_task_accounted_for_and_nothing_behind(
    server, scratch, tasks, iterations
):
    draw, soon = random.Random(tasks), {"retry-after-ms": "10"}
    failures = [
        *(Refusal(status, headers=soon) for status in (408, 429, 500, 529)),
        CutOff("pyautog"),
        "I won't.",
    ]
    failures = [*failures * 10, Refusal(400), Page(b"<html>")]
    server.answer = lambda request: draw.choice(failures) if draw.random() < 0.2 else varied(request)
    ids = [task["id"] for task in json.loads(command("tasks", "starter", "--json").stdout)["tasks"]][:tasks]
    flags = [
        "--model=openai/gpt-5.4-mini",
        f"--iterations={iterations}",
        "--width=2",
        "--envs=2",
        "--parallel=2",
    ]
    mounts, seen, killed = Path("/proc/self/mounts").read_text(), set(), 0
    with start(ALPHA, "run", *(f"starter:{id}" for id in ids), *flags, "--out=run") as process:
        goal = 1
        while process.poll() is None:
            seen |= descendants(process.pid)
            if journaled(b'"called"') >= goal and (candidates := [*victims(process.pid)]):
                with suppress(ProcessLookupError):
                    os.kill(draw.choice(candidates), signal.SIGKILL)
                goal, killed = journaled(b'"called"') + draw.randint(2, 8), killed + 1
            time.sleep(0.2)
        print(process.stdout.read().decode(), f"{killed} desktops were killed.")
    results = json.loads(Path("run/summary.json").read_text())["tasks"]
    assert [task["id"] for task in results] == ids
    assert all(
        task["status"] == "scored" or task["error"].startswith(("ModelError", "Guest")) for task in results
    )
    assert any(task["status"] == "scored" and task["setbacks"] for task in results)
    assert process.returncode == any(task["error"] for task in results)
    assert (alive(seen), list(scratch.glob("alpha-*")), Path("/proc/self/mounts").read_text()) == (
        set(),
        [],
        mounts,
    )
