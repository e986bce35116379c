"""The environment `browser`."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from alpha.envs.backend import Backend, Platform, TaskSpec
from alpha.envs.browser.definitions import Definition, load_tasks
from alpha.envs.browser.environment import BrowserEnvironment
from alpha.envs.browser.process import Launcher
from alpha.envs.browser.servers import CANNOT_RESTORE, Servers
from alpha.envs.browser.settings import BrowserSettings
from alpha.envs.browser.suites import ABSENT, RESET_TOKEN, VARIABLES, check_grader, is_graded, miniwob
from alpha.envs.scratch import sweep
from alpha.errors import InputError

NO_GRADER = "its evaluator asks gpt-4-1106-preview, which is shut down. Name another with --grader-model"


class BrowserBackend(Backend):
    Settings = BrowserSettings
    settings: BrowserSettings
    refuses_search = CANNOT_RESTORE

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self._config = config
        self._servers = Servers(self.settings)

    @classmethod
    def defaults_for(cls, given: Mapping[str, Any]) -> Mapping[str, object]:
        """Each environment that resets its sites needs a server of its own."""
        servers = given.get("server", "")
        hosts = ",".join(map(str, servers if isinstance(servers, list | tuple) else [servers])).split(",")
        return {"envs": min(len(hosts), BrowserSettings().envs)} if given.get("reset_command") else {}

    @cached_property
    def _launcher(self) -> Launcher:
        return Launcher(self.settings)

    def load(self, path: Path) -> list[TaskSpec]:
        return load_tasks(path, self.settings)

    def obstacles(self, spec: TaskSpec) -> list[str]:
        if "suite" not in spec.definition:
            return ["it is not a task for the browser, such as those of miniwob"]
        definition = Definition.model_validate(spec.definition)
        if ABSENT in definition.sites:
            return [f"the address of its site is {ABSENT}"]
        if definition.needs_key and not os.environ.get("OPENAI_API_KEY"):
            return ["its evaluator needs OPENAI_API_KEY"]
        if definition.needs_key and not self.settings.grader_model and is_graded(definition, self._launcher):
            return [NO_GRADER]
        if definition.addresses.get("VWA_CLASSIFIEDS") not in (None, os.environ.get("VWA_CLASSIFIEDS")):
            return [
                f"{RESET_TOKEN} goes only to VWA_CLASSIFIEDS, which is not the address that the run saved"
            ]
        # A task that may branch is replayed when it is resumed or audited, whatever the strategy.
        return [*self._servers.obstacles(definition, restoring=spec.branching)]

    def sample_task(self) -> TaskSpec:
        return miniwob("click-button", self._config)[0]

    def node_variables(self) -> Sequence[str]:
        if self.settings.reset_command:
            raise InputError("--ray cannot go with a reset command: two nodes could share a server.")
        arena = any(name in os.environ for names in VARIABLES.values() for name in names)
        return ("OPENAI_", RESET_TOKEN) if arena else ()

    def check(self) -> Platform:
        if self.settings.restore == "fork":
            raise InputError("A browser cannot be forked. Use --restore auto or replay.")
        sweep()
        details = self._launcher.ask("versions")
        if grader := self.settings.grader_model:
            check_grader(grader, self._launcher)
            details = details | {"grader": grader}
        return Platform(details=details)

    def create(self, spec: TaskSpec, *, accessibility: bool) -> BrowserEnvironment:
        """Its observations always hold elements, by which a restore is checked."""
        definition = Definition.model_validate(spec.definition)
        if definition.sites:
            definition = definition.model_copy(update={"sites": definition.sites + self.settings.allow_site})
        return BrowserEnvironment(definition, spec.task, self.settings, self._launcher, self._servers)
