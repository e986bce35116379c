"""One step and its screenshot, beside OSWorld's `DesktopEnv.step`: `.venv/bin/python -m benchmarks.steps`.

Both take the same steps from the same checkpoint of a sandbox. A screen was read too early if it differs,
by more than a caret, from the one that shows two seconds later.
"""

import asyncio
import json
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import fmean

import osworld_adapter
from alpha import Config, parse_actions
from benchmarks.desktops import APPLICATIONS, SCREEN
from osworld_adapter.sandbox.ports import Ports, through_sandbox
from osworld_adapter.screens import compare_screens
from osworld_adapter.vm.worker import Launcher

TYPING = ["write('w1')", "press('enter')", "write('a longer line of text')", "press('enter')"]
STEPS = {
    "Mousepad": [
        "hotkey('alt', 'f')",
        "press('esc')",
        "hotkey('ctrl', 'o')",
        "press('esc')",
        "click(900, 500)",
    ],
    "Calc": ["hotkey('alt', 'o')", "press('esc')", "hotkey('ctrl', '1')", "press('esc')", "click(900, 500)"],
    "Chromium": [
        "hotkey('alt', 'f')",
        "press('esc')",
        "hotkey('ctrl', 't')",
        "hotkey('ctrl', 'w')",
        "click(300, 500)",
    ],
}
ROUNDS = 3
# It runs in OSWorld's Python, with the settings on its input, and times each step there.
THEIRS = """
import json, sys, time
sys.path.append(sys.argv[1])
from worker import machine, package
settings, address, tree, codes = json.loads(input()), sys.argv[2], sys.argv[3] == "True", sys.argv[4:]
package.prepare(settings)
vm = machine.Machine(settings)
task = {"id": "t", "instruction": "", "evaluator": {"func": "infeasible"}}
vm.reset(task, address, {"python": sys.executable, "folders": ["."]})
vm._env.require_a11y_tree = tree
started = time.monotonic()
for code in codes:
    assert vm._env.step(code)[0]["screenshot"]
print((time.monotonic() - started) / len(codes))
"""


async def ours(desktop, codes):
    seconds, early = [], 0
    for code in codes:
        started = time.monotonic()
        await desktop.act(parse_actions(code, SCREEN))
        seen = await desktop.observe()
        seconds.append(time.monotonic() - started)
        await asyncio.sleep(2)
        early += compare_screens(seen.screenshot, await desktop.guest.screenshot()) == "diverged"
    return fmean(seconds), early


async def theirs(desktop, codes, *, tree):
    launcher = Launcher(Config(provider="sandbox"))
    with (
        closing(Ports(partial(through_sandbox, desktop._running().address))) as ports,
        tempfile.TemporaryDirectory() as folder,
    ):
        arguments = (Path(osworld_adapter.__file__).parent, await ports.open(), str(tree), *codes)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        python = launcher.installation.python
        process = await asyncio.create_subprocess_exec(python, "-c", THEIRS, *arguments, cwd=folder, **pipes)
        output, errors = await process.communicate(json.dumps(launcher.options(Path(folder))).encode())
    assert process.returncode == 0, errors.decode()
    return json.loads(output.splitlines()[-1])


async def main():
    print("            ours  too early  DesktopEnv.step  times faster  without its tree  times faster")
    rows = []
    for name, application in APPLICATIONS.items():
        codes = [f"pyautogui.{call}" for call in (*TYPING, *STEPS[name])]
        async with application.running(forking=False) as desktop:
            await desktop.reset()
            own, early = await ours(desktop, codes * ROUNDS)
            others = []
            for tree in (True, False):
                await desktop.reset()
                others.append(await theirs(desktop, codes, tree=tree))
        rows.append((own, early / (len(codes) * ROUNDS), *others))
        show(name, *rows[-1])
    show("all", *map(fmean, zip(*rows, strict=True)))


def show(name, own, early, *others):
    theirs = (f"{other:14.2f} s {other / own:13.1f}" for other in others)
    print(f"{name:9} {own:4.2f} s {early:10.0%}", *theirs, flush=True)


if __name__ == "__main__":
    asyncio.run(main())
