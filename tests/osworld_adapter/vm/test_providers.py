"""OSWorld's real provider code, with its clients replaced, in a namespace with no network."""

import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

import alpha
from alpha import Config
from osworld_adapter.vm.installation import BUILT
from osworld_adapter.vm.proxies import USUAL_FILE
from osworld_adapter.vm.worker import Launcher
from tests.osworld_adapter import tasks
from tests.osworld_adapter.vm.clients import fleet
from tests.osworld_adapter.vm.test_proxies import MINE, PLACEHOLDER

pytestmark = pytest.mark.heavy

HERE = Path(__file__).parent
SCRIPT = "tests.osworld_adapter.vm.script:Script"
AWS = {"AWS_REGION": "us-east-1", "AWS_SUBNET_ID": "s", "AWS_SECURITY_GROUP_ID": "g", "ENABLE_TTL": "false"}


@pytest.fixture
def run(tmp_path):
    """Runs `alpha run`, and checks afterwards that every VM was stopped."""
    (tmp_path / "disk.qcow2").touch()

    def run(provider, flags, tasks="starter:save-as", **variables):
        command = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", Path(sys.executable).with_name("alpha")]
        command += ["run", tasks, "--policy", SCRIPT, "--judge", SCRIPT, "--out", "run", "--json"]
        command += [
            "--provider_name",
            provider,
            "--num_envs",
            "1",
            "--no-dedup",
            "--no-look-ahead",
            *flags.split(),
        ]
        command += [f"--sleep_{when}=0" for when in ("after_reset", "after_execution", "before_scoring")]
        command += ["--path_to_vm", "disk.qcow2"] if provider == "docker" else []
        variables |= {"FLEET": str(tmp_path), "FLEET_PYTHON": sys.executable}
        variables["PYTHONPATH"] = f"{HERE / 'clients'}:{HERE.parents[2]}"
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr
        return done

    yield run
    left = [vm for vm in fleet.everyone(tmp_path) if vm["running"]]
    for vm in left:
        os.kill(vm["pid"], 15)
    assert left == []


@pytest.mark.exhaustive
def test_a_search_on_a_noisy_stock_vm_loses_no_node_and_catches_the_wrong_dialog(run, tmp_path):
    done = run("docker", "--width 2", MISFIRING_VM="3")
    [task] = json.loads(done.stdout)["tasks"]
    assert (task["score"], task["stop"], task["lost"], task["nodes"]) == (1, "confirmed", 0, 7), task["error"]
    [history] = alpha.read_run(tmp_path / "run")
    replays = [(restore.node, restore.match) for restore in history.restores if restore.reset]
    good = [(node, "equivalent") for node in (1, 1, 3, 5)]
    assert replays == [(0, "equivalent"), (1, "diverged"), *good]
    assert history.tree.nodes[1].observation.windows[0] == "Save As"
    assert any("<żółw>" in element.text for element in history.tree.nodes[2].observation.elements)
    vms = fleet.everyone(tmp_path)
    assert len({vm["port"] for vm in vms}) == len(vms) == task["resets"]
    assert {vm["image"] for vm in vms} == {str(tmp_path / "disk.qcow2")}


def test_docker_publishes_its_ports_on_loopback_only(run, tmp_path):
    run("docker", "--width 1", MISHAP="interrupt")
    assert [vm["interfaces"] for vm in fleet.everyone(tmp_path)] == [["127.0.0.1"]]


@pytest.mark.parametrize(
    ("flags", "image"), [("", "ami-0b505e9d0d99ba88c"), ("--snapshot-name ami-1", "ami-1")]
)
@pytest.mark.exhaustive
def test_aws_goes_back_to_the_image_that_it_started_from(run, tmp_path, flags, image):
    done = run("aws", f"--width 2 --iterations 1 {flags}", **AWS)
    [task] = json.loads(done.stdout)["tasks"]
    assert (task["score"], task["resets"], task["diverged"]) == (0, 3, 0), task["error"]
    assert [vm["image"] for vm in fleet.everyone(tmp_path)] == [image] * 3


@pytest.mark.parametrize(("where", "hours"), [("nowhere", 24), ("variable", 2), (".env", 2)])
@pytest.mark.exhaustive
def test_aws_is_told_to_end_each_vm_after_a_day_or_when_the_user_says(run, tmp_path, where, hours):
    variables = AWS | {"ENABLE_TTL": "true", "AWS_SCHEDULER_ROLE_ARN": "role"}
    if where == "variable":
        variables["DEFAULT_TTL_MINUTES"] = "120"
    elif where == ".env":
        (folder := tmp_path / "cache/agent-alpha/osworld").mkdir(parents=True)
        (folder / ".env").write_text("DEFAULT_TTL_MINUTES=120\n")
    done = run(
        "aws",
        "--width 2 --iterations 1" if where == "nowhere" else "--search greedy --max-steps 1",
        **variables,
    )
    ends = [datetime.fromisoformat(f"{line[3:-1]}Z") for line in (tmp_path / "timers").read_text().split()]
    assert len(ends) >= len(fleet.everyone(tmp_path))
    assert {round((end - datetime.now(UTC)).total_seconds() / 3600) for end in ends} == {hours}
    assert json.loads(done.stdout)["tasks"][0]["warnings"] == []


def test_a_vm_on_aws_that_gets_no_timer_is_stopped_and_halts_the_run(run, tmp_path):
    done = run("aws", "--search greedy --max-steps 1", "starter", **AWS | {"ENABLE_TTL": "true"})
    summary = json.loads(done.stdout)
    assert done.returncode == 1
    assert "a VM got no timer (Failed to resolve Scheduler Role ARN" in summary["stopped"]
    assert {task["status"] for task in summary["tasks"]} == {"interrupted"}
    assert len(fleet.everyone(tmp_path)) == 1


@pytest.mark.exhaustive
def test_a_run_that_halted_when_a_later_vm_got_no_timer_is_resumed(run):
    variables = AWS | {"ENABLE_TTL": "true", "AWS_SCHEDULER_ROLE_ARN": "role"}
    halted = run("aws", "--width 2 --iterations 1", ONE_TIMER_ONLY="1", **variables)
    assert "ServiceQuotaExceededException" in json.loads(halted.stdout)["stopped"]
    [task] = json.loads(run("aws", "--width 2 --iterations 1", **variables).stdout)["tasks"]
    assert (task["status"], task["nodes"]) == ("scored", 3)


@pytest.mark.parametrize(
    ("entries", "outcome"),
    [
        ([PLACEHOLDER, MINE], (1, [])),
        ([PLACEHOLDER], (0, ["the task asks for a proxy, and ran without one"])),
    ],
)
@pytest.mark.exhaustive
def test_a_task_gets_the_proxy_that_is_configured_or_else_a_warning(run, tmp_path, entries, outcome):
    (file := tmp_path / "cache/agent-alpha/osworld" / USUAL_FILE).parent.mkdir(parents=True)
    file.write_text(json.dumps(entries))
    evaluator = tasks.prints(
        "grep ' http_proxy' ~/.bashrc", "export http_proxy=http://me:mine@proxy.invalid:823\n"
    )
    (tmp_path / "own").mkdir()
    (tmp_path / "own/task.json").write_text(json.dumps(tasks.task(proxy=True, evaluator=evaluator)))
    [task] = json.loads(run("docker", "--search greedy --max-steps 1", "own").stdout)["tasks"]
    # This guest has no sudo, with which OSWorld installs tinyproxy. The warnings quote those commands.
    missing = ("sudo: not found", "tinyproxy: not found")
    others = [warning for warning in task["warnings"] if not warning.endswith(missing)]
    assert (task["score"], others) == outcome, task["error"]
    assert "me:mine" not in str(task)


@pytest.mark.parametrize(
    ("timers", "outcome"), [("accepted", "24 hours"), ("refused", "a VM got no timer (RunInstances with")]
)
def test_aliyun_gets_the_same_day_and_must_accept_it(tmp_path, timers, outcome):
    command = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", BUILT / "bin/python"]
    command += [HERE / "launch_on_aliyun.py", timers]
    variables = os.environ | {"PYTHONPATH": str(HERE.parents[2] / "osworld_adapter")}
    printed = subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)
    assert printed.splitlines()[-1].startswith(outcome)


@pytest.mark.parametrize(
    ("mishap", "cause"), [("pid", "the desktop did not answer"), ("worker", "worker ended with status -9")]
)
@pytest.mark.exhaustive
def test_a_dead_vm_or_worker_is_replaced(run, tmp_path, mishap, cause):
    done = run("docker", "--width 1 --iterations 1", MISHAP=mishap)
    [task] = json.loads(done.stdout)["tasks"]
    assert (done.returncode, task["status"], task["nodes"]) == (0, "scored", 2), task["error"]
    assert cause in task["setbacks"][0]
    assert len(fleet.everyone(tmp_path)) == 2


def test_a_vm_that_could_not_be_stopped_stays_on_the_list(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    launcher = Launcher(Config(provider="docker", osworld_python="/bin/false"))
    record = launcher.registry.new_record()
    record.file.write(b'{"container": "vm-01"}\n')
    launcher.ensure_stopped(record)
    [left] = launcher.registry.abandoned()
    assert left.handle == {"container": "vm-01"}
    left.remove()


@pytest.mark.exhaustive
def test_the_next_start_stops_a_vm_whose_run_and_worker_were_both_killed(run, tmp_path):
    flags = "--width 1 --iterations 1"
    run("docker", flags, MISHAP="power cut")
    assert [vm["running"] for vm in fleet.everyone(tmp_path)] == [True]
    assert len(list(tmp_path.glob("cache/agent-alpha/vms/*/*"))) == 1
    done = run("docker", flags)
    assert "Stopping the VM vm-01" in done.stderr
    [task] = json.loads(done.stdout)["tasks"]
    assert (task["status"], task["resumes"], task["restarts"]) == ("scored", 1, 0)
    assert len(list(tmp_path.glob("run/results/**/result.txt"))) == 1
    assert list(tmp_path.glob("cache/agent-alpha/vms/*/*")) == []


@pytest.mark.parametrize(("provider", "mishap"), [("docker", "interrupt"), ("aws", "interrupt the launch")])
def test_ctrl_c_stops_the_vm(run, tmp_path, provider, mishap):
    assert run(provider, "--width 1", MISHAP=mishap, **AWS).returncode == 130
    assert [vm["running"] for vm in fleet.everyone(tmp_path)] == [False]


def test_the_worker_stops_its_vm_when_the_run_is_killed(run, tmp_path):
    run("docker", "", MISHAP="host", TMPDIR=str(tmp_path))
    deadline = time.monotonic() + 60
    while fleet.everyone(tmp_path)[0]["running"] and time.monotonic() < deadline:
        time.sleep(0.1)
    assert [vm["running"] for vm in fleet.everyone(tmp_path)] == [False]


@pytest.mark.parametrize(
    ("provider", "flags", "variables", "message"),
    [
        ("aws", "", {"AWS_REGION": ""}, "AWS_REGION must be set"),
        ("aws", "--region moon-1", AWS, "no image for this region"),
        ("docker", "--enable-proxy", {}, "no proxy is listed"),
        ("docker", "", {"MISHAP": "no daemon"}, "Check that `docker ps` works"),
        ("vmware", "", {"PATH": "/usr/bin:/bin"}, "vmrun is not on the PATH"),
        ("dokcer", "", {}, "dokcer not implemented"),
    ],
)
def test_a_provider_that_cannot_work_is_found_before_any_vm(
    run, tmp_path, provider, flags, variables, message
):
    done = run(provider, flags, **variables)
    assert (done.returncode, fleet.everyone(tmp_path)) == (2, [])
    assert message in done.stderr


def test_a_snapshot_that_vmware_lacks_is_found_before_any_vm(run, tmp_path):
    (vmrun := tmp_path / "vmrun").write_text("#!/bin/sh\nprintf 'Total snapshots: 1\\nmine\\n'\n")
    vmrun.chmod(0o755)
    flags, path = "--path_to_vm disk.qcow2 --dry-run", f"{tmp_path}:{os.environ['PATH']}"
    assert "no snapshot 'init_state'" in run("vmware", flags, PATH=path).stderr
    assert run("vmware", f"{flags} --snapshot-name mine", PATH=path).returncode == 0


@pytest.mark.parametrize(
    ("provider", "program"),
    [("vmware", "vmrun"), pytest.param("virtualbox", "VBoxManage", marks=pytest.mark.exhaustive)],
)
@pytest.mark.exhaustive
def test_live_snapshots_stand_in_for_resets_and_are_deleted(run, tmp_path, provider, program):
    tool = tmp_path / program
    tool.write_text(f'#!/bin/sh\nexec {sys.executable} {HERE}/clients/hypervisor.py "$@"\n')
    tool.chmod(0o755)
    flags, path = "--path_to_vm disk.qcow2 --width 2 --iterations 1", f"{tmp_path}:{os.environ['PATH']}"
    [task] = json.loads(run(provider, flags, PATH=path, VM_RESTORE="fork").stdout)["tasks"]
    assert (task["status"], task["diverged"], task["setbacks"]) == ("scored", 0, []), task["error"]
    verbs, names = zip(*map(str.split, (tmp_path / "snapshots.log").read_text().splitlines()), strict=True)
    assert (verbs[:3], verbs[-1], names[0]) == (("restore", "take", "restore"), "delete", "init_state")
    assert names[1] == names[2] == names[-1] != "init_state"
    assert (task["forks"], task["resets"]) == (names.count(names[1]) - 2, names.count("init_state"))
