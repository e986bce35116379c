"""A fork beside a reset and replay, in Calc: `.venv/bin/python -m benchmarks.restores`.

Each is timed from a running desktop in another state until its screen has been compared with the record.
"""

import asyncio
import time
from statistics import median

from benchmarks.desktops import APPLICATIONS, entry

DEPTHS = (10, 50)
FORKS, REPLAYS = 9, 3


async def timed(desktop, record, way):
    started = time.monotonic()
    await way()
    assert await desktop.compare(record) != "diverged"
    return time.monotonic() - started


async def main():
    calc = APPLICATIONS["Calc"]
    steps = [entry(f"w{number:02}") for number in range(max(DEPTHS))]
    async with calc.running() as forking, calc.running(forking=False) as plain:
        await forking.reset()
        await plain.reset()
        print("depth  checkpoint    MB    fork  reset and replay  times faster")
        # As in a search, each state is a fork of the one before, so the last is fifty forks deep.
        for depth, step in enumerate(steps, 1):
            await forking.act(step)
            record, started = await forking.observe(), time.monotonic()
            image = await forking.checkpoint()
            saving = time.monotonic() - started

            async def fork(image=image):
                await forking.restore(image)

            async def replay(depth=depth):
                await plain.reset()
                for step in steps[:depth]:
                    await plain.guest.act(step)

            await fork()
            if depth in DEPTHS:
                quick = median([await timed(forking, record, fork) for _ in range(FORKS)])
                slow = median([await timed(plain, record, replay) for _ in range(REPLAYS)])
                figures = f"{saving:9.2f} s {image.size / 1e6:5.0f} {quick:5.2f} s {slow:15.1f} s"
                print(f"{depth:5} {figures} {slow / quick:13.0f}", flush=True)
            await image.discard()


if __name__ == "__main__":
    asyncio.run(main())
