"""Whether a judge finds a planted mistake in a stretch of steps, on the real tasks of the suite `long`.

    .venv/bin/python -m benchmarks.reviews OUT --model MODEL [FLAGS OF alpha run]

The first six stretches of each solution are reviewed. In three of them, one step types two characters the
wrong way round, and the rest follow as if nothing had happened. The steps have no intents or notes.
"""

import random
import re
import subprocess
import sys
from pathlib import Path

import alpha
from alpha.actions import Type
from alpha.rescore.scripts import Solutions
from osworld_adapter.suites import long

STRETCH, STRETCHES = 10, 6
SWAP = re.compile(r"(\w)(?!\1)(\w)(?=\W*$)")


def solution(task, settings):
    spec = next(spec for spec in long() if spec.task.id == task)
    return next(iter(Solutions.of(spec, settings).right.values()))


def with_typo(step):
    last = step.actions[-1]
    typo = last.model_copy(update={"text": SWAP.sub(r"\2\1", last.text)}) if isinstance(last, Type) else last
    return step.model_copy(update={"actions": (*step.actions[:-1], typo)})


def mistakes(task, steps):
    """For each stretch, the index of the step that is wrong, or None."""
    draw, found = random.Random(task), []
    for start in range(0, STRETCH * STRETCHES, STRETCH):
        typing = [index for index in range(start, start + STRETCH) if with_typo(steps[index]) != steps[index]]
        found.append(draw.choice(typing) if typing else None)
    planted = draw.sample([each for each in found if each is not None], STRETCHES // 2)
    return [each if each in planted else None for each in found]


class Policy:
    """Its first try at a planted step is the mistake."""

    uses_model = False

    def __init__(self, resources):
        self._steps = {spec.task.id: solution(spec.task.id, resources.settings) for spec in long()}

    async def propose(self, call, path, reflection):
        steps, index = self._steps[call.task.id], len(path.steps)
        wrong = index in mistakes(call.task.id, steps) and not call.key.expansion
        return with_typo(steps[index]) if wrong else steps[index]


class ReviewsEachStretch(alpha.Strategy):
    selects = scores_steps = False
    default_budget = {}

    async def run(self, search):
        async def follow(node, depth):
            while node.depth < depth:
                [node] = await search.follow(node)
            return node

        node = search.tree.root
        for number, wrong in enumerate(mistakes(search.task.id, solution(search.task.id, alpha.Config())), 1):
            node = await follow(node, number * STRETCH)
            await search.review(node, STRETCH + 2)
            if wrong is not None:
                node = await follow(next(n for n in node.lineage() if n.depth == wrong), number * STRETCH)
        return node, "finished"


def main(out, flags):
    parts = ["--policy=benchmarks.reviews:Policy", "--search=benchmarks.reviews:ReviewsEachStretch"]
    run = ["run", "long", *parts, "--no-dedup", "--no-reflect", "--envs=1", "--max-steps=70", f"--out={out}"]
    subprocess.run([Path(sys.executable).with_name("alpha"), *run, *flags], stdout=sys.stderr, check=True)
    print("task            the wrong step  the first at 0.6 or less")
    for history in alpha.read_run(out):
        task, nodes = history.started.spec.task.id, history.tree.nodes
        reviews = (event for event in history.events if event.event == "reviewed")
        for wrong, review in zip(mistakes(task, solution(task, alpha.Config())), reviews, strict=True):
            scores = zip(review.nodes, review.verdicts, strict=True)
            found = next((nodes[id].depth for id, each in scores if (each.score or 0) <= 0.6), "-")
            print(f"{task:15} {'-' if wrong is None else wrong + 1:>14} {found:>8}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
