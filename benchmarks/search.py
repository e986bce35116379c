"""A 20 by 5 search at 3 s a model call: `.venv/bin/python -m benchmarks.search [APPLICATION [WAY...]]`.

The desktops, prompts, SDK and journal are real. The model is a server on loopback that waits and then
answers. Time runs from the first reset until a path is chosen. It takes about half an hour.
"""

import json
import os
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import alpha
from alpha.runs.session import TaskSession
from benchmarks import scripted
from benchmarks.desktops import APPLICATIONS
from benchmarks.replaying import AlwaysReplaying
from tests.stand_in import StandIn

CALL, ITERATIONS = 3, 20
WAYS = {
    "fork": {"restore": "fork"},
    "replay with look-ahead": {"restore": "replay"},
    "parallel replay": {"restore": "replay"},
    "serial replay": {"restore": "replay", "envs": 1},
}
PAPERS = ("parallel replay", "serial replay")
GREEDY = "one greedy rollout"
REPLIES = {
    "policy": {"actions": [{"kind": "type", "text": "w"}]},
    "judge": {"grades": [{"candidate": label, "score": 0.2} for label in "ABCDE"]},
    "reflector": {"advice": "Go on."},
}


def search(application, way, server):
    """The seconds, the task's figures, and its history."""
    times, url = {}, f"{server.url}/v1"

    def papers_pool(session, backend):
        def create():
            return backend.create(session._start.spec, accessibility=False)

        return AlwaysReplaying(create, session._start.config.envs, session._record)

    def watch(history, event):
        times[event.event] = time.monotonic()

    pool = papers_pool if way in PAPERS else TaskSession._pool
    with tempfile.TemporaryDirectory() as folder, patch.object(TaskSession, "_pool", pool):
        (file := Path(folder, "task.json")).write_text(json.dumps(APPLICATIONS[application].task))
        settings = {
            "model": "openai/stand-in",
            "base_url": url,
            "api_key_env": "STAND_IN_KEY",
            "iterations": ITERATIONS,
        }
        settings |= {"restore": "replay", "search": "greedy"} if way == GREEDY else WAYS[way]
        config = alpha.Config(out=Path(folder, "run"), **settings, **scripted.SETTINGS)
        [task] = alpha.run(file, config, watch=watch).tasks
        assert task.status == "scored", task.error
        [history] = alpha.read_run(config.out)
    server.requests.clear()
    return times["chosen"] - times["started"], task, history


def steps(history):
    return [[step.proposal.inputs for step in node.path.steps] for node in history.tree.nodes]


def main():
    os.environ["STAND_IN_KEY"] = StandIn.key
    application, *ways = sys.argv[1:] or ["Mousepad"]
    with StandIn() as server:
        server.latency, server.answer = CALL, lambda request: REPLIES[request.role]
        results = {way: search(application, way, server) for way in (*(ways or WAYS), GREEDY)}
    # The rollout's actions have the machine to themselves, so no crowding raises the floor.
    floor = (3 * ITERATIONS - 1) * CALL + results[GREEDY][1].time["acting"]
    first = next(iter(results.values()))[2]
    expanded = [first.tree.nodes[event.node] for event in first.expansions]
    jumps = sum(node.parent is not last for last, node in pairwise(expanded))
    print(
        f"Floor {floor:.0f} s. Mean depth {fmean(node.depth for node in expanded):.1f}, {jumps} jumps back."
    )
    print("                        seconds  times the floor  restoring  resets  forks  diverged  same tree")
    for way, (seconds, task, history) in results.items():
        same = steps(history) == steps(first)
        waited = f"{task.time['restoring']:10.0f}" if way not in PAPERS else " " * 10
        figures = f"{seconds / floor:16.2f} {waited} {task.resets:7} {task.forks:6} {task.diverged:9}"
        print(f"{way:23} {seconds:7.0f} {figures} {same!s:>10}")


if __name__ == "__main__":
    main()
