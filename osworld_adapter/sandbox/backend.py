"""The environment `sandbox`."""

from pathlib import Path

from pydantic import ValidationError

from alpha.envs.backend import Backend, Platform, TaskSpec
from alpha.envs.scratch import sweep
from alpha.errors import InputError, explain
from osworld_adapter.outline import Outline
from osworld_adapter.sandbox.desktop import SandboxDesktop
from osworld_adapter.sandbox.forking import Forking
from osworld_adapter.sandbox.recipe import SUPPORT, Recipe
from osworld_adapter.sandbox.requirements import check_machine, lacking
from osworld_adapter.settings import SandboxSettings
from osworld_adapter.suites import starter
from osworld_adapter.task_files import TaskFiles
from osworld_adapter.tasks import load_tasks


class SandboxBackend(Backend):
    Settings = SandboxSettings
    settings: SandboxSettings
    runs_code = True
    _forking = Forking()

    def load(self, path: Path) -> list[TaskSpec]:
        return load_tasks(path, self.settings.test_config_base_dir, self.settings)

    def sample_task(self) -> TaskSpec:
        return starter()[0]

    def obstacles(self, spec: TaskSpec) -> list[str]:
        outline, files = Outline.of(spec), TaskFiles(spec)
        if unsupported := [*SUPPORT.obstacles(outline, "only --env osworld has")]:
            return unsupported
        try:
            Recipe.model_validate(files.definition())
        except ValidationError as error:
            raise InputError(f"{spec.source} is not a valid task: {explain(error)}") from None
        return [*lacking(outline), *files.obstacles(in_memory=True)]

    def check(self) -> Platform:
        check_machine()
        sweep()
        self._forking = Forking.of(self.settings)
        return self._forking.platform.model_copy(update={"reads_answer": False, "viewable": True})

    def create(self, spec: TaskSpec, *, accessibility: bool) -> SandboxDesktop:
        files = TaskFiles(spec)
        recipe = Recipe.model_validate(files.definition())
        return SandboxDesktop(
            recipe,
            self.settings.screen,
            accessibility=accessibility,
            criu=self._forking.criu,
            own_checks=files.own_checks,
        )
