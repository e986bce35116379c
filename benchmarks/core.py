"""The time that the search itself takes for each node, beside treequest's StandardMCTS.

Both get five children an expansion, random scores and the textbook exploration constant. The policy, the
judge and the environment answer at once, and no journal is written.
"""

import asyncio
import math
import random
import time
from contextlib import nullcontext
from statistics import fmean

import treequest

from alpha import Config, Judge, Proposal, Step, Task, Tree, Verdict
from alpha.actions import Type
from alpha.search.agent import Agent
from alpha.search.events import Rooted
from alpha.search.expansion import Search
from alpha.search.strategy import run_strategy
from alpha.sim.world import State, show

WIDTH = 5
SCREEN, PROPOSAL = show(State()), Proposal(actions=(Type(text="a"),))


class Instant(Judge):
    """Policy, judge, pool and environment in one."""

    def __init__(self):
        self.draw = random.Random(0).random

    async def propose(self, call, path, reflection):
        return PROPOSAL

    async def judge(self, call, path, chunks):
        return [Verdict(score=self.draw()) for _ in chunks]

    def at(self, node, upcoming, chunk):
        return nullcontext(self)

    def pin(self, *hint):
        pass

    looks_ahead = branching = acts = False
    on_expand = on_proposed = pin

    async def step(self, proposal):
        return Step(proposal=proposal, observation=SCREEN)


async def ours(nodes, stem=0):
    """Microseconds a node and the mean depth, for a tree below a line of `stem` nodes."""
    settings = Config(iterations=stem + nodes // WIDTH, exploration=math.sqrt(2), max_steps=500)
    tree, part, task = (
        Tree(settings, settings.build("backup").value),
        Instant(),
        Task(id="", domain="", instruction=""),
    )
    search = Search(
        task, settings, Agent(part, part, None, None), settings.build("select"), part, tree, tree.apply
    )
    tree.apply(Rooted(observation=SCREEN))
    for _ in range(stem):
        await search.expand(tree.nodes[-1], 1)
    started = time.process_time()
    await run_strategy(settings.build("search"), search)
    return (time.process_time() - started) / nodes * 1e6, fmean(node.depth for node in tree.nodes[stem + 1 :])


def theirs(nodes):
    """In place, which is its fastest way: by default it copies the tree at every step."""
    search, draw = treequest.StandardMCTS(samples_per_action=WIDTH), random.Random(0).random
    state, started = search.init_tree(), time.process_time()
    for _ in range(nodes):
        search.step(state, {"act": lambda parent: (PROPOSAL, draw())}, inplace=True)
    return (time.process_time() - started) / nodes * 1e6


def main():
    print("  nodes  mean depth  us a node  treequest  ratio")
    for nodes, stem in ((1_000, 0), (10_000, 0), (40_000, 0), (10_000, 25), (10_000, 100)):
        repeats = range(5 if nodes == 1_000 else 1)
        own, depth = min(asyncio.run(ours(nodes, stem)) for _ in repeats)
        print(f"{nodes:7,} {depth:11.1f} {own:10.0f}", end="")
        if nodes <= 10_000 and not stem:
            other = min(theirs(nodes) for _ in repeats)
            print(f" {other:10.0f} {own / other:6.2f}", end="")
        print(flush=True)


if __name__ == "__main__":
    main()
