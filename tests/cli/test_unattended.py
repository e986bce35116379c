"""The commands on a machine that nobody watches: closed terminals, kills, full disks and limits."""

import json
import os
import pty
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from alpha import Config, InputError
from alpha.files import read_json_file
from alpha.runs.config_file import load_config
from alpha.store.runs import read_summary
from tests import toy
from tests.command import ALPHA, TOY, alpha
from tests.processes import alive, descendants, wait_for
from tests.runs.models import chat

pytestmark = pytest.mark.usefixtures("own_folder")

TEMPLATES = sorted(Path(__file__).parents[1].glob("models/templates/*.md"))
MODEL = [*TOY[:2], "--model=openai/stand-in", "--no-dedup", "--iterations=2", "--width=3"]


def shell(script, *mounts):
    command = ["bwrap", "--dev-bind", "/", "/", *mounts, "sh", "-c", script]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"ALPHA": str(ALPHA)})
    assert "Traceback" not in done.stderr
    return done


def refused(*arguments):
    """The message of a command that runs with little memory and time."""

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    done = subprocess.run([ALPHA, *arguments], capture_output=True, text=True, preexec_fn=limit)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
    return done.stderr


@pytest.mark.slow
def test_a_run_goes_on_when_its_terminal_is_closed():
    ours, theirs = pty.openpty()
    with subprocess.Popen([ALPHA, "run", "sim:30", "--out=run"], stdout=theirs, stderr=theirs) as run:
        os.close(theirs)
        os.read(ours, 1)
        os.close(ours)
    assert (run.returncode, {task.status for task in read_summary(Path("run")).tasks}) == (0, {"scored"})


@pytest.mark.exhaustive
def test_a_stopped_comparison_does_not_pay_again_for_shared_replies(server, tmp_path):
    server.answer = chat
    command = ["compare", toy.write_tasks(tmp_path / "toys", "aa"), *MODEL, "--vary=backup=max,mean"]
    command += ["--api-key-env=STAND_IN_KEY", f"--base-url={server.url}/v1"]
    alpha(*command, "--out=unbroken")
    unbroken, _ = len(server.requests), server.requests.clear()
    for tokens in (3_000, 1050 * unbroken):
        subprocess.run([ALPHA, *command, "--out=stopped", f"--cap-tokens={tokens}"], capture_output=True)
    alpha(*command[:-1], command[-1].replace("127.0.0.1", "localhost"), "--out=stopped")
    assert len(server.requests) == unbroken


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGHUP])
@pytest.mark.exhaustive
def test_a_simulated_comparison_takes_its_workers_with_it_and_resumes(number):
    command = ["compare", "sim:150", "--vary=backup=max,mean", "--json"]
    with subprocess.Popen([ALPHA, *command, "--out=stopped"], stderr=subprocess.DEVNULL) as compare:
        wait_for(
            lambda: any(b"\n" in file.read_bytes() for file in Path().glob("stopped/.alpha/progress/*[!l]"))
        )
        workers = descendants(compare.pid)
        compare.send_signal(number)
    wait_for(lambda: not alive(workers))
    # A figure that only the saved progress can have shows that it was used.
    file = max(Path("stopped/.alpha/progress").iterdir(), key=lambda file: file.stat().st_size)
    first, rest = file.read_text().split("\n", 1)
    assert rest.count("\n") < 149
    file.write_text(f"{json.dumps(json.loads(first) | {'model_calls': 10**6})}\n{rest}")
    resumed, unbroken = (
        json.loads(alpha(*command, f"--out={out}").stdout)["variants"] for out in ("stopped", "new")
    )
    assert [variant["scores"] for variant in resumed] == [variant["scores"] for variant in unbroken]
    assert max(variant["model_calls"] for variant in resumed) > 5_000


@pytest.mark.exhaustive
def test_after_a_full_disk_each_command_can_be_tried_again(tmp_path):
    alpha("run", "sim:2", "--out=run")
    (tmp_path / "small").mkdir()
    commands = [
        "prompts small/p",
        "compare sim:2 --vary backup=max,mean --out small/c",
        "judge run --out small/j",
    ]
    script = "".join(
        f"cat /dev/zero >small/all; truncate -s -4096 small/all; $ALPHA {each} >/dev/null; echo $?;"
        f"rm small/all; $ALPHA {each} >/dev/null; echo $?;"
        for each in commands
    )
    done = shell(script, "--size", "2000000", "--tmpfs", str(tmp_path / "small"))
    assert [status != "0" for status in done.stdout.split()] == [True, False] * 3, done.stderr
    assert done.stderr.count("No space left on device") >= 6


@pytest.mark.slow
def test_a_read_only_run_is_audited_judged_and_reported_in_another_folder(tmp_path):
    alpha("run", "sim:2", "--out=my run")
    script = 'for each in audit judge report; do $ALPHA $each "my run" >/dev/null; echo $?; '
    script += '$ALPHA $each "my run" --out more --json >$each.json; echo $?; done'
    done = shell(script, "--ro-bind", *[str(tmp_path / "my run")] * 2)
    assert (done.stdout.split(), done.stderr.count("With --out")) == (["2", "0"] * 3, 3), done.stderr
    assert json.loads(Path("judge.json").read_text())["unaudited_tasks"] == 0
    assert '"../../my%20run/screenshots"' in Path("more/report/1.html").read_text()
    alpha("run", "sim:1", "--out=other")
    assert "another run" in alpha("report", "other", "--out=more", status=2).stderr


@pytest.mark.slow
def test_a_device_is_read_only_as_far_as_the_limit():
    assert "larger than the limit" in refused("run", "sim:1", "--config=/dev/zero")


@pytest.mark.slow
@pytest.mark.parametrize("template", TEMPLATES, ids=lambda file: file.stem)
def test_a_costly_template_is_refused_by_name(server, tmp_path, template):
    tasks = toy.write_tasks(tmp_path / "toys", "a")
    assert f"{template} cannot be used" in refused("run", tasks, *MODEL, f"--judge-prompt={template}")


def test_a_file_that_a_journal_could_not_hold_is_refused(tmp_path):
    (file := tmp_path / "task.json").write_text('{"_note": ' + "[" * 200 + "]" * 200 + "}")
    with pytest.raises(InputError, match="nested deeper than the limit"):
        read_json_file(file)


def test_settings_are_read_as_people_write_them(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    text = 'out = "~/x"\nresult-dir = "~/r"\n[prices."openai/x"]\ninput = 1\noutput = 2\ncache-read = 0.5'
    (file := tmp_path / "run.toml").write_text(text)
    config = load_config(file, {})
    assert (config.out, config.result_dir) == (tmp_path / "x", tmp_path / "r")
    assert config.prices["openai/x"].cache_read == 0.5
    assert Config(out="~nobody-here/x").out == Path("~nobody-here/x")
