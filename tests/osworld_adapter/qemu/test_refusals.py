"""What stops a VM from starting is named before any model is called, and nothing is left behind."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from alpha.errors import InputError
from osworld_adapter.qemu import requirements
from tests.command import ALPHA
from tests.osworld_adapter.qemu.images import flags, tiny_image, tiny_settings
from tests.osworld_adapter.qemu.test_runs import OFFLINE, ROOT, SCRIPT, TASK

pytestmark = pytest.mark.heavy

# In the place of the `requests` that OSWorld downloads its image with.
DOWNLOADER = """
import requests
def get(url, **_):
    response = requests.Response()
    response.status_code, response.raw = 200, open({!r}, "rb")
    return response
requests.get = get
"""


def blank(name):
    subprocess.run(["qemu-img", "create", "-qf", "qcow2", name, "1G"], check=True)


def zipped(name):
    blank("Ubuntu.qcow2")
    with zipfile.ZipFile(name, "w") as archive:
        archive.write("Ubuntu.qcow2")


def cut_off(name):
    with tiny_image().open("rb") as image:
        Path(name).write_bytes(image.read(20_000_000))


@pytest.fixture
def refusal(scratch, server):
    def refusal(variables=None, apart=(), **settings):
        settings = {name: value for name, value in tiny_settings(**settings).items() if value is not None}
        model = [f"--policy={SCRIPT}", f"--judge={SCRIPT}"] if apart else ["--model=anthropic/stand-in"]
        command = [*apart, ALPHA, "run", TASK, *model, "--no-dedup", "--out=run", *flags(settings)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (variables or {}))
        assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
        assert (server.asked("policy"), Path("run").exists(), list(scratch.glob("alpha-*"))) == (
            [],
            False,
            [],
        )
        return " ".join(done.stderr.split())

    return refusal


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda name: None, "No such file"),
        (lambda name: Path(name).write_bytes(bytes(1 << 20)), "not a qcow2 image"),
        (zipped, "zipped"),
        (cut_off, "cut off"),
        (blank, "no UEFI boot loader"),
    ],
    ids=["missing", "raw", "zipped", "cut off", "blank"],
)
def test_a_bad_image(refusal, make, cause):
    make(name := "my disk, 2.qcow2")
    assert cause in refusal(path_to_vm=name)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"vm_memory_gb": 256, "envs": 50}, "Too little memory"),
        ({"checkpoint_gb": 1e6}, "Too little disk"),
        ({"osworld_timeout": 3}, "did not answer on its port 5000 within 3 seconds"),
    ],
    ids=["memory", "disk", "silent"],
)
def test_too_small_a_machine_or_a_guest_that_does_not_answer(refusal, settings, cause):
    assert cause in refusal(**settings)


def test_no_qemu_and_no_firmware(tmp_path, monkeypatch):
    monkeypatch.setattr(requirements, "search_path", lambda: str(tmp_path / "bin"))
    with pytest.raises(InputError, match="apt-get install qemu-system-x86 qemu-utils"):
        requirements.check_programs(internet=False)
    (tmp_path / "bin").mkdir()
    shutil.copy("/bin/true", tmp_path / "bin/qemu-system-x86_64")
    with pytest.raises(InputError, match="apt-get install ovmf"):
        requirements.find_firmware()


@pytest.mark.exhaustive
def test_with_no_path_osworld_downloads_its_image_and_that_is_booted(refusal, tmp_path):
    zipped(archive := tmp_path / "download.zip")
    (hooks := tmp_path / "hooks").mkdir()
    (hooks / "sitecustomize.py").write_text(DOWNLOADER.format(str(archive)))
    variables = {"PYTHONPATH": f"{hooks}:{ROOT}", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    said = refusal(variables, OFFLINE, path_to_vm=None)
    assert "docker_vm_data/Ubuntu.qcow2 did not come up: it has no UEFI boot loader" in said
