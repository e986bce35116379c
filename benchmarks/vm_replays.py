"""Is a replay on GNOME judged rightly? `.venv/bin/python -m benchmarks.vm_replays [APPLICATION...]`.

Each path is recorded once, and then replayed from the booted desktop, where its application starts anew.
A third of the replays have one step spoiled. Only the last state is compared, so the harm is often no
longer where the cursor is. It is compared twice: with a record that has the accessibility tree, and with
one that has none. A replay on a busy machine may really diverge, so the screens of each unexpected verdict
are saved in runs/vm-replays.
"""

import asyncio
import sys
from collections import Counter
from pathlib import Path

from alpha.actions import Click, Keys, Move, Type
from benchmarks.vms import desktops, start

SCREENS = Path("runs/vm-replays")
CELL_B3, CELL_B4, CELL_D6 = (168, 278), (168, 295), (332, 329)
FOLDER, FILE_A, FILE_B = (401, 316), (554, 316), (709, 316)


def typing(text):
    return Type(text=text)


# For each application: the path, and the ways to spoil it, each with the number of a step and its substitute.
PATHS = {
    "gedit": (
        [typing("Total: 1.5 kg\nfill\n"), Keys(keys=("ctrl", "home")), typing("Draft\n")],
        {
            "a dropped letter": (0, typing("Total: 1.5 kg\nfil\n")),
            "a dropped full stop": (0, typing("Total: 15 kg\nfill\n")),
            "a comma for a full stop": (0, typing("Total: 1,5 kg\nfill\n")),
            "a dropped Shift": (0, typing("total: 1.5 kg\nfill\n")),
            "a dropped Ctrl": (1, Keys(keys=("home",))),
            "a dropped Enter": (2, typing("Draft")),
        },
    ),
    "terminal": (
        [typing("echo 125 apples >list\n"), typing("ls\n"), typing("mv list old")],
        {
            "a dropped digit": (0, typing("echo 12 apples >list\n")),
            "a wrong digit": (0, typing("echo 126 apples >list\n")),
            "a dropped letter": (0, typing("echo 125 aples >list\n")),
            "a dropped Enter": (1, typing("ls")),
            "a dropped last letter": (2, typing("mv list ol")),
        },
    ),
    "Nautilus": (
        [Click(at=FILE_A), Click(at=FOLDER, hold=("ctrl",))],
        {
            "a missed first click": (0, Move(at=FILE_A)),
            "a click on another file": (0, Click(at=FILE_B)),
            "a missed last click": (1, Move(at=FOLDER)),
            "a dropped Ctrl": (1, Click(at=FOLDER)),
        },
    ),
    "Calc": (
        [Click(at=CELL_B3), typing("1.5\t118\tlate\n"), Click(at=CELL_D6)],
        {
            "a missed click": (0, Move(at=CELL_B3)),
            "a click one row down": (0, Click(at=CELL_B4)),
            "one wrong cell": (1, typing("1.5\t113\tlate\n")),
            "a dropped full stop": (1, typing("15\t118\tlate\n")),
            "a missed last click": (2, Move(at=CELL_D6)),
        },
    ),
}


def save(name, observation):
    SCREENS.mkdir(parents=True, exist_ok=True)
    (SCREENS / f"{name}.png").write_bytes(observation.screenshot.png)


async def perform(desktop, application, path):
    await start(desktop, application)
    for action in path:
        await desktop.act([action])


async def check(desktop, application, path, faults):
    await perform(desktop, application, path)
    records = {"tree": await desktop._observe(tree=True), "no tree": await desktop._observe(tree=False)}
    spoiled = {name: [*path[:step], action, *path[step + 1 :]] for name, (step, action) in faults.items()}
    results = Counter()
    for number, (fault, steps) in enumerate([*spoiled.items(), *[(None, path)] * (2 * len(faults))], 1):
        await perform(desktop, application, steps)
        for kind, record in records.items():
            desktop._seen = None
            match = await desktop.compare(record)
            results[kind, "spoiled" if fault else "faithful", match] += 1
            if (match == "diverged") != bool(fault):
                print(f"{application} {number}, {kind}: {fault or 'a faithful replay'} is called {match}")
                save(f"{application}-record", record)
                save(f"{application}-{number}", await desktop._observe(tree=False))
    for key, count in sorted(results.items()):
        print(application, *key, count, sep=", ", flush=True)


async def main():
    async with desktops(1) as (_, [desktop]):
        for application in sys.argv[1:] or PATHS:
            await check(desktop, application, *PATHS[application])


if __name__ == "__main__":
    asyncio.run(main())
