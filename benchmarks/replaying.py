"""The paper's way of going back, to compare with."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

from alpha.search.events import Restored
from alpha.search.records import Step


class AlwaysReplaying:
    """Every child resets an environment and replays its parent's path. `size` of them run at once."""

    looks_ahead = branching = False

    def __init__(self, create, size, emit):
        self._environments = [create() for _ in range(size)]
        self._emit = emit
        self._idle = asyncio.Queue()
        for environment in self._environments:
            self._idle.put_nowait(environment)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await asyncio.gather(*(environment.close() for environment in self._environments))

    async def start(self):
        await self._environments[0].reset()
        return await self._environments[0].observe()

    @asynccontextmanager
    async def at(self, node, upcoming=(), chunk=None):
        environment = await self._idle.get()

        async def step(proposal):
            await environment.act(proposal.inputs)
            return Step(proposal=proposal, observation=await environment.observe())

        await environment.reset()
        for earlier, seen in zip(node.path.steps, node.path.observations, strict=False):
            await environment.act(earlier.proposal.inputs, seen)
        # This baseline is not charged for checking where a replay ends.
        self._emit(Restored(node=node.id, reset=True, replayed_steps=len(node.step_ids), match="equivalent"))
        yield SimpleNamespace(step=step)
        self._idle.put_nowait(environment)

    async def evaluate(self, node):
        """Scoring is outside what is timed."""
        return 0

    def pin(self, *hint):
        pass

    on_expand = on_proposed = pin
