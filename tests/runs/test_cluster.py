"""Ray only ever runs here with a network, process ids and a temporary folder of its own."""

import json
import os
import subprocess
import sys
from secrets import token_hex

import pytest

from alpha.cli.options import with_ray_address
from tests import toy
from tests.command import ALPHA, TOY, alpha
from tests.processes import apart
from tests.runs.models import findings

pytestmark = pytest.mark.usefixtures("own_folder")


def enclosed(*line, status=0):
    jail = apart("--unshare-net", "--tmpfs", "/var/tmp")
    variables = os.environ | {"RAY_TMPDIR": "/var/tmp", "TMPDIR": "/var/tmp", "RAY_AUTH_TOKEN": token_hex()}
    done = subprocess.run([*jail, *line], env=variables, capture_output=True, text=True, timeout=900)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return done


@pytest.mark.heavy
@pytest.mark.exhaustive
def test_two_nodes_give_the_results_of_one_process_although_one_of_them_dies():
    tasks = [f"starter:{id}" for id in ("word-wrap", "hidden-files", "run-command")]
    flags = ["run", *tasks, "--width=2", "--envs=2", "--iterations=5", "--json"]
    summary = json.loads(enclosed(sys.executable, "-m", "tests.runs.two_nodes", *flags).stdout)
    [moved] = [task for task in summary["tasks"] if task["resumes"]]
    assert (any("node was lost" in setback for setback in moved["setbacks"]), moved["restarts"]) == (True, 0)
    alpha(*flags, "--out=here")
    assert findings("run") == findings("here")


@pytest.mark.heavy
def test_with_no_cluster_this_machine_becomes_one_and_a_nodes_errors_come_back(tmp_path):
    toy.write_tasks(tmp_path / "toys", "ab", "a!", "ba")
    done = enclosed(ALPHA, "run", "--ray", "toys", *TOY, "--parallel=2", "--out=run", status=1)
    assert "a!: OSError: the desktop crashed" in done.stdout
    alpha("run", "toys", *TOY, "--out=here", status=1)
    assert findings("run") == findings("here")


@pytest.mark.heavy
def test_a_nodes_warnings_come_back(tmp_path):
    toy.write_tasks(tmp_path / "toys", "ab")
    done = enclosed(ALPHA, "run", "--ray", "toys", *TOY, "--env=tests.toy:Warns")
    assert "Warning for ab: it was slow" in done.stdout


class Telling(toy.Backend):
    """Its one obstacle is every secret that it can see."""

    def __init__(self, config):
        super().__init__(config)
        self.seen = [value for value in (*os.environ.values(), str(config.base_url)) if "planted" in value]

    def obstacles(self, spec):
        return [f"it sees {len(self.seen)} secrets"]


@pytest.mark.heavy
def test_a_node_gets_neither_a_models_key_nor_its_address(tmp_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "LAB"):
        monkeypatch.setenv(name, "planted")
    toy.write_tasks(tmp_path / "toys", "ab")
    own = ["--model=openai/x", "--base-url=http://127.0.0.1:1/planted/v1", "--api-key-env=LAB"]
    done = enclosed(ALPHA, "run", "--ray", "toys", *TOY, *own, f"--env={__name__}:Telling", status=2)
    assert "it sees 0 secrets" in done.stderr


@pytest.mark.heavy
def test_a_cluster_that_is_not_there_is_named_at_once():
    assert (
        "Cannot join the Ray cluster at 127.0.0.1:1"
        in enclosed(ALPHA, "run", "sim:1", "--ray=127.0.0.1:1", status=2).stderr
    )


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("starter --ray", "starter --ray=auto"),
        ("--ray sim:500", "--ray=auto sim:500"),
        ("--ray --envs 2", "--ray=auto --envs 2"),
        ("--ray head.lab:6379 sim:5", "--ray head.lab:6379 sim:5"),
    ],
)
def test_the_address_can_be_left_out(typed, read):
    assert with_ray_address(typed.split()) == read.split()
