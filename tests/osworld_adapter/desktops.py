"""Real desktops for tests."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

from alpha import Config, parse_actions
from osworld_adapter.sandbox.desktop import SandboxDesktop
from osworld_adapter.sandbox.forking import Forking
from osworld_adapter.sandbox.recipe import Recipe
from tests.osworld_adapter.tasks import task

SCREEN = (1920, 1080)


@asynccontextmanager
async def desktops(usual_restore):
    """Gives a function that starts a desktop from set-up steps, or as a fork of another, `after` a wait."""

    async def start(*config, fork=None, after=0, restore=usual_restore, accessibility=True, **fields):
        criu = Forking.of(Config(restore=restore)).criu
        recipe = Recipe.model_validate(task(config=list(config), **fields))
        desktop = SandboxDesktop(recipe, SCREEN, accessibility=accessibility, criu=criu)
        stack.push_async_callback(desktop.close)
        if fork:
            stack.push_async_callback((image := await fork.checkpoint()).discard)
            await asyncio.sleep(after)
        await (desktop.restore(image) if fork else desktop.reset())
        return desktop

    async with AsyncExitStack() as stack:
        yield start


async def do(desktop, code):
    await desktop.act(parse_actions(code, SCREEN))
    return await desktop.observe()


async def sh(desktop, line):
    """The output of a shell command that must succeed. A broken command must not pass for an empty result."""
    result = await desktop.guest.run(line, shell=True)
    assert (result["returncode"], result["error"]) == (0, ""), line
    return result["output"]
