"""`alpha label` by fork and by replay, ten steps deep: `.venv/bin/python -m benchmarks.labels`.

The policy takes no time, and ends each rollout with one more step and a done. Each command is timed
whole, its start included.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import alpha
from benchmarks.desktops import APPLICATIONS, entry
from tests.osworld_adapter.tasks import prints

DEPTH, SIBLINGS = 10, 3


class Policy:
    uses_model = False

    def __init__(self, resources):
        pass

    async def propose(self, call, path, reflection):
        depth = len(path.steps) + 1
        if depth > DEPTH + 1:
            return alpha.Proposal(actions=(alpha.Done(),))
        return alpha.Proposal(actions=entry(f"w{depth}x{call.key.sample}"))


class Deep(alpha.Strategy):
    """One path, and then one set of siblings."""

    async def run(self, search):
        node = search.tree.root
        while node.depth < DEPTH - 1:
            [node] = await search.advance(node)
        return (await search.expand(node, SIBLINGS))[0], "finished"


def measure(application, envs, folder):
    task = {**APPLICATIONS[application].task, "evaluator": prints("echo", "never")}
    (file := folder / "task.json").write_text(json.dumps(task))
    parts = {"policy": "benchmarks.labels:Policy", "judge": "benchmarks.scripted:Judge", "search": Deep}
    alpha.run(file, alpha.Config(**parts, dedup=False, restore="fork", out=folder / "run"))
    seconds = {}
    for restore in ("fork", "replay"):
        copy = shutil.copytree(folder / "run", folder / restore)
        command = [
            Path(sys.executable).with_name("alpha"),
            "label",
            copy,
            f"--restore={restore}",
            f"--envs={envs}",
        ]
        started = time.monotonic()
        [labels] = json.loads(subprocess.check_output([*command, "--json"], stderr=subprocess.DEVNULL))[
            "tasks"
        ]
        seconds[restore] = time.monotonic() - started
    fork, replay = seconds.values()
    times = f"{fork:5.0f} s {replay:5.0f} s {replay / fork:6.1f}"
    print(f"{application:11} {envs:8} {labels['rollouts']:9} {times}", flush=True)


def main():
    print("application desktops  rollouts    fork  replay  ratio")
    for application, envs in (("Calc", 5), ("Mousepad", 5), ("Mousepad", 1)):
        with tempfile.TemporaryDirectory() as folder:
            measure(application, envs, Path(folder))


if __name__ == "__main__":
    main()
