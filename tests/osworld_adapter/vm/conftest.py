from contextlib import asynccontextmanager

import pytest

from alpha import Config
from alpha.actions import Frame
from alpha.replies.parse import parse_script
from alpha.search.records import Proposal
from osworld_adapter.vm.backend import OSWorldBackend


@pytest.fixture(autouse=True)
def always_own_cache(own_cache):
    pass


@pytest.fixture
def desktop():
    """A task on the sandbox under OSWorld's package."""

    @asynccontextmanager
    async def desktop(spec, **settings):
        environment = OSWorldBackend(Config(provider="sandbox", **settings)).create(spec, accessibility=True)
        try:
            yield environment
        finally:
            await environment.close()

    return desktop


@pytest.fixture
def scores(desktop):
    """What OSWorld makes of each script."""

    async def scores(spec, *scripts, **settings):
        found = []
        async with desktop(spec, **settings) as environment:
            for script in scripts:
                actions = parse_script(script, Frame((1920, 1080), (1920, 1080)))
                steps = [Proposal(actions=(action,)) for action in actions]
                await environment.reset()
                await environment.act([action for step in steps for action in step.inputs])
                found.append(await environment.evaluate(steps[-1].ending if steps else None))
        return found

    return scores
