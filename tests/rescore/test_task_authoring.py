"""Tasks with files and checks of their own, on real desktops."""

import json
import shutil
from pathlib import Path

import pytest

from tests.command import alpha
from tests.osworld_adapter.tasks import command, prints, task

pytestmark = pytest.mark.usefixtures("own_folder")

BOTH = pytest.mark.parametrize(
    "env",
    [
        pytest.param([], marks=pytest.mark.slow),
        pytest.param(["--provider=sandbox"], marks=pytest.mark.exhaustive),
    ],
    ids=["sandbox", "osworld"],
)
BINARY = bytes(range(256)) * 8 + b"\r\n--\r\n\n\r"
EDITOR = command("mousepad note", "launch")
CHECKS = """
import os, pathlib, sys

def same(file, expected):
    print("key:", os.environ.get("OPENAI_API_KEY"))
    return file is not None and pathlib.Path(file).read_bytes() == pathlib.Path(expected["as"]).read_bytes()

def equal(file, other):
    return pathlib.Path(file).read_bytes() == pathlib.Path(other).read_bytes()

def pair(files):
    return equal(*files)

def share(output, out_of):
    return len(output) / out_of

def broken(output):
    return 1 / 0

def exits(output):
    sys.exit(0)

def forgets(output):
    pass
"""


def upload(name, path="/home/user/in"):
    return {"type": "upload_file", "parameters": {"files": [{"local_path": name, "path": path}]}}


def own(name, **more):
    return {"func": f"checks:{name}", "result": {"type": "vm_command_line", "command": "printf abc"}, **more}


def all_of(*checks):
    return {key: [check.get(key) for check in checks] for key in ("func", "result", "expected", "options")}


def write(id, *config, folder="tasks", **fields):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "checks.py").write_text(CHECKS)
    (file := Path(folder, f"{id}.json")).write_text(json.dumps(task(*config, id=id, **fields)))
    return file


def replay(*words, status=0):
    return json.loads(alpha("replay", *words, "--actions", "/dev/null", "--json", status=status).stdout)[
        "tasks"
    ]


def obstacles(*words):
    return {
        each["id"]: each["obstacles"] for each in json.loads(alpha("tasks", *words, "--json").stdout)["tasks"]
    }


SAME = {
    "func": "checks:same",
    "result": {"type": "vm_file", "path": "/home/user/in"},
    "expected": {"type": "rule", "rules": {"as": "data.bin"}},
}


@BOTH
def test_a_task_brings_its_files_and_checks_and_its_run_survives_a_move(env, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-checks")
    Path("project").mkdir()
    evaluator = all_of(SAME, own("share", options={"out_of": 6}), prints("cat here", "pears"))
    uploads = upload("data.bin"), upload("here.txt", "/home/user/here")
    write("t", *uploads, evaluator=evaluator, folder="project/tasks")
    Path("project/tasks/data.bin").write_bytes(BINARY)
    Path("data.bin").write_text("The one beside the task wins.")
    Path("here.txt").write_text("pears")
    [result] = replay("project", "--out", "project/run", *env)
    assert result["score"] == pytest.approx(2.5 / 3)
    assert [check["score"] for check in result["checks"]] == [1, 0.5, 1]
    assert result["checks"][0]["output"] == "key: None\n"
    Path("project").rename("moved")
    assert json.loads(alpha("replay", "moved/run", "--json").stdout)["success_rate"] == pytest.approx(2.5 / 3)
    Path("moved/tasks/data.bin").write_text("edited")
    assert "not the file that the run had" in alpha("audit", "moved/run", status=2).stderr


@BOTH
def test_two_fetched_files_of_one_name_are_kept_apart(env):
    paths = [f"/home/user/{folder}/r.txt" for folder in "ab"]
    first, second = ({"type": "vm_file", "path": path} for path in paths)
    both = {"type": "vm_file", "multi": True, "path": paths, "gives": [0, 1]}
    checks = own("equal", result=first, expected=second), own("pair", result=both)
    write("t", command("mkdir a b; echo 1 >a/r.txt; echo 2 >b/r.txt"), evaluator=all_of(*checks))
    assert [check["score"] for check in replay("tasks", *env)[0]["checks"]] == [0, 0]


@BOTH
def test_a_replay_shows_failed_commands_and_every_check(env):
    config = command("cp absent.txt here.txt"), command("no-such-editor", "launch")
    evaluator = all_of(prints("echo apples", "pears\n"), SAME, own("broken"))
    write("t", *config, evaluator=evaluator | {"postconfig": [command("echo unsaved; exit 3")]})
    printed = alpha("replay", "tasks", "--actions", "/dev/null", "--out", "run", *env).stdout
    page = Path(json.loads(alpha("report", "run", "--json").stdout)["path"]).with_name("1.html").read_text()
    for shown in (printed, page):
        assert "exit status 1: `cp absent.txt here.txt`. It printed: cp: cannot stat" in shown
        assert "no-such-editor: not found" in shown
        assert all(text in shown for text in ("exit status 3", "apples", "pears", "no such file", "1 / 0"))
    assert "Success: 0.0%" in printed
    assert "alpha open run --id t --node" in page


@BOTH
def test_a_check_that_gives_no_score_is_an_error(env):
    write("broken", evaluator=own("broken"))
    write("exits", evaluator=own("exits"))
    write("forgets", evaluator=own("forgets"))
    write("large", evaluator=own("share", options={"out_of": 1}))
    broken, exits, forgets, large = results = replay("tasks", *env, status=1)
    assert [(each["status"], each["score"]) for each in results] == [("error", None)] * 4
    assert "ZeroDivisionError: division by zero (checks.py, line 18)" in broken["error"]
    assert "Traceback" in broken["checks"][0]["output"]
    assert "SystemExit" in exits["error"]
    assert "returned None" in forgets["error"]
    assert "returned 3.0" in large["error"]


@BOTH
def test_what_is_missing_or_unknown_is_named_before_any_work(env):
    write("file", upload("absent.csv"))
    write("module", evaluator={**own("x"), "func": "needy:check"})
    Path("tasks/needy.py").write_text("import absent_package")
    write("function", evaluator=own("absent"))
    write("arguments", evaluator=own("share"))
    write("metric", evaluator={**own("x"), "func": "compare_tables"})
    write("dotted", evaluator={**own("x"), "func": "checks.broken"})
    write("getter", evaluator={**own("broken"), "result": {"type": "vm_fil"}})
    write("step", {"type": "upload", "parameters": {}})
    expected = {
        "file": "it uploads absent.csv, and there is no such file",
        "module": "No module named 'absent_package' (needy.py, line 1)",
        "function": "has no attribute 'absent'",
        "arguments": "cannot be called as (result): missing a required argument: 'out_of'",
        "metric": "unknown metric 'compare_tables' (the nearest is 'compare_table'",
        "dotted": "did you mean 'checks:broken'?",
        "getter": "unknown getter 'vm_fil' (the nearest is 'vm_file')",
        "step": "unknown set-up step 'upload' (the nearest is 'upload_file')",
    }
    found = obstacles("tasks", *env)
    assert {id: reason for id, [reason] in found.items() if expected[id] not in reason} == {}
    assert "8 of 8 tasks cannot run" in alpha("run", "tasks", "--out", "run", *env, status=2).stderr
    assert not Path("run").exists()


def test_a_folder_of_tasks_may_hold_their_json_inputs_and_runs():
    write("t", upload("list.json"), upload("object.json"))
    Path("tasks/list.json").write_text("[1]")
    Path("tasks/object.json").write_text('{"names": ["a"]}')
    alpha("run", "sim:1", "--out", "tasks/runs/first")
    alpha("compare", "sim:2", "--vary", "backup=max,mean", "--out", "tasks/runs/second")
    assert obstacles("tasks") == {"t": []}


@pytest.mark.slow
def test_a_run_resumes_after_a_move_but_not_after_its_input_changed():
    write("t", upload("data.bin"), evaluator=SAME)
    Path("tasks/data.bin").write_bytes(BINARY)
    search = "--search", "greedy", "--max-steps", "1", "--out", "run"
    first = alpha("run", "tasks", *search).stdout
    shutil.move("tasks", "moved")
    assert alpha("run", "moved", *search).stdout == first
    Path("moved/data.bin").write_text("edited")
    assert "tasks changed: t" in alpha("run", "moved", *search, status=2).stderr


@pytest.mark.slow
def test_a_replay_replaces_only_a_replay_of_the_same_tasks_and_is_no_search():
    first, second = write("a"), write("b")
    for _ in range(2):
        replay(first, "--out", "run")
        assert "run/report/index.html" in alpha("report", "run").stdout
    alpha("run", "sim:1", "--out", "search")
    for out in ("run", "search", "tasks"):
        assert (
            "Choose another --out"
            in alpha("replay", second, "--actions=/dev/null", "--out", out, status=2).stderr
        )
    assert "search was replay" in alpha("run", first, "--out", "run", status=2).stderr
    assert "This is a replay" in alpha("export", "run", "--out", "data", status=2).stderr


@pytest.mark.slow
def test_the_check_catches_each_kind_of_bad_task():
    typed, solution = prints("cat note", "hi"), "pyautogui.write('hi')\npyautogui.hotkey('ctrl', 's')"
    empty, random = command("touch note"), command("od -An -N16 -x /dev/urandom > other")
    write("good", empty, EDITOR, evaluator=typed)
    write("untouched", evaluator=prints("echo", "\n"))
    write("unsolved", empty, EDITOR, evaluator=typed)
    write("lenient", empty, EDITOR, evaluator=prints("test -s note && printf yes", "yes"))
    write("random", empty, random, command("mousepad other note", "launch"), evaluator=typed)
    write("bare", evaluator=typed)
    write("absent", upload("absent.csv"))
    files = dict.fromkeys(("good", "lenient"), solution) | {
        "untouched": "",
        "unsolved": "pyautogui.write('hi')",
    }
    files["random"] = solution + "\npyautogui.hotkey('alt', '1')"
    for id, script in files.items():
        Path(f"tasks/{id}.solution.txt").write_text(script)
    for id in ("good", "lenient"):
        Path(f"tasks/{id}{'.' if id == 'good' else '_'}wrong-typo.txt").write_text(
            solution.replace("hi", "ho")
        )
    tasks = json.loads(alpha("tasks", "tasks", "--check", "--json", status=1).stdout)["tasks"]
    problems = {t["id"]: {o["kind"]: o["problem"] for o in t["outcomes"] if o["problem"]} for t in tasks}
    assert problems.pop("random")["repeats"].startswith(
        "the screen after step 3 differs after another reset, from"
    )
    assert problems == {
        "good": {},
        "untouched": {"untouched": "it scores 1, not 0"},
        "unsolved": {"solution": "it scores 0, not 1"},
        "lenient": {"wrong": "it scores 1, not 0"},
        "bare": {"solution": "there is no bare.solution.txt beside the task"},
        "absent": {},
    }
    assert [t["id"] for t in tasks if t["passed"]] == ["good"]
