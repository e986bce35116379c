"""A task on a sandbox desktop, as an environment."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from alpha.actions import Action, Done, Fail, Size
from alpha.envs.inspection import Check, Streams
from alpha.search.events import Match
from alpha.search.records import Observation, Output
from osworld_adapter.client import GuestError, SandboxClient
from osworld_adapter.elements import pack, parse_elements
from osworld_adapter.endings import ending_check
from osworld_adapter.sandbox.launcher import Image, Sandbox
from osworld_adapter.sandbox.recipe import Recipe
from osworld_adapter.sandbox.scoring import Scoring
from osworld_adapter.sandbox.steps import perform
from osworld_adapter.sandbox.vnc import connect_vnc
from osworld_adapter.screens import compare_screens
from osworld_adapter.worker.own_check import OwnChecks
from osworld_adapter.worker.wording import set_up_warning

# A screen that differs from the record may only be late, so it gets this many further waits.
RETRIES = 2


class SandboxDesktop:
    """Each reset or restore throws the sandbox away and starts a new one. With a `criu`, it can be forked."""

    _scoring: Scoring
    _ending: Done | Fail | None

    def __init__(
        self,
        recipe: Recipe,
        screen: Size,
        *,
        accessibility: bool,
        criu: Path | None = None,
        own_checks: OwnChecks | None = None,
    ) -> None:
        self._criu = criu
        self._recipe = recipe
        self._own_checks = own_checks
        self._screen = screen
        self._accessibility = accessibility
        self._sandbox: Sandbox | None = None

    @property
    def guest(self) -> SandboxClient:
        return self._running().guest

    async def reset(self) -> list[str]:
        await (await self._new_sandbox()).boot(self._screen)
        return [*map(set_up_warning, await perform(self._recipe.config, self.guest, self._screen))]

    async def checkpoint(self) -> Image:
        return await self._running().checkpoint()

    async def restore(self, checkpoint: Image) -> None:
        await (await self._new_sandbox()).restore(checkpoint)

    async def act(self, actions: Sequence[Action], seen: Observation | None = None) -> list[Output]:
        outputs = await self.guest.act(actions, for_screenshot=seen is None)
        return [each.cut() for each in outputs]

    async def observe(self) -> Observation:
        # The screenshot comes last, to catch whatever is drawn while the tree is being read.
        xml = await self.guest.tree() if self._accessibility else ""
        elements = await asyncio.to_thread(parse_elements, xml, self._screen) if xml else ()
        return Observation(screenshot=await self.guest.screenshot(), elements=elements, packed_xml=pack(xml))

    async def compare(self, recorded: Observation, upcoming: Sequence[Action] = ()) -> Match:
        for attempt in range(1 + RETRIES):
            if attempt:
                await self.guest.settle()
            screenshot = await self.guest.screenshot()
            match = await asyncio.to_thread(compare_screens, recorded.screenshot, screenshot)
            if match != "diverged":
                break
        return match

    async def evaluate(self, ending: Done | Fail | None) -> float:
        self._scoring, self._ending = Scoring(self._recipe.evaluator, self.guest, self._own_checks), ending
        await self.guest.tick()
        return await self._scoring.score(self._screen, gave_up=isinstance(ending, Fail))

    async def explain(self) -> list[Check]:
        decisive = ending_check(self._recipe.evaluator.func, self._ending)
        return [decisive] if decisive else await self._scoring.explain()

    async def connect_vnc(self) -> Streams:
        return await connect_vnc(self._running())

    async def close(self) -> None:
        sandbox, self._sandbox = self._sandbox, None
        if sandbox:
            await sandbox.stop()

    async def _new_sandbox(self) -> Sandbox:
        await self.close()
        self._sandbox = Sandbox(self._criu)
        return self._sandbox

    def _running(self) -> Sandbox:
        if self._sandbox is None:
            raise GuestError("the desktop is not running")
        return self._sandbox
