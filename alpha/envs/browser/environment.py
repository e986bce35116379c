"""A task in a browser, as an environment."""

import asyncio
import base64
import logging
from collections.abc import Sequence
from functools import cache
from typing import Any

from alpha.actions import Action, Done, Fail, Wait
from alpha.envs.browser import view
from alpha.envs.browser.addresses import Server, ending_in
from alpha.envs.browser.certificates import trusted_key
from alpha.envs.browser.definitions import Definition
from alpha.envs.browser.matching import compare_pages
from alpha.envs.browser.process import Driver, DriverError, Launcher, RequestError
from alpha.envs.browser.servers import Servers
from alpha.envs.browser.settings import BrowserSettings
from alpha.envs.browser.suites import VARIABLES, keys_for
from alpha.envs.inspection import Check
from alpha.search.events import Match
from alpha.search.records import Observation, Screenshot, Task

LAST_STATE_ONLY = (
    "only its last state was scored. BrowserGym also scores each earlier step, "
    "which takes a replay, and so a --reset-command"
)


class TaskError(Exception):
    """The task cannot be set up as it was read, or cannot be scored. Another browser would do no better."""


class BrowserEnvironment:
    """Chromium is kept from one reset to the next. Its cookies, storage and tabs are not."""

    def __init__(
        self,
        definition: Definition,
        task: Task,
        settings: BrowserSettings,
        launcher: Launcher,
        servers: Servers,
    ) -> None:
        self._definition = definition
        self._task = task
        self._settings = settings
        self._launcher = launcher
        self._servers = servers
        self._server = Server()
        self._driver: Driver | None = None
        self._steps: list[Sequence[Action]] = []
        self._final_reward: float | None = None
        """The reward of the step at which BrowserGym would have stopped. Only `evaluate` tells it."""

    async def reset(self) -> list[str]:
        if self._driver:
            # The old page could still write to the server after that has been reset.
            await self._call("close_pages")
        else:
            self._server = self._servers.acquire(self._definition)
            self._driver = Driver(self._launcher, self._server, self._definition)
            if file := self._settings.site_certificate:
                keys = [await asyncio.to_thread(trusted_key, site, file) for site in self._sites]
                await self._call("trust", file=str(file.absolute()), keys=[*filter(None, keys)])
        await self._servers.reset(self._server, self._definition)
        self._steps, self._final_reward = [], None
        definition, fill = self._definition.model_dump(), self._server.fill
        definition["addresses"] = {name: fill(url) for name, url in self._definition.addresses.items()}
        definition["files"] = self._definition.files or _as_files(self._task.images)
        if (expect := definition["expect"]) and expect["url"]:
            expect["url"] = ending_in(fill(expect["url"]))
        grader = self._settings.grader_model if self._definition.needs_key else None
        goal = await self._call(
            "reset",
            definition=definition,
            sites=self._sites,
            keys=keys_for(self._definition),
            grader_model=grader and grader.partition("/")[2],
        )
        if goal not in (None, self._task.instruction):
            raise TaskError(f"the same seed now gives another instruction: {goal!r}")
        return [LAST_STATE_ONLY] if self._is_arena and not self._servers.resets(self._definition) else []

    async def act(self, actions: Sequence[Action], seen: Observation | None = None) -> None:
        waits = sum(action.seconds for action in actions if isinstance(action, Wait))
        await self._call("act", extra_seconds=waits, actions=[*map(self._for_this_server, actions)])
        self._steps.append(actions)
        # MiniWoB++'s evaluator only reads a variable. An arena's opens pages, so it waits for `evaluate`.
        if self._definition.suite == "miniwob":
            await self._validate_step()

    async def observe(self) -> Observation:
        seen = await self._call("observe")
        for address in seen["refused"]:
            _warn_of_blocked(address)
        return await asyncio.to_thread(view.observation, seen, self._server)

    async def compare(self, recorded: Observation, upcoming: Sequence[Action] = ()) -> Match:
        if (match := compare_pages(recorded, await self.observe(), upcoming)) != "diverged":
            return match
        # The page may only be slow to load.
        await asyncio.sleep(1)
        await self._call("settle")
        return compare_pages(recorded, await self.observe(), upcoming)

    async def evaluate(self, ending: Done | Fail | None) -> float:
        """In BrowserGym's suites, the reward of the first step that ends the episode, as in `env.step`."""
        if self._final_reward is not None:
            return self._final_reward
        replays = self._is_arena and self._servers.resets(self._definition) and self._steps
        last = await self.observe() if replays else None
        # The ending is scored here and not after the replay, since this state is the one that was chosen.
        reward, _ = await self._validate(ending)
        if last:
            await self._replay_and_validate(last)
        return reward if self._final_reward is None else self._final_reward

    async def explain(self) -> list[Check]:
        checks = [Check(**fields) for fields in await self._call("explain")]
        # The driver has the address as a regular expression.
        typed = {"expected": self._definition.expect and self._definition.expect.url}
        return [check.model_copy(update=typed) if check.metric == "url" else check for check in checks]

    async def close(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            try:
                await driver.close()
            finally:
                self._servers.release(self._server, self._definition)

    @property
    def _is_arena(self) -> bool:
        return self._definition.suite in VARIABLES

    @property
    def _sites(self) -> list[str]:
        return [*map(self._server.fill, (*self._definition.addresses.values(), *self._definition.sites))]

    async def _replay_and_validate(self, last: Observation) -> None:
        steps = self._steps
        await self.reset()
        for actions in steps:
            await self.act(actions)
            await self._validate_step()
            if self._final_reward:
                return
        if await self.compare(last) == "diverged":
            self._final_reward = None
            message = (
                "%s came out differently when it was replayed for scoring, so its last state was scored."
            )
            logging.getLogger(__name__).warning(message, self._task.id)

    async def _validate_step(self) -> None:
        # A dialog is still to be answered by the next step.
        if self._final_reward is None and not await self._call("has_dialog"):
            reward, over = await self._validate(None)
            self._final_reward = reward if over else None

    async def _validate(self, ending: Done | Fail | None) -> tuple[float, bool]:
        try:
            reward, over = await self._call("validate", ending=ending and self._for_this_server(ending))
        except RequestError as error:
            raise TaskError(str(error)) from None
        return reward, over

    def _for_this_server(self, action: Action) -> dict[str, Any]:
        fields = action.model_dump()
        return fields | {name: self._server.real(fields[name]) for name in fields.keys() & {"text", "answer"}}

    async def _call(self, method: str, **arguments: Any) -> Any:
        if self._driver is None:
            raise DriverError("the browser is not running")
        return await self._driver.call(method, **arguments)


def _as_files(images: Sequence[Screenshot]) -> dict[str, str]:
    return {f"image-{n}.png": base64.b64encode(image.png).decode() for n, image in enumerate(images, 1)}


@cache
def _warn_of_blocked(address: str) -> None:
    """Warn once, in the log. In the status bar, a background request would make replays differ."""
    logging.getLogger(__name__).warning(
        "A page was kept from the private address %a. If its task needs that, give it as --allow-site.",
        address,
    )
