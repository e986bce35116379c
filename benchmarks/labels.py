"""`alpha label` by fork and by replay, ten steps deep in Mousepad: `.venv/bin/python -m benchmarks.labels`.

The policy takes no time, and ends each rollout with one more step and a done. Each command is timed
whole, with its default settings.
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

DEPTH, SIBLINGS = 10, 5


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


def main():
    with tempfile.TemporaryDirectory() as name:
        task = {**APPLICATIONS["Mousepad"].task, "evaluator": prints("cat notes.txt", "never")}
        (file := Path(name, "task.json")).write_text(json.dumps(task))
        parts = {"policy": "benchmarks.labels:Policy", "judge": "benchmarks.scripted:Judge", "search": Deep}
        alpha.run(file, alpha.Config(**parts, dedup=False, restore="fork", out=Path(name, "run")))
        seconds = {}
        for restore in ("fork", "replay"):
            copy = shutil.copytree(Path(name, "run"), Path(name, restore))
            command = [Path(sys.executable).with_name("alpha"), "label", copy, "--restore", restore, "--json"]
            started = time.monotonic()
            [labels] = json.loads(subprocess.check_output(command))["tasks"]
            seconds[restore] = time.monotonic() - started
            print(f"{restore}: {labels['rollouts']} rollouts in {seconds[restore]:.1f} s")
        print(f"Forks are {seconds['replay'] / seconds['fork']:.1f} times as fast.")


if __name__ == "__main__":
    main()
