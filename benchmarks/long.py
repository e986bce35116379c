"""The preset `long`: `.venv/bin/python -m benchmarks.long PART`, where the part is one of these.

simulated  success and calls beside the other strategies, on tasks that it was not tuned on
scaling    time and the report's size at ten times the steps
time       a real task with three planted mistakes, beside a flawless rollout, at 3 s a call
memory     `alpha`'s own at 200 and 2,000 real steps
"""

import csv
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

from alpha.sim.settings import SimSettings
from alpha.sim.world import World
from benchmarks.desktops import APPLICATIONS
from benchmarks.footprint import own_memory
from osworld_adapter import suites
from tests.stand_in import StandIn

ALPHA = Path(sys.executable).with_name("alpha")
BUDGET = "--max-calls 500 --max-steps 500"
# It was tuned on the tasks from sim-long-10001 on.
SHORTER = "sim-long:500 --sim-min-depth 20 --sim-max-depth 60 --vary search=long,greedy"
COMPARISONS = {
    "long tasks": "sim-long:500 --vary search=long,greedy,best-of-n,mcts",
    "long, noisy judge": "sim-long:200 --vary search=long,greedy --sim-noise 0.12 --sim-lasting-noise 0.12",
    "no mistakes": "sim-long:100 --vary search=long,greedy --sim-flawless",
    "shorter, noisy judge": f"{SHORTER} --sim-noise 0.2 --sim-lasting-noise 0.2",
    "shorter, biased judge": f"{SHORTER} --sim-bias 0.25",
    "shorter, outlying judge": f"{SHORTER} --sim-outliers 0.2",
}
SOLUTION = Path(suites.__file__).with_name("long") / "files/rename-scans.solution.txt"
DELETE = "pyautogui.hotkey('shift', 'delete')\ntime.sleep(1)\npyautogui.press('enter')"


def alpha(*arguments):
    return json.loads(subprocess.run([ALPHA, *arguments, "--json"], capture_output=True, check=True).stdout)


def simulated(folder):
    print(f"{'':26}{'strategy':20}solved  calls  for each needed step, if solved")
    for number, (name, flags) in enumerate(COMPARISONS.items()):
        alpha("compare", *f"{flags} {BUDGET}".split(), "--out", out := folder / str(number))
        depths = (20, 60) if "--sim-min-depth" in flags else (100, 300)
        settings = SimSettings(sim_min_depth=depths[0], sim_max_depth=depths[1])
        rows = [*csv.DictReader((out / "runs.csv").read_text().splitlines())]
        for variant in dict.fromkeys(row["variant"] for row in rows):
            own = [row for row in rows if row["variant"] == variant]
            solved = [row for row in own if float(row["score"]) == 1]
            # The done is a step too.
            each = [int(row["model_calls"]) / (World(row["task"], settings).depth + 1) for row in solved]
            calls = fmean(int(row["model_calls"]) for row in own)
            ratio = f"{fmean(each):.2f}" if each else "-"
            print(f"{name:26}{variant:20}{len(solved) / len(own):6.1%} {calls:6.0f}  {ratio}", flush=True)


def scaling(folder):
    print("strategy  iterations  seconds  report, kB")
    for search, few in (("long", 199), ("greedy", 199), ("mcts", 20), ("mcts", 199)):
        figures = []
        for steps in (few, 10 * few):
            depth = f"--sim-min-depth {steps} --sim-max-depth {steps} --max-steps 2000 --iterations {steps}"
            # Without noise, mcts makes its one path longer at every iteration. That is its worst case.
            flags = (
                f"{depth} --search {search} --sim-flawless --sim-noise 0 --sim-lasting-noise 0 --sim-bias 0"
            )
            out = folder / f"{search}{few}-{steps}"
            [task] = alpha("run", "sim:1", *flags.split(), "--out", out)["tasks"]
            subprocess.run([ALPHA, "report", out], capture_output=True, check=True)
            figures.append((task["seconds"], (out / "report/1.html").stat().st_size / 1000))
            print(f"{search:9} {steps:10} {figures[-1][0]:8.2f} {figures[-1][1]:11.0f}")
        print(
            f"{'':14} ratio", *(f"{many / few:10.1f}" for few, many in zip(*figures, strict=True)), flush=True
        )


@contextmanager
def model(steps, mistakes=(), latency=0):
    """Yields the flags for a stand-in that takes these steps, and the first time a mistake at some.

    As a judge, it knows a mistake by its action.
    """

    def answer(request):
        server.requests.clear()
        if request.role == "review":
            wrong = [int(number) for number in re.findall(r"(?m)^(\d+)\. .*delete", request.text)]
            numbers = map(int, re.findall(r"# State after step (\d+)", request.text))
            scores = {number: 0.1 if wrong and number >= wrong[0] else 0.9 for number in numbers}
            return {"states": [{"after_step": number, "score": score} for number, score in scores.items()]}
        if request.role == "judge":
            return {"grades": [{"candidate": "A", "score": 0.95}]}
        if request.role == "reflector":
            return {"advice": "Delete nothing."}
        taken = 2000 - int(re.search(r"Steps left, this one included: (\d+)", request.text)[1])
        if taken in mistakes and "Already being tried" not in request.text:
            return DELETE
        return steps[taken] if taken < len(steps) else "DONE"

    os.environ["STAND_IN_KEY"] = StandIn.key
    with StandIn() as server:
        server.answer, server.latency = answer, latency
        address = f"{server.url}/v1"
        yield [
            "--model=openai/stand-in",
            f"--base-url={address}",
            "--api-key-env=STAND_IN_KEY",
            "--image-size=1920",
            "--max-steps=2000",
        ]


def real_time(folder):
    steps = SOLUTION.read_text().splitlines()
    # A file is selected just before each F2.
    mistakes = sorted(random.Random(0).sample(range(1, len(steps), 3), 3))

    def run(search, mistakes):
        with model(steps, mistakes, latency=3) as flags:
            return alpha("run", "long:rename-scans", *flags, f"--search={search}", "--out", folder / search)

    print("The mistakes come after the steps", *mistakes)
    with ThreadPoolExecutor() as threads:
        runs = [each["tasks"][0] for each in threads.map(run, ("greedy", "long"), ((), mistakes))]
    for name, task in zip(("flawless, greedy", "3 mistakes, long"), runs, strict=True):
        figures = ("score", "steps", "nodes", "model_calls", "forks", "resets", "diverged", "seconds")
        print(name, *(f"{key} {task[key]:.0f}" for key in figures), sep=", ")
    print(f"ratio of the times: {runs[1]['seconds'] / runs[0]['seconds']:.2f}")


def memory(folder):
    (task := folder / "task.json").write_text(json.dumps(APPLICATIONS["Mousepad"].task))
    peaks = []
    for count in (200, 2000):
        with model([f"pyautogui.write('w{number}\\n')" for number in range(count - 1)]) as flags:
            out, peak = folder / str(count), 0
            command = [ALPHA, "run", task, *flags, "--preset=long", "--observation=both", "--out", out]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
                while run.poll() is None:
                    peak = max(peak, own_memory(run.pid) / 1000)
                    time.sleep(0.5)
        [result] = json.loads((out / "summary.json").read_text())["tasks"]
        assert (result["status"], result["steps"]) == ("scored", count), result
        peaks.append(peak)
        print(f"{count:5} steps: {peak:.0f} MB at the most, {result['seconds']:.0f} s", flush=True)
    print(f"ratio: {peaks[1] / peaks[0]:.2f}")


PARTS = {"simulated": simulated, "scaling": scaling, "time": real_time, "memory": memory}

if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in PARTS:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        PARTS[sys.argv[1]](Path(name))
