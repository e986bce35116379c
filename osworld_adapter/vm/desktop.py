"""A task on a VM, as an environment. The worker resets and scores it; our client acts and observes."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from alpha.actions import Action, Done, Fail, Program, Size
from alpha.envs.backend import TaskSpec
from alpha.envs.inspection import Check
from alpha.errors import Halt
from alpha.search.events import Match
from alpha.search.records import Observation, Output, Screenshot
from osworld_adapter.client import GuestClient, GuestError
from osworld_adapter.elements import pack, parse_elements, with_active_window
from osworld_adapter.endings import ending_check
from osworld_adapter.outline import Outline
from osworld_adapter.settings import OSWorldSettings
from osworld_adapter.task_files import TaskFiles
from osworld_adapter.vm.matching import Noise, difference, quick_compare
from osworld_adapter.vm.password import Password
from osworld_adapter.vm.worker import Launcher, OSWorldError, Worker

POLL = 0.5
# How long a screen may keep moving after an action, and how late a recorded state may come.
SETTLE_SECONDS = 5
LATE_SECONDS = 10
# The titles of windows that show web pages, which seldom load the same twice.
BROWSERS = ("Google Chrome", "Chromium", "Mozilla Firefox")


@dataclass
class Calibration:
    """What the resets of one task have shown. All of that task's desktops share it."""

    first: Observation | None = None
    screen: Size | None = None
    """Some providers ignore the size that they are asked for."""
    noise: Noise = field(default_factory=Noise)
    password: Password = field(default_factory=lambda: Password(""))
    repeats_exactly: bool = True
    """False once a reset or a replay has differed from its record by more than a clock and a cursor."""

    def needs_tree(self, front_window: str) -> bool:
        """Whether a state with this window in front could not be told from its replay by pixels alone.

        The tree can take 20 times as long as a screenshot.
        """
        return not self.repeats_exactly or front_window.endswith(BROWSERS)


class VMDesktop:
    def __init__(
        self,
        spec: TaskSpec,
        settings: OSWorldSettings,
        launcher: Launcher,
        calibration: Calibration,
        *,
        accessibility: bool,
    ) -> None:
        files = TaskFiles(spec, launcher.installation.folder)
        self._task, self._own_checks = files.definition(), files.own_checks
        self._metrics = Outline.of(spec).evaluator.func
        self._ending: Done | Fail | None = None
        self._settings = settings
        self._launcher = launcher
        self._calibration = calibration
        self._needs_elements = accessibility
        self._worker: Worker | None = None
        self._guest = GuestClient()
        self._password = launcher.password
        self._acted = 0.0
        self._seen: Screenshot | None = None
        """What this desktop, or the one that it is a fork of, was seen to show after its last step."""
        self._slowness = 1.0
        self._warnings: list[str] = []

    async def reset(self) -> list[str]:
        calibration, self._seen = self._calibration, None
        try:
            await self._set_up()
        except OSWorldError:
            # A search resets dozens of times, so one failed boot or download should not cost the task.
            await self.close()
            await self._set_up()
        deadline = time.monotonic() + self._settings.wait("after_reset")
        # If the initial state is known from an earlier reset, the wait ends as soon as it appears.
        while time.monotonic() < deadline:
            if calibration.first and await self._quick_compare(calibration.first) != "diverged":
                return self._warnings
            await asyncio.sleep(POLL)
        await self._settle()
        state = await self._observe(self._needs_elements or None)
        calibration.first = first = calibration.first or state
        if await asyncio.to_thread(difference, _without_tree(first), state, Noise()):
            calibration.repeats_exactly = False
        calibration.noise = calibration.noise.with_resets(first, state)
        return self._warnings

    async def act(self, actions: Sequence[Action], seen: Observation | None = None) -> list[Output]:
        if seen:
            # A replay has no model to wait for, and so would run ahead of a slow page.
            await self.compare(seen, actions)
        # OSWorld's runner pauses after each of an agent's programs.
        apart = any(isinstance(action, Program) for action in actions)
        pieces = [[action] for action in actions] if apart else [actions]
        return [output for piece in pieces for output in await self._act(piece)]

    async def _act(self, actions: Sequence[Action]) -> list[Output]:
        self._seen = None
        try:
            outputs = await self._guest.act([self._password.fill(action) for action in actions])
        except GuestError as error:
            raise GuestError(self._password.hide_in_message(str(error))) from None
        self._acted = time.monotonic()
        await asyncio.sleep(self._settings.wait("after_execution"))
        await self._settle()
        return [each.model_copy(update={"text": self._password.hide(each.text)}).cut() for each in outputs]

    async def observe(self) -> Observation:
        observation = await self._observe(self._needs_elements or None)
        self._seen = observation.screenshot
        return observation

    async def compare(self, recorded: Observation, upcoming: Sequence[Action] = ()) -> Match:
        if (match := await self._quick_compare(recorded)) == "diverged":
            match = "equivalent" if await self._comes_close(recorded, upcoming) else "diverged"
        if match != "diverged":
            self._seen = recorded.screenshot
        return match

    async def evaluate(self, ending: Done | Fail | None) -> float:
        if self._worker is None:
            raise GuestError("the desktop is not running")
        self._ending = ending
        await asyncio.sleep(self._acted + await self._flush_seconds() - time.monotonic())
        return await self._score(self._worker, ending)

    async def explain(self) -> list[Check]:
        if decisive := ending_check(self._metrics, self._ending):
            return [decisive]
        hide, checks = (
            self._password.hide_in_message,
            await self._worker.call("explain") if self._worker else [],
        )
        return [
            Check(**{k: hide(v) if isinstance(v, str) else v for k, v in each.items()}) for each in checks
        ]

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            await worker.close()

    async def _score(self, worker: Worker, ending: Done | Fail | None) -> float:
        # With a dead guest, OSWorld's getters give None and its metrics 0.
        await self._guest.execute("true")
        score = await worker.call("evaluate", ending=ending and ending.kind.upper())
        await self._guest.execute("true")
        return float(score)

    async def _set_up(self) -> None:
        try:
            self._guest = GuestClient(await self._reset_worker(self._task))
        except Halt:
            # Its VM has no timer, and must not outlive a reset that only ran ahead of the search.
            await self.close()
            raise

    async def _reset_worker(self, task: dict[str, Any], address: str = "") -> str:
        """Returns the guest's URL."""
        self._worker = self._worker or Worker(self._launcher)
        # The worker's own variables hold its provider's credentials, which a check has no use for.
        guest = await self._worker.call(
            "reset", task=task, address=address, own_checks=vars(self._own_checks)
        )
        self._password = self._calibration.password = Password(guest["password"])
        self._warnings = [*map(self._password.hide_in_message, guest["warnings"])]
        return str(guest["url"])

    def _note_restore(self, seen: Screenshot | None = None) -> None:
        self._password, self._acted, self._seen = self._calibration.password, time.monotonic(), seen

    async def _flush_seconds(self) -> float:
        return self._settings.wait("before_scoring")

    async def _settle(self) -> None:
        deadline = time.monotonic() + SETTLE_SECONDS
        present = await self._guest.screenshot()
        self._calibration.screen = present.size
        while time.monotonic() < deadline:
            await asyncio.sleep(POLL)
            earlier, present = present, await self._guest.screenshot()
            if await asyncio.to_thread(self._calibration.noise.still, earlier, present):
                return

    async def _quick_compare(self, recorded: Observation) -> Match:
        return await asyncio.to_thread(quick_compare, recorded, await self._observe(tree=False))

    async def _comes_close(self, recorded: Observation, upcoming: Sequence[Action]) -> bool:
        """Whether the desktop is equivalent to the record now, or becomes so within a few seconds."""
        noise, tree = self._calibration.noise, bool(recorded.elements)
        differs = partial(difference, recorded, upcoming=upcoming, replayed=self._seen != recorded.screenshot)
        present = await self._observe(tree)
        screens, deadline = [present.screenshot], time.monotonic() + LATE_SECONDS
        while await asyncio.to_thread(differs, present, noise):
            if time.monotonic() > deadline and len(screens) >= 3:
                self._calibration.repeats_exactly = False
                return False
            await asyncio.sleep(POLL)
            # The tree is slow to read, and stays the same for as long as the screen does.
            if tree and await self._quick_compare(present) != "diverged":
                screens.append(present.screenshot)
                continue
            screens.append((present := await self._observe(tree)).screenshot)
            noise = await asyncio.to_thread(noise.with_motion, screens[-3:])
        return True

    async def _observe(self, tree: bool | None) -> Observation:
        """With None, the tree is read if a replay to this state could not be judged without it."""
        windows = await self._guest.windows()
        front = windows[0] if windows else ""
        xml, screen = "", self._calibration.screen or self._settings.screen
        if self._calibration.needs_tree(front) if tree is None else tree:
            # An unreadable tree is an error only if the run needs elements, and not just to check restores.
            with suppress(*() if self._needs_elements else (GuestError,)):
                xml = await self._guest.tree()
        elements = await asyncio.to_thread(parse_elements, xml, screen) if xml else ()
        observation = Observation(
            screenshot=await self._guest.screenshot(),
            elements=with_active_window(elements, front),
            windows=windows,
            packed_xml=pack(self._password.hide(xml)) if self._needs_elements else "",
        )
        return self._password.hide_in(observation)


def _without_tree(observation: Observation) -> Observation:
    return observation.model_copy(update={"elements": ()})
