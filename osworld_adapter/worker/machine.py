"""One VM under OSWorld's unmodified `DesktopEnv`. Failures that OSWorld would hide are raised as errors."""

import logging
import math
import shutil
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from .checks import Checks, register_own
from .downloads import copy_downloads
from .error_log import ErrorLog
from .own_check import OwnChecks
from .providers import (
    HOSTED,
    ExternalProvider,
    allocation_lock,
    prepare_provider,
    publish_on_loopback,
)
from .proxies import drop_placeholders
from .set_up_commands import SetUpCommands
from .snapshots import SnapshotError, Verb, snapshot
from .timers import requiring_timer
from .wording import Json, set_up_warning

BOOT_SECONDS = 300
ANSWER_SECONDS = 60
# These providers start each VM from its image. With the others, a VM is as the last task left it.
FRESH_AT_START = (*HOSTED, "docker", "aws", "aliyun", "volcengine")


class SetUpError(Exception):
    """The VM did not start, or a set-up step failed."""


class ScoringError(Exception):
    """The evaluator's result cannot be trusted."""


class Machine:
    _checks: Checks

    def __init__(self, settings: dict[str, Any]) -> None:
        self.unsafe_to_interrupt = threading.Lock()
        """Held while a provider may have made a VM that it has not yet told us of."""
        self._settings, self._provider_name = settings, settings["provider"]
        self._scratch = Path(settings["scratch"])
        self._errors = ErrorLog()
        logging.getLogger("desktopenv").addHandler(self._errors)
        self._external = ExternalProvider()
        self._env: Any = None
        self._commands = SetUpCommands()
        self._snapshots: list[str] = []

    def reset(self, task: dict[str, Any], address: str, own_checks: dict[str, Any]) -> dict[str, Any]:
        """Revert and set the task up. Returns the guest's URL and password, and any warnings."""
        self._external.address = address
        used = self._env is not None or self._provider_name not in FRESH_AT_START
        env = self._env or self._start()
        # OSWorld reverts only after its own `step`, which is never called here.
        env.is_environment_used = used
        shutil.rmtree(self._scratch, ignore_errors=True)
        copy_downloads(Path("cache", task["id"]), self._scratch / task["id"])
        self._errors.clear()
        self._commands.take_failures()
        register_own(task["evaluator"])
        env.reset({**task, "config": task.get("config") or []})
        self._checks = Checks(env, OwnChecks(**own_checks))
        if failure := self._errors.set_up_failure():
            raise SetUpError(failure)
        if slow := dict.fromkeys(self._errors.slow_commands.values()):
            # A guest that hangs gives the same time-out as a slow command.
            _require_answer(env.controller.http_server)
        warnings = [f"a set-up command timed out, and the task went on: {command}" for command in slow]
        warnings += map(set_up_warning, self._commands.take_failures())
        if task.get("proxy") and not env.enable_proxy:
            warnings.append("the task asks for a proxy, and ran without one")
        self._share_downloads()
        return {"url": env.controller.http_server, "password": env.client_password, "warnings": warnings}

    def evaluate(self, ending: str | None) -> float:
        """The score, given "DONE", "FAIL" or no ending."""
        self._env.action_history[:] = [ending] if ending else []
        self._errors.clear()
        score = float(self._env.evaluate())
        # A getter that could not reach the guest gives None, and the metric then gives 0.
        if score <= 0 and (failure := self._errors.scoring_failure()):
            raise ScoringError(failure)
        if math.isnan(score):
            raise ScoringError("the metric gave NaN")
        self._share_downloads()
        return min(max(score, 0.0), 1.0)

    def explain(self) -> list[Json]:
        """After `evaluate`: the fields of a `Check` for each failed postconfig command, and each metric."""
        return [*self._commands.take_failures(), *self._checks.explain()]

    def take_snapshot(self) -> str:
        """Take a live snapshot and return its name."""
        self._snapshots.append(name := f"agent-alpha-{uuid.uuid4().hex[:12]}")
        try:
            self._snapshot("take", name)
        except SnapshotError:
            self._snapshots.remove(name)
            raise
        return name

    def load_snapshot(self, name: str) -> str:
        """Restore a live snapshot and return the guest's URL."""
        self._snapshot("restore", name)
        self._env._start_emulator()
        return str(self._env.controller.http_server)

    def delete_snapshot(self, name: str) -> None:
        self._snapshot("delete", name)
        self._snapshots.remove(name)

    def handle(self) -> dict[str, Any] | None:
        """What `stop_abandoned` needs in order to stop this VM, or None if there is no VM."""
        if self._provider_name in HOSTED or not (path := getattr(self._env, "path_to_vm", None)):
            return None
        container = getattr(self._env.provider, "container", None)
        return {"path": path, "container": container and container.id, "snapshots": list(self._snapshots)}

    def close(self) -> None:
        if handle := self.handle():
            self._stop(self._env.provider, handle)

    def stop_abandoned(self, handle: dict[str, Any]) -> None:
        """Stop the VM of another worker, which died."""
        from desktop_env.providers import create_vm_manager_and_provider

        _, provider = create_vm_manager_and_provider(self._provider_name, self._settings["region"])
        if handle["container"]:
            provider.container = provider.client.containers.get(handle["container"])
        self._stop(provider, handle)

    def _stop(self, provider: Any, handle: dict[str, Any]) -> None:
        try:
            for name in handle["snapshots"][::-1]:
                snapshot(self._provider_name, provider, handle["path"], "delete", name)
        finally:
            provider.stop_emulator(handle["path"])

    def _snapshot(self, verb: Verb, name: str) -> None:
        with self.unsafe_to_interrupt:
            snapshot(self._provider_name, self._env.provider, self._env.path_to_vm, verb, name)

    def _share_downloads(self) -> None:
        copy_downloads(Path(self._env.cache_dir), Path("cache", self._env.task_id))

    def _start(self) -> Any:
        from desktop_env import desktop_env

        settings, hosted = self._settings, self._provider_name in HOSTED
        desktop_env.create_vm_manager_and_provider = self._manager_and_provider
        first_snapshot = prepare_provider(settings)
        if settings["enable_proxy"]:
            drop_placeholders()
        # The constructor starts the VM. Store the object first, so that the VM can be stopped if it fails.
        self._env = env = desktop_env.DesktopEnv.__new__(desktop_env.DesktopEnv)
        env._start_emulator = partial(self._boot, env._start_emulator)
        env._revert_to_snapshot = partial(self._revert, env._revert_to_snapshot)
        env.__init__(
            provider_name="docker" if hosted else settings["provider"],
            path_to_vm="hosted" if hosted else settings["path_to_vm"],
            region=settings["region"],
            snapshot_name=first_snapshot,
            cache_dir=str(self._scratch),
            screen_size=tuple(settings["screen"]),
            headless=settings["headless"],
            require_a11y_tree=False,
            enable_proxy=settings["enable_proxy"],
            client_password=settings["client_password"],
        )
        return env

    def _manager_and_provider(self, *arguments: Any, **keywords: Any) -> tuple[Any, Any]:
        from desktop_env.providers import create_vm_manager_and_provider

        if self._provider_name in HOSTED:
            return None, self._external
        manager, provider = create_vm_manager_and_provider(*arguments, **keywords)
        if self._provider_name == "docker":
            publish_on_loopback(provider.client)
        manager.get_vm_path = partial(self._allocate, manager.get_vm_path)
        return manager, provider

    def _allocate(self, get_vm_path: Callable[..., str], **keywords: Any) -> str:
        with (
            allocation_lock(self._provider_name),
            self.unsafe_to_interrupt,
            requiring_timer(self._provider_name),
        ):
            self._env.path_to_vm = path = get_vm_path(**keywords)
        return path

    def _revert(self, revert: Callable[[], None]) -> None:
        with self.unsafe_to_interrupt, requiring_timer(self._provider_name):
            revert()

    def _boot(self, start: Callable[[], None]) -> None:
        first = not hasattr(self._env, "controller")
        with self.unsafe_to_interrupt:
            start()
        # A VM that is about to be reverted may be as broken as the last agent left it.
        if not first or self._provider_name in FRESH_AT_START:
            _wait_for_guest(self._env.controller.http_server)
        # Each start makes a new controller.
        controller = self._env.setup_controller
        controller.setup = partial(_set_up_or_raise, controller.setup)
        controller._execute_setup = partial(self._errors.watch, controller._execute_setup)


def _wait_for_guest(url: str) -> None:
    import requests

    deadline = time.monotonic() + BOOT_SECONDS
    while time.monotonic() < deadline:
        with suppress(requests.RequestException):
            if requests.get(f"{url}/screenshot", timeout=10).ok:
                return
        time.sleep(1)
    raise SetUpError(f"the guest at {url} did not answer within {BOOT_SECONDS} seconds of the VM's start")


def _require_answer(url: str) -> None:
    import requests

    try:
        requests.post(f"{url}/execute", json={"command": ["true"]}, timeout=ANSWER_SECONDS).raise_for_status()
    except requests.RequestException as error:
        raise SetUpError(f"the guest stopped answering during a set-up command: {error}") from None


def _set_up_or_raise(setup: Callable[..., bool], *arguments: Any, **keywords: Any) -> bool:
    """Raise if the set-up fails. OSWorld would try five times and then report success."""
    if setup(*arguments, **keywords) is False:
        raise SetUpError("the guest stopped answering")
    return True
