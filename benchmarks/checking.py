"""How often a judge tells a right done from a wrong one, in a search on real desktops.

    .venv/bin/python -m benchmarks.checking OUT --judge checking --model MODEL [FLAGS OF alpha run]

Each task of `subtle` is run twice: along its right solution, and along its wrong one. The judge is asked only
about the done at the end, and the steps have no intents. With `HALF=0` or `HALF=1` in the environment, each
task is run only one way, so that a judge with a memory never sees both.
"""

import os
import random
import subprocess
import sys
from pathlib import Path

import alpha
from alpha.rescore.scripts import Solutions
from osworld_adapter.suites import subtle


def kind_for(id, half):
    return ("right", "wrong")[(random.Random(id).randrange(2) + half) % 2]


class Policy:
    """Under the seeds 0 and 1, it follows the one solution and the other."""

    uses_model = False

    def __init__(self, resources):
        self._solutions = {spec.task.id: Solutions.of(spec, resources.settings) for spec in subtle()}

    async def propose(self, call, path, reflection):
        solutions = getattr(self._solutions[call.task.id], kind_for(call.task.id, call.key.seed))
        steps = next(iter(solutions.values()))[len(path.steps) :]
        return steps[0] if steps else alpha.Proposal(actions=(alpha.Done(),))


class JudgesTheEnd(alpha.Strategy):
    selects = False
    default_budget = {"iterations": 100}

    async def run(self, search):
        node = search.tree.root
        while not await self._ends(search, node):
            [node] = await search.advance(node)
        return (await search.expand(node, 1))[0], "finished"

    async def _ends(self, search, node):
        key = alpha.CallKey(task="", seed=search.settings.seed, node=0, role="policy", expansion=0)
        return (
            await search.agent.policy.propose(alpha.Call(search.task, key, print), node.path, None)
        ).ending


def main(out, flags):
    parts = [
        "--policy=benchmarks.checking:Policy",
        "--search=benchmarks.checking:JudgesTheEnd",
        "--no-reflect",
    ]
    rows = []
    for half in map(int, os.environ.get("HALF", "01")):
        folder = Path(out, str(half))
        run = ["run", "subtle", *parts, "--no-dedup", "--envs=2", f"--seed={half}", f"--out={folder}", *flags]
        subprocess.run([Path(sys.executable).with_name("alpha"), *run], stdout=sys.stderr, check=True)
        for history in alpha.read_run(folder):
            id, verdict = history.started.spec.task.id, history.chosen.verdict
            assert history.ended.score == (kind_for(id, half) == "right"), f"{id} did not score as it should"
            rows.append((id, history.ended.score, verdict.score or 0, len(history.paid)))
    print("task              truth  judge  calls")
    for id, truth, score, calls in sorted(rows):
        print(f"{id:17} {truth:5.0f} {score:6.2f} {calls:6}")
    for name, threshold in (("would end the search", 0.9), ("would be submitted as finished", 0.5)):
        agreed = sum((score >= threshold) == truth for _, truth, score, _ in rows)
        print(f"A done that {name} is right, and any other is wrong, in {agreed} of {len(rows)}.")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
