"""The environment `osworld`."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast
from weakref import WeakValueDictionary

from alpha.envs.backend import Backend, Platform, TaskSpec
from alpha.envs.scratch import sweep
from alpha.envs.variables import needed_by
from alpha.errors import InputError
from osworld_adapter.outline import Outline
from osworld_adapter.qemu.provider import Provider
from osworld_adapter.qemu.requirements import room_for
from osworld_adapter.sandbox import requirements
from osworld_adapter.sandbox.forking import Forking
from osworld_adapter.settings import QEMU, SANDBOX, OSWorldSettings
from osworld_adapter.suites import starter
from osworld_adapter.support import Support
from osworld_adapter.task_files import TaskFiles
from osworld_adapter.tasks import load_tasks
from osworld_adapter.vm.desktop import Calibration, VMDesktop
from osworld_adapter.vm.diagnosis import Diagnosis
from osworld_adapter.vm.on_qemu import Checkpoints, QemuDesktop
from osworld_adapter.vm.on_sandbox import SandboxAsVM
from osworld_adapter.vm.password import PLACEHOLDER
from osworld_adapter.vm.proxies import is_configured
from osworld_adapter.vm.snapshots import PROVIDERS, SnapshottingVM
from osworld_adapter.vm.worker import Launcher, Package

CONTEXT = (
    f"A Linux desktop. When it asks for the user's password, as sudo does, type {PLACEHOLDER} with its "
    "braces: the real password is put in its place."
)
CHOOSE = "Choose a --provider: qemu, sandbox, or one of OSWorld's, such as docker, vmware or aws."


class OSWorldBackend(Backend):
    Settings = OSWorldSettings
    settings: OSWorldSettings
    implied_by = "provider"
    runs_code = True

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self._calibrations: WeakValueDictionary[str, Calibration] = WeakValueDictionary()
        self._families: WeakValueDictionary[str, Checkpoints] = WeakValueDictionary()
        self._forking = Forking()

    @classmethod
    def defaults_for(cls, given: Mapping[str, Any]) -> Mapping[str, object]:
        proxy = {"enable_proxy": is_configured(given)}
        if given.get("provider") == QEMU:
            return {**proxy, **({} if given.get("ray") else _envs_that_fit(given))}
        one_vm = given.get("path_to_vm") and given.get("provider") != "docker"
        # VirtualBox's provider would take a region for the name of a network adapter.
        region = {"region": "us-east-1"} if given.get("provider") == "aws" else {}
        return {**proxy, **region, **({"envs": 1} if one_vm else {})}

    @cached_property
    def _launcher(self) -> Launcher:
        return Launcher(self.settings)

    @cached_property
    def _package(self) -> Package:
        return self._launcher.describe()

    @cached_property
    def _qemu(self) -> Provider:
        return Provider(self.settings, self._launcher)

    def load(self, path: Path) -> list[TaskSpec]:
        return load_tasks(path, self.settings.test_config_base_dir, self.settings)

    def default_tasks(self) -> Path:
        examples = (self.settings.osworld_dir or Path()) / "evaluation_examples"
        return (self.settings.test_config_base_dir or examples) / "test_all.json"

    def sample_task(self) -> TaskSpec:
        spec = starter()[0]
        # A VM has none of the starter suite's applications, but its own desktop has widgets.
        bare = spec.model_copy(update={"definition": {**spec.definition, "config": []}})
        return spec if self.settings.provider == SANDBOX else bare

    def node_variables(self) -> Sequence[str]:
        return needed_by(self.settings.provider)

    def obstacles(self, spec: TaskSpec) -> list[str]:
        outline, package, folder = Outline.of(spec), self._package, self._launcher.installation.folder
        support = Support(package.steps, package.getters, package.metrics)
        reasons = [*support.obstacles(outline, f"this OSWorld ({package.version}) lacks")]
        reasons += TaskFiles(spec, folder).obstacles(in_memory=self.settings.provider == SANDBOX)
        reasons += [
            f"it needs {folder / name}" for name in outline.host_files if not (folder / name).exists()
        ]
        for needed in filter(None, map(package.uninstalled.get, outline.evaluator.func)):
            reasons.append(f"its metric needs: {self._launcher.installation.python} -m pip install {needed}")
        if Path(spec.task.id).name != spec.task.id or spec.task.id == "..":
            reasons.append("its id cannot be a folder's name")
        if self.settings.provider == SANDBOX:
            reasons += requirements.lacking(outline)
        return reasons

    def check(self) -> Platform:
        provider, path = self.settings.provider, self.settings.path_to_vm
        if provider is None:
            raise InputError(CHOOSE)
        if provider in ("docker", "vmware", "virtualbox") and path and not path.exists():
            raise InputError(f"There is no VM at {path}.")
        if provider == SANDBOX:
            requirements.check_machine()
        if problem := self._package.problem:
            advice = f" {CHOOSE}" * ("NotImplementedError" in problem)
            raise InputError(f"OSWorld's provider {provider!r} cannot start: {problem}{advice}")
        sweep()
        self._launcher.stop_leftovers()
        # These are guesses. The waits that the settings ask for come on top.
        reset, step = (5, 1) if provider == SANDBOX else (60, 5)
        found = {
            "details": {"provider": provider, "osworld": self._package.version},
            "context": CONTEXT,
            "reads_answer": False,
            "viewable": provider in (SANDBOX, QEMU),
            "reset_seconds": reset + self.settings.wait("after_reset"),
            "step_seconds": step + self.settings.wait("after_execution"),
            "scoring_seconds": self.settings.wait("before_scoring"),
        }
        if provider == SANDBOX:
            self._forking = Forking.of(self.settings)
            return self._forking.platform.model_copy(update={**found, "check_untouched": True})
        if provider == QEMU:
            return self._qemu_platform(Platform.model_validate(found))
        if self.settings.restore == "fork":
            raise InputError(f"A VM of {provider} cannot be forked. Use --restore auto.")
        snapshots = self.settings.restore == "auto" and provider in PROVIDERS
        return Platform(restore="snapshot" if snapshots else "replay").model_copy(update=found)

    async def start(self) -> None:
        if self.settings.provider == QEMU:
            await self._qemu.booted()

    async def close(self) -> None:
        if "_qemu" in vars(self):
            await self._qemu.close()

    def diagnostics(self) -> Mapping[str, Callable[[], Awaitable[str]]]:
        if self.settings.provider != QEMU:
            return {}
        original, fork = (
            cast(QemuDesktop, self.create(self.sample_task(), accessibility=False)) for _ in range(2)
        )
        diagnosis = Diagnosis(self._qemu, original, fork)
        return {"boot": diagnosis.boot, "fork": diagnosis.fork, "room": diagnosis.room}

    def create(self, spec: TaskSpec, *, accessibility: bool) -> VMDesktop:
        kind: Callable[..., VMDesktop] = SnapshottingVM if self.settings.provider in PROVIDERS else VMDesktop
        if self.settings.provider == SANDBOX:
            kind = partial(SandboxAsVM, criu=self._forking.criu)
        if self.settings.provider == QEMU:
            family = self._families.setdefault(spec.task.id, Checkpoints())
            kind = partial(QemuDesktop, provider=self._qemu, family=family)
        calibration = self._calibrations.setdefault(spec.task.id, Calibration())
        return kind(spec, self.settings, self._launcher, calibration, accessibility=accessibility)

    def _qemu_platform(self, platform: Platform) -> Platform:
        hardware = self._qemu.hardware
        details = {"image": hardware.image.name, "accelerator": "kvm" if hardware.kvm else "emulated"}
        return platform.model_copy(
            update={
                "details": platform.details | details,
                "restore": "replay" if self.settings.restore == "replay" else "fork",
            }
        )


def _envs_that_fit(given: Mapping[str, Any]) -> dict[str, int]:
    """Fewer VMs give the same search, so the default is no more than this machine's memory holds."""
    # The settings have not been validated yet. If they are bad, that will say so.
    with suppress(ValueError, TypeError, ArithmeticError, OSError):
        memory_gb = float(given.get("vm_memory_gb", OSWorldSettings().vm_memory_gb))
        room = room_for(memory_gb) // int(given.get("parallel") or 1)
        return {"envs": max(1, min(room, OSWorldSettings().envs))}
    return {}
