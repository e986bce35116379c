"""The commands on real VMs. They run with no network."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

import pytest

import alpha
from osworld_adapter.qemu.build import build_image
from osworld_adapter.qemu.process import search_path
from tests.command import ALPHA
from tests.osworld_adapter.qemu.images import flags, tiny_image, tiny_settings
from tests.osworld_adapter.tasks import prints
from tests.processes import alive, children, descendants, wait_for

pytestmark = pytest.mark.heavy

ROOT = Path(__file__).parents[3]
TASK = ROOT / "examples/gnome/write-note.json"
SCRIPT = "tests.osworld_adapter.vm.script:Note"
SEARCH = ["--policy", SCRIPT, "--judge", SCRIPT, "--no-dedup", "--width=2", "--envs=2", "--out=run", "--json"]
OFFLINE = ["bwrap", "--dev-bind", "/", "/", "--unshare-net"]


def command(*arguments, **variables):
    done = subprocess.run(
        [*OFFLINE, ALPHA, *arguments], capture_output=True, text=True, env=os.environ | variables
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def qemus(pid):
    found = set()
    for child in descendants(pid):
        with suppress(OSError):
            found |= {child} if "qemu-system" in Path(f"/proc/{child}/comm").read_text() else set()
    return found


@pytest.mark.exhaustive
def test_a_search_that_is_killed_leaves_nothing_and_resumes_to_a_score_of_1(scratch):
    run = ["run", TASK, *SEARCH, *flags(tiny_settings(sleep_after_reset=20))]
    with subprocess.Popen([*OFFLINE, ALPHA, *run]) as jail:
        wait_for(lambda: jail.poll() is not None or len(qemus(jail.pid)) == 2, 900)
        everything, [runner] = descendants(jail.pid), children(jail.pid)
        os.kill(runner, signal.SIGKILL)
    wait_for(lambda: not alive(everything) and not any(scratch.glob("alpha-*")), 30)

    [task] = command(*run)["tasks"]
    assert (task["score"], task["resumes"], task["diverged"], task["setbacks"]) == (1, 1, 0, []), task[
        "error"
    ]
    assert task["forks"] >= 3
    [history] = alpha.read_run("run")
    assert history.started.restore == "fork"
    assert list(scratch.glob("alpha-*")) == []


@pytest.mark.exhaustive
def test_a_search_solves_a_task_by_code(scratch):
    search = [word.replace(":Note", ":Coded") for word in SEARCH]
    [task] = command("run", TASK, *search, "--allow-code", *flags(tiny_settings(sleep_after_reset=20)))[
        "tasks"
    ]
    assert (task["score"], task["stop"], task["diverged"], task["forks"] > 0) == (1, "confirmed", 0, True)


@pytest.mark.exhaustive
def test_a_guest_reaches_the_internet_only_if_it_may_and_never_the_hosts_loopback(scratch):
    program = [sys.executable, "-m", "tests.osworld_adapter.qemu.reach", tiny_image()]
    own_network = ["unshare", "--net", *["--map-root-user"] * (os.geteuid() != 0)]
    found = json.loads(
        subprocess.check_output([*own_network, *program], env=os.environ | {"PATH": search_path()})
    )
    assert found["on"] == {
        "192.0.2.1": "outside",
        "192.168.7.1": "",
        "192.88.99.1": "",
        "10.0.2.2": "",
        "10.0.3.2": "",
    }
    assert set(found["off"].values()) == {""}
    # No guest's port is on the host's network, where a sibling or another user could find it.
    assert sorted(found["listening"]) == [
        "127.0.0.1:7000",
        "192.0.2.1:7000",
        "192.168.7.1:7000",
        "192.88.99.1:7000",
    ]
    assert sorted(found["refused"]) == [
        "10.0.0.0",
        "100.64.0.0",
        "169.254.0.0",
        "172.16.0.0",
        "192.168.0.0",
        "192.88.99.1",
    ]
    assert found["ended"] == [False, True], "only the fork's connection is ended"


@pytest.mark.exhaustive
@pytest.mark.parametrize("ray", [[], ["--ray"]], ids=["here", "ray"])
def test_two_tasks_share_the_vms_of_a_run(scratch, ray):
    Path("tasks").mkdir()
    for name in ("one", "two"):
        Path(f"tasks/{name}.json").write_text(json.dumps(json.loads(TASK.read_bytes()) | {"id": name}))
    variables = {"RAY_AUTH_TOKEN": token_hex(), "RAY_USAGE_STATS_ENABLED": "0", "TMPDIR": "/var/tmp"}
    summary = command("run", "tasks", *SEARCH, *flags(tiny_settings(total_envs=4)), *ray, **variables)
    assert [(task["score"], task["resets"], task["diverged"]) for task in summary["tasks"]] == [(1, 1, 0)] * 2


@pytest.mark.exhaustive
def test_on_gnome_the_doctor_passes_and_a_replay_agrees_with_the_search(scratch):
    machine = flags({"provider": "qemu", "path_to_vm": build_image(), "vm_memory_gb": 2, "internet": False})
    command("doctor", *machine, "--json")
    for summary in (command("run", TASK, *SEARCH, *machine), command("replay", "run", "--json")):
        assert [task["score"] for task in summary["tasks"]] == [1]


@pytest.mark.exhaustive
def test_a_vm_is_used_through_the_browser(scratch):
    pointer = "python -c 'import pyautogui; print(*pyautogui.position())' | tail -1"
    task = json.loads(TASK.read_text())
    task["evaluator"] = prints(f"cat ~/Documents/note.txt; {pointer}", "")
    Path("task.json").write_text(json.dumps(task))
    viewing = [sys.executable, "-m", "tests.osworld_adapter.qemu.viewing", "task.json"]
    printed = subprocess.check_output([*OFFLINE, *viewing, *flags(tiny_settings(sleep_after_reset=10))])
    [check] = json.loads(printed)["checks"]
    text, x, y = re.fullmatch(r"'(.*)\\n(\d+) (\d+)\\n'", check["found"]).groups()
    recorded = alpha.parse_actions(json.loads(printed)["actions"], (800, 600))
    assert text == "".join(action.text for action in recorded if action.kind == "type") == "Hi <,"
    # The pointer left for the page's button in one jump, so it is still where it clicked.
    assert (int(x), int(y)) == pytest.approx((400, 300), abs=2)
