"""A whole search on a simulated clock, in slow toy environments whose state is a line of text."""

import asyncio
import random
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from alpha import Config, Judge, Verdict
from alpha.pool.checkpoints import Checkpoints
from alpha.pool.fleet import Fleet
from alpha.pool.pool import Pool
from alpha.pool.prefetcher import Prefetcher
from alpha.search.agent import Agent
from alpha.search.events import Rooted
from alpha.search.protocols import Unreachable
from alpha.search.stopwatch import Stopwatch, now
from tests import toy
from tests.clock import simulate

SECONDS = {"reset": 30, "act": 2, "checkpoint": 1, "restore": 1, "call": 10}


@dataclass(eq=False)
class Copy:
    text: str
    owner: object
    disk: list
    size = 100

    async def discard(self):
        self.disk.remove(self)


class SlowLine(toy.Line):
    def __init__(self, bench):
        super().__init__()
        self.bench, self.busy = bench, False

    async def work(self, what):
        assert not self.busy, "two things at once"
        self.busy = True
        self.bench.done[what] += 1
        try:
            await self.bench.wait(what)
        finally:
            self.busy = False
        if self.bench.fails(what):
            raise OSError(f"no {what}")

    async def reset(self):
        await self.work("reset")
        await super().reset()

    async def act(self, actions, seen=None):
        await self.work("act")
        await super().act(actions)

    async def checkpoint(self):
        self.bench.disk.append(copy := Copy(self.text, self, self.bench.disk))
        self.bench.peak = max(self.bench.peak, len(self.bench.disk) * Copy.size)
        try:
            await self.work("checkpoint")
        except BaseException:
            await copy.discard()
            raise
        return copy

    async def restore(self, copy):
        await self.work("restore")
        self.bench.done["fork"] += 1
        assert copy in self.bench.disk, "it was removed while in use"
        assert self.bench.way == "fork" or copy.owner is self
        self.text = copy.text

    async def evaluate(self, ending):
        self.bench.scored = self.text
        return 1


@dataclass
class Bench(Judge):
    """Its models' answers follow from the seed. With a `jitter`, every wait is random."""

    envs: int = 5
    way: str = "replay"
    look_ahead: bool = True
    budget: float = 10_000
    jitter: int | None = None
    words: tuple = ("a", "A", "b", "c", "d", "DONE")
    seconds: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)
    line: type = SlowLine
    likely: object = None
    strategy: str = "mcts"
    dedup: bool = True
    fails: object = lambda what: False
    acts = False

    def run(self):
        self.done, self.disk, self.peak, self.events, self.lines = Counter(), [], 0, [], []
        self.stopwatch, self._random = Stopwatch(), random.Random(self.jitter)
        self.scored = None
        simulate(self._search())
        return self

    def of(self, kind):
        return [event for event in self.events if event.event == kind]

    @property
    def shape(self):
        return [(toy.shown(node.observation), node.score, node.lost) for node in self.tree.nodes]

    async def wait(self, what):
        scale = 1 if self.jitter is None else self._random.choice((0, 0.1, 1, 3))
        await asyncio.sleep({**SECONDS, **self.seconds}[what] * scale)

    async def propose(self, call, path, reflection):
        await self.wait("call")
        return toy.proposal(call.random().choice(self.words))

    async def judge(self, call, path, chunks):
        await self.wait("call")
        draw = call.random()
        return [Verdict(score=0.02 * len(path.steps) + draw.uniform(0, 0.2)) for _ in chunks]

    async def alike(self, first, second):
        return first.model_dump_json().lower() == second.model_dump_json().lower()

    def _create(self):
        self.lines.append(self.line(self))
        return self.lines[-1]

    def _emit(self, event):
        self.events.append(event)
        self.tree.apply(event)

    async def _search(self):
        settings = Config(**{"search": self.strategy, "iterations": 10, "max_steps": 20, **self.settings})
        self.tree, checkpoints = toy.new_tree(settings), None
        if self.way != "replay":
            likely = self.likely or settings.build("search").likely

            def ranking():
                return [self.tree.best, self.tree.root, *likely(self.tree, settings.build("select"))]

            checkpoints = Checkpoints(
                portable=self.way == "fork", budget=self.budget, likely=ranking, emit=self._emit
            )
        fleet = Fleet(self._create, self.envs, checkpoints)
        prefetcher = Prefetcher(fleet, self._emit, settings.max_resets) if self.look_ahead else None
        async with Pool(fleet, self._emit, prefetcher=prefetcher, stopwatch=self.stopwatch) as pool:
            self._emit(Rooted(observation=await pool.start()))
            agent = Agent(self, self, None, self.alike if self.dedup else None)
            self.chosen, self.stop = await toy.search(
                toy.TASK, settings, agent, pool, self.tree, self._emit, stopwatch=self.stopwatch
            )
            with suppress(Unreachable):
                await pool.evaluate(self.chosen)
            self.elapsed = now()
