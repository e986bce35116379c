"""Code actions, on real desktops."""

import json
import os
import socket
from pathlib import Path

import pytest

import alpha
from alpha import Code, Config, InputError, Output, Proposal, Verdict
from alpha.envs.outputs import repeated
from osworld_adapter.client import GuestClient
from tests import toy
from tests.command import alpha as command
from tests.osworld_adapter.desktops import desktops, sh
from tests.osworld_adapter.tasks import prints, task

pytestmark = pytest.mark.usefixtures("own_folder")

WRITE = "cd Documents; echo $RANDOM$RANDOM > hidden; echo 42 > answer; echo '<b>wrote</b> it' | rev; exit 3"
PRINTED = "ti >b/<etorw>b<"


async def programs_give_their_output_and_status(run):
    """`run` takes a `Code`, on any kind of desktop, and returns its `Output`."""

    async def bash(source, **fields):
        return await run(Code(source=source, **fields))

    assert await bash("pwd; echo żółw >&2; printf 'a\\xff'; cat; exit 7") == Output(
        text="/home/user\nżółw\na\ufffd", status=7
    )
    failed = await bash("print('one')\nraise KeyError('two')", language="python")
    assert (failed.text[:4], failed.text[-16:], failed.status) == ("one\n", "KeyError: 'two'\n", 1)
    assert await bash("echo begun; sleep 313 & wait", timeout=3) == Output(text="begun\n", status=None)
    # A pattern does not find the code that holds it.
    assert await bash("pkill -f 'sleep 313'; echo $?") == Output(text="1\n", status=0)
    flood = await bash("echo first; yes | head -c 3000000; echo last")
    assert (flood.text[:6], flood.text[-5:], flood.status) == ("first\n", "last\n", 0)
    # What is left in the background neither holds the step up, nor dies of printing.
    assert (
        await bash("(until [ -e go ]; do sleep 0.1; done; echo x; touch alive) &", timeout=20)
    ).status == 0
    assert (await bash("touch go; until [ -e alive ]; do sleep 0.1; done", timeout=20)).status == 0


@pytest.mark.parametrize("client", ["sandbox", pytest.param("stock", marks=pytest.mark.slow)])
async def test_programs_give_their_output_and_status(client):
    async with desktops("replay") as start:
        desktop = await start()
        acting = desktop if client == "sandbox" else GuestClient(socket_path=desktop.guest._socket_path)

        async def run(code):
            return (await acting.act([code]))[0]

        await programs_give_their_output_and_status(run)
        [cut] = await desktop.act([Code(source="seq 100000")])
        assert (len(cut.text), cut.text[:4], cut.text[-7:]) == (4034, "1\n2\n", "100000\n")


async def test_no_code_reaches_the_host(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "host-secret")
    (secret := tmp_path / "secret").write_text("host-secret")
    marker = f"marker-{os.getpid()}"
    places = [tmp_path, Path("/tmp"), Path.home(), Path(alpha.__file__).parent, Path("/usr/share")]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        writes = "; ".join(f"mkdir -p {place}; touch {place / marker}" for place in places)
        connect = f"import socket; socket.create_connection({listener.getsockname()})"
        async with desktops("replay") as start:
            outputs = await (desktop := await start()).act(
                [
                    Code(source=f"{writes}; cat {secret}; grep -as secret /proc/*/environ; ps axo args"),
                    Code(language="python", source=connect),
                ]
            )
            assert await sh(desktop, f"ls /tmp/{marker}") == f"/tmp/{marker}\n", "it did run, in the guest"
        assert not any((place / marker).exists() for place in places)
        assert "host-secret" not in outputs[0].text
        assert "bin/pytest" not in outputs[0].text
        assert "Xvfb" in outputs[0].text
        assert "ConnectionRefusedError" in outputs[1].text
        with pytest.raises(BlockingIOError):
            listener.accept()


def chat(request):
    """Writes by code, reads the file back, and is done once it has seen both outputs."""
    if request.role == "judge":
        parts = request.text.split("# Candidate ")[1:]
        scores = [1 if "DONE" in part else 0.3 + 0.3 * ("cat" in part) for part in parts]
        return {"grades": [{"candidate": p[0], "score": s} for p, s in zip(parts, scores, strict=True)]}
    if request.role == "reflector":
        return {"advice": "Go on."}
    if PRINTED not in request.text:
        return f"```bash\n{WRITE}\n```"
    return "DONE" if '"42\\n"' in request.text else "```bash\ncat Documents/answer\n```"


@pytest.mark.parametrize(
    "restore", [pytest.param("fork", marks=pytest.mark.heavy), pytest.param("replay", marks=pytest.mark.slow)]
)
def test_a_search_solves_a_task_by_code_and_everything_shows_its_output(server, restore):
    server.answer = chat
    Path("t.json").write_text(json.dumps(task(evaluator=prints("cat Documents/answer", "42\n"))))
    run = ["run", "t.json", "--model=openai/stand-in", "--allow-code", f"--restore={restore}", "--width=2"]
    run += ["--envs=2", "--out=run", "--result-dir=results", "--json"]
    # It is resumed after its first step, and so has to restore that.
    command(*run, "--cap-tokens=1", "--parallel-calls=1", status=1)
    summary = json.loads(command(*run).stdout)
    [result] = summary["tasks"]
    assert (result["score"], result["nodes"], result["diverged"], result["resumes"]) == (1, 4, 0, 1)
    assert summary["protocol"] == "search with resets and code actions"
    for role in ("policy", "judge", "reflector"):
        assert f'exit status 3, output "{PRINTED}' in server.asked(role)[-1].text
    first = json.loads(next(Path("results").rglob("traj.jsonl")).read_text().splitlines()[0])
    assert first["info"] == {"outputs": [{"text": f"{PRINTED}\n", "status": 3}]}
    command("export", "run", "--out=data")
    exported = "".join(file.read_text() for file in Path("data").rglob("*.jsonl"))
    assert PRINTED in exported
    assert 'kind\\": \\"code' in exported
    [replayed] = json.loads(command("replay", "run", "--json").stdout)["tasks"]
    assert (replayed["score"], replayed["diverged"]) == (1, 0)


class Random:
    """Its first step prints what no replay will."""

    def __init__(self, resources):
        pass

    async def propose(self, call, path, reflection):
        return Proposal(actions=(Code(source=f"echo {call.key.sample}" if path.steps else "echo $SRANDOM"),))

    async def judge(self, call, path, chunks):
        return [Verdict(score=0.5)] * len(chunks)


@pytest.mark.slow
async def test_a_replay_whose_code_prints_something_else_has_diverged():
    settings = {
        "policy": Random,
        "judge": Random,
        "width": 2,
        "iterations": 2,
        "envs": 1,
        "restore": "replay",
    }
    [result] = (await alpha.run_async(task(), Config(**settings, allow_code=True, out="run"))).tasks
    assert (result.nodes, result.dropped, result.diverged > 0) == (3, 1, True)


def test_only_a_time_of_day_may_differ():
    def same(first, second, status=0):
        return repeated([Output(text=first, status=0)], [Output(text=second, status=status)])

    assert same("-rw- 12 Sep 1 12:00 a", "-rw- 12 Sep 1 12:01 a")
    assert same("2025-09-01+12:00:05.123", "2025-09-01+12:00:06.900")
    assert not same("-rw- 12 Sep 1 12:00 a", "-rw- 13 Sep 1 12:00 a")
    assert not same("", "", status=1)


async def test_code_is_refused_unless_it_is_allowed_and_there_is_a_guest(tmp_path):
    toys = toy.write_tasks(tmp_path / "toys", "a")
    [result] = (await alpha.run_async(toys, Config(**{**toy.SETTINGS, "policy": Random}, out="run"))).tasks
    assert "needs --allow-code" in result.error
    Path("actions.txt").write_text("run_bash('ls')")
    refusal = command("replay", "starter:word-wrap", "--actions=actions.txt", status=2).stderr
    assert "--allow-code" in refusal
    for tasks, settings in ((toys, toy.SETTINGS), ("sim:1", {}), ("miniwob:click-button", {})):
        with pytest.raises(InputError, match="no guest in which to run code"):
            await alpha.run_async(tasks, Config(**settings, allow_code=True))
