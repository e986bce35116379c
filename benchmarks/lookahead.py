"""Ways of restoring a node at a VM's costs, on a simulated clock: `.venv/bin/python -m benchmarks.lookahead`.

The search, the pool and the prefetcher are the real ones. The tasks and the models are the simulator's.
"""

import asyncio
from dataclasses import dataclass, replace
from statistics import fmean

from alpha import Config, Judge, Proposal, Resources
from alpha.actions import Wait
from alpha.pool.fleet import Fleet
from alpha.pool.pool import Pool
from alpha.pool.prefetcher import Prefetcher
from alpha.runs.agent import build_agent
from alpha.search.events import Rooted
from alpha.search.stopwatch import now
from alpha.sim.backend import SimEnvironment, suite
from alpha.sim.world import Worlds
from benchmarks.replaying import AlwaysReplaying
from tests import toy
from tests.clock import simulate

TASKS = [spec.task for spec in suite("100")]
STEP, CALL = 2, 10


@dataclass(frozen=True)
class Setting:
    way: str = "look-ahead"
    reset: float = 30
    envs: int = 5
    distinct: bool = False
    """Whether all five samples always differ. The simulator's own often repeat each other."""
    in_turn: bool = False
    """Whether samples are drawn one after another."""


class SlowDesktop(SimEnvironment):
    def __init__(self, world, reset):
        super().__init__(world)
        self._reset = reset

    async def reset(self):
        await asyncio.sleep(self._reset)
        await super().reset()

    async def act(self, actions, seen=None):
        await asyncio.sleep(STEP)
        await super().act([action for action in actions if not isinstance(action, Wait)])


class SlowModels(Judge):
    acts = False

    def __init__(self, agent, setting):
        self._agent, self._setting = agent, setting
        self._turns = asyncio.Semaphore(1 if setting.in_turn else 5)

    async def propose(self, call, path, reflection):
        async with self._turns:
            await asyncio.sleep(CALL)
        proposal = await self._agent.policy.propose(call, path, reflection)
        if self._setting.distinct and proposal.inputs:
            return Proposal(actions=(Wait(seconds=1 + call.key.sample), *proposal.actions))
        return proposal

    async def judge(self, *question):
        await asyncio.sleep(CALL)
        return await self._agent.judge.judge(*question)

    async def reflect(self, *question):
        await asyncio.sleep(CALL)


async def search(task, setting, config, agent):
    """Seconds, resets and the tree."""
    tree, models, world = toy.new_tree(config), SlowModels(agent, setting), Worlds(config).of(task.id)

    def create():
        return SlowDesktop(world, setting.reset)

    if setting.way == "replay":
        pool = AlwaysReplaying(create, setting.envs, tree.apply)
    else:
        fleet = Fleet(create, setting.envs)
        prefetcher = Prefetcher(fleet, tree.apply, None) if setting.way == "look-ahead" else None
        pool = Pool(fleet, tree.apply, prefetcher=prefetcher)
    async with pool:
        tree.apply(Rooted(observation=await pool.start()))
        agent = replace(agent, policy=models, judge=models, reflector=models)
        await toy.search(task, config, agent, pool, tree, tree.apply)
        return now(), 1 + tree.spent.resets, [(node.step_ids, node.score) for node in tree.nodes]


def measure(setting, tasks=TASKS):
    config = Config(env="sim", dedup=not setting.distinct)
    agent = build_agent(config, Resources(config))
    seconds, resets, trees = zip(
        *(simulate(search(task, setting, config, agent)) for task in tasks), strict=True
    )
    return fmean(seconds), fmean(resets), trees


def table(heading, rows):
    """The first row is the one that the others are compared with."""
    results = {name: measure(setting) for name, setting in rows.items()}
    base, _, first_trees = next(iter(results.values()))
    print(f"\n{heading:44} seconds  resets  times faster")
    for name, (seconds, resets, trees) in results.items():
        assert trees == first_trees, f"{name} grew other trees"
        print(f"  {name:42} {seconds:7.0f} {resets:7.1f} {base / seconds:13.2f}")


def main():
    print(f"Simulated: means over {len(TASKS)} tasks, at {STEP} s a step and {CALL} s a call.")
    for distinct in (False, True):
        samples = "five distinct samples" if distinct else "the simulator's samples"
        for reset in (30, 180):
            usual = Setting(reset=reset, distinct=distinct)
            rows = {
                "parallel replay": replace(usual, way="replay"),
                "no look-ahead": replace(usual, way="on demand"),
                "look-ahead": usual,
                "look-ahead, ten environments": replace(usual, envs=10),
            }
            table(f"{reset} s resets, {samples}", rows)
        replay = Setting(way="replay", distinct=distinct)
        rows = {
            "nothing in parallel": replace(replay, envs=1, in_turn=True),
            "parallel proposals": replace(replay, envs=1),
            "parallel environments": replace(replay, in_turn=True),
            "both": replay,
        }
        table(f"30 s resets, {samples}", rows)


if __name__ == "__main__":
    main()
