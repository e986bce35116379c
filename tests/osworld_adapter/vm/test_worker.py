"""OSWorld's real package in a worker, on the sandbox."""

import json
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import alpha
from alpha import Config, InputError
from alpha.actions import Type
from alpha.runs.tasks import unrunnable
from osworld_adapter.client import GuestError
from osworld_adapter.tasks import load_tasks
from osworld_adapter.vm import installation
from osworld_adapter.vm.backend import OSWorldBackend
from osworld_adapter.vm.matching import Noise, difference
from osworld_adapter.vm.on_sandbox import CHROMIUM_FLUSH_SECONDS, FLUSH_SECONDS
from osworld_adapter.vm.worker import OSWorldError, WorkerError
from tests.osworld_adapter.tasks import command, prints, task

pytestmark = pytest.mark.heavy

BINARY = bytes(range(256)) + b"\r\n--\r\n\r"


def step(type, **parameters):
    return {"type": type, "parameters": parameters}


@pytest.fixture
def spec(tmp_path):
    def spec(*config, **fields):
        (file := tmp_path / "task.json").write_text(json.dumps(task(*config, **fields)))
        return load_tasks(file)[0]

    return spec


@pytest.fixture
def website():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.hits += 1
            self.send_response(200 if self.path == "/file" else 404)
            self.end_headers()
            self.wfile.write(BINARY)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.hits, server.url = 0, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("config", "evaluator", "error", "cause"),
    [
        ([step("launch", command=["/no/such"])], {}, OSWorldError, "reset failed: .*/no/such"),
        ([step("open", path="/no/such.txt")], {}, OSWorldError, "reset failed: .*/no/such.txt"),
        ([], {"expected": {"type": "rule", "rules": {}}}, OSWorldError, "evaluate failed: KeyError"),
        (
            [],
            {"postconfig": [command("pkill alpha-guest", "launch")]},
            (OSWorldError, GuestError),
            "evaluate",
        ),
    ],
)
async def test_a_failure_is_an_error_with_its_cause_and_not_a_0(
    scores, spec, config, evaluator, error, cause
):
    with pytest.raises(error, match=cause):
        await scores(spec(*config, evaluator={**prints("true", ""), **evaluator}), "")


async def test_an_error_does_not_quote_the_password(scores, spec):
    with pytest.raises(OSWorldError, match=r"/no/\{CLIENT_PASSWORD\}") as raised:
        await scores(spec(step("execute", command=["/no/{CLIENT_PASSWORD}"])), "", client_password="s3cret")
    assert "s3cret" not in str(raised.value.__notes__)


async def test_a_set_up_that_never_ends_is_given_up(scores, spec):
    endless = step("execute", command=["true"], until={"returncode": 1})
    with pytest.raises(WorkerError, match="reset took more than 12 seconds"):
        await scores(spec(endless), "", osworld_timeout=12)


@pytest.fixture
def impatient(tmp_path):
    """A checkout that stops waiting for a set-up command, as newer ones do, but after 4 seconds."""
    [installed] = installation.BUILT.glob("lib/*/site-packages/desktop_env")
    file = Path(shutil.copytree(installed, tmp_path / "OSWorld/desktop_env"), "controllers/setup.py")
    request = '"/execute", headers=headers, data=payload'
    file.write_text(file.read_text().replace(request, f"{request}, timeout=4"))
    return tmp_path / "OSWorld"


@pytest.mark.parametrize("limit", ["client", pytest.param("guest", marks=pytest.mark.exhaustive)])
async def test_a_set_up_goes_on_after_a_command_that_times_out(desktop, spec, impatient, limit):
    seconds, checkout = (5, impatient) if limit == "client" else (125, None)
    config = command(f"sleep {seconds} # s3cret"), command("echo yes > ~/next")
    task = spec(*config, evaluator=prints("cat ~/next", "yes\n"))
    async with desktop(task, osworld_dir=checkout, client_password="s3cret") as environment:
        [warning] = await environment.reset()
        assert warning.endswith(f"timed out, and the task went on: sleep {seconds} # {{CLIENT_PASSWORD}}")
        assert await environment.evaluate(None) == 1


@pytest.mark.exhaustive
async def test_a_guest_that_hangs_in_a_set_up_command_is_an_error(desktop, spec, impatient):
    async with desktop(spec(command("kill -STOP $PPID")), osworld_dir=impatient) as environment:
        with pytest.raises(OSWorldError, match="the guest stopped answering during a set-up command"):
            await environment._set_up()


async def test_a_download_arrives_whole_and_is_fetched_once_for_all_workers(scores, spec, website):
    download = step("download", files=[{"url": f"{website.url}/file", "path": "~/new/żółw.bin"}])
    evaluator = prints("od -An -v -tx1 ~/new/żółw.bin | tr -d ' \\n'", BINARY.hex())
    assert await scores(spec(download, evaluator=evaluator), "", "") == [1, 1]
    assert await scores(spec(download, evaluator=evaluator), "") == [1]
    assert website.hits == 1


async def test_a_file_opens_in_its_application_and_windows_are_activated_and_closed(desktop, spec):
    config = [
        command("printf 'a,b\\n' > ~/a.txt && soffice --headless --convert-to docx a.txt"),
        step("open", path="~/a.docx"),
    ]
    config += [command("mousepad", "launch"), command("thunar", "launch")]
    config += [
        step("close_window", window_name="Thunar", by_class=True),
        step("activate_window", window_name="A.DOCX"),
    ]
    async with desktop(spec(*config)) as environment:
        await environment.reset()
        assert (await environment.observe()).windows == (
            "a.docx - LibreOffice Writer",
            "Untitled 1 - Mousepad",
        )


@pytest.mark.exhaustive
async def test_chromium_is_reached_through_its_port(scores, spec):
    config = [step("launch", command=["google-chrome", "--remote-debugging-port=1337"])]
    config += [step("launch", command=["socat", "tcp-listen:9222,fork", "tcp:localhost:1337"])]
    config += [step("chrome_open_tabs", urls_to_open=["chrome://version/"])]
    rules = {"type": "url", "urls": ["chrome://version/"]}
    evaluator = {"func": "is_expected_tabs", "result": {"type": "open_tabs_info"}}
    assert await scores(
        spec(*config, evaluator={**evaluator, "expected": {"type": "rule", "rules": rules}}), ""
    ) == [1]


@pytest.mark.parametrize(
    ("program", "name", "wait"),
    [("google-chrome", "chrome", CHROMIUM_FLUSH_SECONDS), ("vlc", "vlc", FLUSH_SECONDS)],
)
async def test_a_program_goes_by_the_name_that_tasks_end_it_by(desktop, spec, program, name, wait):
    async with desktop(spec(command(program, "launch"))) as environment:
        await environment.reset()
        guest = environment._guest
        assert await guest.windows()
        assert await environment._flush_seconds() == wait
        await guest.launch(["pkill", name])
        assert await guest.windows() == ()


async def test_chromiums_restores_are_equivalent_whatever_its_pixels(desktop, spec):
    async with desktop(spec(step("launch", command=["google-chrome", "chrome://version"]))) as environment:
        await environment.reset()
        first = await environment.observe()
        await environment.reset()
        second = await environment.observe()
    assert [element.name for element in first.elements if "active" in element.states] == [*first.windows]
    assert difference(first, second, Noise()) is None


@pytest.mark.exhaustive
async def test_vlc_says_what_it_is_playing(scores, spec):
    sound = "import wave; w = wave.open('hum.wav', 'w'); w.setparams((1, 1, 8000, 0, 'NONE', ''))"
    sound += "; w.writeframes(bytes(800_000))"
    config = [step("execute", command=["python", "-c", sound]), command("vlc --aout dummy hum.wav", "launch")]
    rule = {"type": "rule", "rules": {"type": "file_name", "file_name": "hum.wav"}}
    evaluator = {
        "func": "is_vlc_playing",
        "result": {"type": "vlc_playing_info", "dest": "s.xml"},
        "expected": rule,
    }
    assert await scores(spec(*config, evaluator=evaluator), "") == [1]


class TypesThePassword:
    def __init__(self, resources):
        pass

    async def propose(self, call, path, reflection):
        assert "{CLIENT_PASSWORD}" in call.task.context
        return alpha.Proposal(actions=(Type(text="read -s a; echo $a > ~/typed\n{CLIENT_PASSWORD}\n"),))


async def test_the_password_is_typed_but_never_shown_or_saved(spec, tmp_path):
    terminal = command("xfce4-terminal -x sh -c 'stty -echo; exec bash --noediting'", "launch")
    source = spec(terminal, evaluator=prints("rev ~/typed", "terc3s\n")).source
    settings = {
        "policy": f"{__name__}:TypesThePassword",
        "width": 1,
        "iterations": 1,
        "out": tmp_path / "run",
    }
    summary = await alpha.run_async(source, Config(provider="sandbox", client_password="s3cret", **settings))
    assert summary.success_rate == 1
    assert summary.environment == {"name": "osworld", "provider": "sandbox", "osworld": "desktop-env 1.0.2"}
    files = [file for file in summary.out.rglob("*") if file.is_file()]
    assert {"result.txt", "traj.jsonl", "summary.json"} <= {file.name for file in files}
    assert not any(b"s3cret" in file.read_bytes() for file in files)


def test_all_but_twelve_of_osworlds_tasks_can_run_on_a_vm(osworld):
    backend = OSWorldBackend(Config(env="osworld"))
    specs = backend.load(osworld / "test_all.json")
    reasons = {id[:8]: reason for id, reason in unrunnable(specs, backend).items()}
    drive = {spec.task.id[:8] for spec in specs if not spec.branching}
    assert (len(specs), len(drive)) == (369, 8)
    assert reasons.keys() == {"93eabf48", "e8172110", "5ac2891a", "02ce9a50", *drive}
    assert "lacks the metric 'check_play_and_exit'" in reasons["5ac2891a"]
    assert "pip install easyocr" in reasons["02ce9a50"]


def test_a_checkout_is_used_in_the_place_of_the_installed_package(tmp_path, spec):
    [installed] = installation.BUILT.glob("lib/*/site-packages/desktop_env")
    copy = Path(shutil.copytree(installed, tmp_path / "OSWorld/desktop_env"))
    with (copy / "evaluators/metrics/__init__.py").open("a") as file:
        file.write("\nnovel = len\n")
    backend = OSWorldBackend(Config(provider="sandbox", osworld_dir=copy.parent))
    assert backend.obstacles(spec(evaluator={"func": "novel"})) == []
    assert backend.check().details["osworld"].startswith("checkout")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"osworld_python": sys.executable}, "does not load .* No module named 'desktop_env'"),
        ({"osworld_python": "/no/python"}, "no Python at /no/python"),
        ({"osworld_python": "/bin/false"}, "does not load in /bin/false"),
        ({"osworld_dir": "/"}, "not a checkout of OSWorld"),
    ],
)
def test_a_wrong_installation_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        OSWorldBackend(Config(provider="sandbox", **settings)).check()
