"""OSWorld's Docker provider under Ray, with its client replaced, and with no network."""

import os
import shlex
import subprocess
import sys
from secrets import token_hex

import pytest

from tests.command import ALPHA
from tests.osworld_adapter.vm.clients import fleet
from tests.osworld_adapter.vm.test_providers import HERE, SCRIPT
from tests.processes import apart

pytestmark = pytest.mark.heavy

CLUSTER = [ALPHA.with_name("ray"), "start", "--head", "--node-ip-address=127.0.0.1", "--num-cpus=0"]
CLUSTER += ["--include-dashboard=false", "--object-store-memory=100000000", '--resources={"environments": 1}']


@pytest.mark.parametrize(
    ("victim", "standing"),
    [("host", False), ("host", True), ("actor", True)],
    ids=["run", "run on a cluster", "actor"],
)
@pytest.mark.exhaustive
def test_no_vm_is_left(tmp_path, victim, standing):
    (tmp_path / "disk.qcow2").touch()
    run = [ALPHA, "run", "starter:save-as", "--policy", SCRIPT, "--judge", SCRIPT, "--no-dedup", "--out=run"]
    run += ["--provider=docker", "--path-to-vm=disk.qcow2", "--envs=1", "--sleep-after-reset=0", "--ray"]
    # Every process ends with the namespace, so the worker is given its time inside it.
    wait = [sys.executable, "-c", "import fleet; fleet.wait_until_stopped()"]
    script = "; ".join(shlex.join(map(str, line)) for line in [*[CLUSTER] * standing, run, wait])
    variables = {"RAY_TMPDIR": "/var/tmp", "TMPDIR": "/var/tmp", "RAY_AUTH_TOKEN": token_hex()}
    variables |= {"RAY_USAGE_STATS_ENABLED": "0", "MISHAP": victim}
    variables |= {"FLEET": str(tmp_path), "FLEET_PYTHON": sys.executable}
    variables["PYTHONPATH"] = f"{HERE / 'clients'}:{HERE.parents[2]}"
    command = [*apart("--unshare-net", "--tmpfs", "/var/tmp"), "sh", "-c", script]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True, timeout=600
    )
    assert "Killed" in done.stderr
    assert [vm["running"] for vm in fleet.everyone(tmp_path)] == [False], done.stderr
