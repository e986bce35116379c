"""The lines of traj.jsonl under OSWorld's real `DesktopEnv.step`, beside our own client, on the sandbox."""

import asyncio
import json
import subprocess
from functools import partial
from itertools import groupby
from pathlib import Path

import pytest
from Xlib import XK, X

from alpha.actions import Click, Code, Drag, Hold, Keys, Move, Scroll, Type, Wait
from osworld_adapter.client import GuestClient
from osworld_adapter.runner_code import RunnerCode
from osworld_adapter.sandbox.launcher import Sandbox
from osworld_adapter.sandbox.ports import Ports, through_sandbox
from osworld_adapter.vm.installation import BUILT

pytestmark = pytest.mark.heavy

HERE = Path(__file__).parent
SCREEN = (800, 600)
TEXTS = [
    "a<b <<c>\n",
    "".join(map(chr, range(32, 127))) + "\t\n",
    "Żółw é É ± 🙂 <ż>\n",
    "".join(map(chr, range(0x4E00, 0x4E00 + 45))) + "\n",
    "pyautogui.typewrite('<') pyautogui.press(\"<\") pyautogui.press('\\u003c')\n",
    'pyautogui.typewrite("é<") pyautogui.typewrite("\\x3c")\n',
    "<i>" * 300 + "{CLIENT_PASSWORD} {command}\n",
]
CHORDS = ["<", "ctrl+<", "shift+<", "ctrl+(", "ctrl++", "ctrl+shift+s", "A", "ż", "ctrl+é", "f13", "f24"]
CHORDS += ["enter", "esc", "space", "pagedown", "printscreen", "apps", "win+left", "alt+f4", "'", "\\"]
GESTURES = [
    [Click(at=(10, 20)), Wait(seconds=1.5), Click(button="right")],
    [Click(at=(30, 20), count=2)],
    [Click(at=(50, 20), count=3, button="middle", hold=("ctrl", "shift"))],
    [Click(at=(70, 20), hold=("<",)), Click(hold=("ż",))],
    [Drag(start=(100, 100), end=(500, 300))],
    [Drag(end=(100, 460), button="right", hold=("alt",))],
    [Scroll(at=(200, 200), down=3, right=-2, hold=("ctrl",)), Scroll(down=-2), Scroll(at=(210, 200))],
    [Move(at=(300, 310))],
    [Click(at=(40, 40), seconds=1)],
    [Drag(start=(100, 100), via=((300, 100),), end=(300, 300))],
    [Hold(what="shift"), Hold(what="left", at=(20, 20))],
    [Keys(keys=("f5",)), Hold(what="left", down=False, at=(60, 60)), Hold(what="shift", down=False)],
    *([Keys(keys=(chord,))] for chord in CHORDS),
]


@pytest.fixture
def both(tmp_path):
    """Takes the same steps on two desktops, by our client and by OSWorld, and reads each one afterwards."""

    async def ours(sandbox, address, steps):
        for step in steps:
            await GuestClient("http://{}:{}".format(*address.split(":"))).act(step)

    async def theirs(sandbox, address, steps):
        code = RunnerCode()
        lines = json.dumps([line for step in steps for line in code.step(step)])
        command = [BUILT / "bin/python", HERE / "runner.py", address]
        await asyncio.to_thread(subprocess.run, command, input=lines.encode(), cwd=tmp_path, check=True)

    async def one(way, program, steps, read):
        sandbox = Sandbox()
        await sandbox.boot(SCREEN)
        ports = Ports(partial(through_sandbox, sandbox.address))
        try:
            await sandbox.guest.launch(program)
            await sandbox.guest.execute("sleep 1")
            await way(sandbox, await ports.open(), steps)
            await sandbox.guest.settle()
            return await read(sandbox.guest)
        finally:
            ports.close()
            await sandbox.stop()

    async def both(*arguments):
        return await one(ours, *arguments), await one(theirs, *arguments)

    return both


@pytest.mark.exhaustive
async def test_any_text_is_typed_as_we_typed_it(both):
    async def read(guest):
        await guest.act([Keys(keys=("ctrl+s",))])
        return await guest.execute("cat typed", shell=True)

    caps_lock = [Keys(keys=("capslock",))]
    steps = [*([Type(text=text)] for text in TEXTS), caps_lock, [Type(text="aB"), Keys(keys=("c",))]]
    ours, theirs = await both(["sh", "-c", "touch typed; mousepad typed"], [*steps, caps_lock], read)
    assert theirs == ours == "".join(TEXTS) + "aBC"


@pytest.mark.exhaustive
async def test_a_program_gets_the_same_keys_and_gestures_at_the_same_pace(both):
    async def read(guest):
        events = map(json.loads, (await guest.execute("cat ~/events", shell=True)).splitlines())
        # pyautogui moves the pointer to where it already is.
        same = groupby(events, lambda event: event[3:5] if event[0] == "move" else object())
        kept = [next(group) for _, group in same]
        return [now for was, now in zip([[0] * 6, *kept], kept, strict=False) if moved(was, now)]

    def moved(was, now):
        return now[0] != "move" or was[3:5] != now[3:5]

    ours, theirs = await both(["python", "-c", (HERE / "listener.py").read_text()], GESTURES, read)
    assert [event[:5] for event in theirs] == [event[:5] for event in ours]
    assert sum(event[0] == "key" for event in ours) > len(CHORDS)
    presses, releases = ([event[5] for event in theirs if event[0] == kind] for kind in ("down", "up"))
    assert presses[1] - releases[0] >= 1500
    assert 25 <= presses[3] - releases[2] < 250
    assert releases[9] - presses[9] >= 550
    for events in (ours, theirs):
        down, up = (
            next(e[5] for e in events if e[0] == kind and e[3:5] == [40, 40]) for kind in ("down", "up")
        )
        assert up - down >= 1000
    assert ["move", 0, X.Button1Mask, 300, 100] in [event[:5] for event in ours]
    assert ["key", XK.XK_F5, X.ShiftMask | X.Button1Mask, 20, 20] in [event[:5] for event in ours]


async def test_code_does_the_same(both):
    async def read(guest):
        return await guest.execute("cat ~/log", shell=True)

    quoted = "pyautogui.press('<') {command} żółw"
    steps = [
        [Code(source=f'pkill -f "no such program"; echo "$PWD {quoted}" > log; sleep 300 &')],
        [Code(source="sleep 5; echo late >> log", timeout=1), Type(text="a")],
        [Code(language="python", source="with open('log', 'a') as log:\n    print(6 * 7, file=log)")],
    ]
    ours, theirs = await both(["true"], steps, read)
    assert theirs == ours == f"/home/user {quoted}\n42\n"
