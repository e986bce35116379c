"""The host's side of the worker, the process that runs OSWorld's package."""

import logging
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from alpha.envs.rpc import ChildExited, RemoteError, RpcClient, RpcError
from alpha.envs.scratch import Scratch
from alpha.envs.threads import despite_cancellation
from alpha.envs.variables import inherited, needed_by
from alpha.errors import Halt, InputError
from alpha.search.protocols import Fault
from osworld_adapter.settings import OSWorldSettings
from osworld_adapter.vm.installation import Installation
from osworld_adapter.vm.password import Password
from osworld_adapter.vm.proxies import uses_proxy
from osworld_adapter.vm.registry import VMRecord, VMRegistry

SERVICE = Path(__file__).parents[1], "worker.service:Service"
DESCRIBE_SECONDS = 300
STOP_SECONDS = 300
PASSED_ON = {"provider", "region", "snapshot_name", "headless"}

_LOG = logging.getLogger(__name__)


class OSWorldError(Exception):
    """OSWorld's package could not start a VM, set a task up or score it."""


class WorkerError(Fault):
    """The worker died or hung."""


class Package(BaseModel):
    """What an installed copy of OSWorld's package supports."""

    version: str
    steps: set[str]
    getters: set[str]
    metrics: set[str]
    uninstalled: dict[str, str]
    """For each metric that cannot run, the Python package that is missing."""
    problem: str | None
    """Why the provider cannot work."""


class Launcher:
    """Holds what is needed to start a worker, and stops the VMs that workers leave behind."""

    def __init__(self, settings: OSWorldSettings) -> None:
        self.installation = Installation.find(settings)
        self.password = Password(settings.client_password)
        self.timeout = settings.osworld_timeout
        self.registry = VMRegistry(f"{settings.provider} {settings.region} {self.installation.folder}")
        self._settings = settings

    def options(self, folder: Path) -> dict[str, Any]:
        """The settings of a worker whose temporary files go in `folder`."""
        settings, checkout = self._settings, self.installation.checkout
        return settings.model_dump(include=PASSED_ON) | {
            "client_password": settings.client_password,
            "screen": settings.screen,
            "checkout": checkout and str(checkout),
            "path_to_vm": _absolute(settings.path_to_vm),
            "enable_proxy": uses_proxy(settings),
            "proxy_config": _absolute(settings.proxy_config),
            "scratch": str(folder / "cache"),
        }

    def client(self, folder: Path, record: Path, **popen: Any) -> RpcClient:
        """A client for a new worker, which notes its VM in the file `record`."""
        (cwd := self.installation.folder).mkdir(parents=True, exist_ok=True)
        options = self.options(folder) | {"record": str(record)}
        # The worker inherits no key but its provider's credentials. None of OSWorld's evaluators reads one.
        env = inherited(*needed_by(self._settings.provider))
        return RpcClient(
            self.installation.python, SERVICE, options, folder / "log", cwd=cwd, env=env, **popen
        )

    def describe(self) -> Package:
        """Ask OSWorld's package what it supports. Raises `InputError` if it does not load."""
        try:
            return Package.model_validate(self._call_once("describe", DESCRIBE_SECONDS))
        except WorkerError as error:
            python = self.installation.python
            raise InputError(f"OSWorld's package does not load in {python}: {error}") from None

    def stop_leftovers(self) -> None:
        """Stop the VMs of runs that were killed along with their workers."""
        for record in self.registry.abandoned():
            if handle := record.handle:
                _LOG.warning("Stopping the VM %s, which an earlier run left behind.", _name(handle))
            self.ensure_stopped(record)

    async def download_image(self) -> None:
        """Have OSWorld download its VM's image into its folder. Raises `InputError` if that fails."""
        with closing(Scratch()) as folder:
            client = self.client(folder.path, folder.path / "record")
            try:
                await client.call("download_image", {}, None)
            except RpcError as error:
                raise InputError(f"OSWorld could not download its image: {error.cause}") from None
            finally:
                await client.stop()

    def ensure_stopped(self, record: VMRecord) -> None:
        """Stop the VM of a worker that has ended, unless the worker stopped it itself."""
        if handle := record.handle:
            try:
                self._call_once("stop_abandoned", STOP_SECONDS, handle=handle)
            except WorkerError as error:
                # Raising would throw away a score that has been paid for.
                cause = self.password.hide_in_message(str(error))
                _LOG.error("The VM %s may still be running: %s", _name(handle), cause)
                _LOG.error("Each run will try to stop it, until %s is deleted.", record.path)
                record.file.close()
                return
        record.remove()

    def _call_once(self, method: str, seconds: float, **arguments: object) -> Any:
        """Make one call to a temporary worker. Any failure raises `WorkerError`."""
        try:
            with closing(Scratch()) as folder:
                return self.client(folder.path, folder.path / "record").call_once(method, arguments, seconds)
        except RpcError as error:
            raise WorkerError(error.cause) from None
        except OSError as error:
            raise WorkerError(str(error) or f"it took more than {seconds:g} seconds") from None


class Worker:
    """One worker process, and so one VM. The first call starts it."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._folder = Scratch()
        self._record = record = launcher.registry.new_record()
        self._rpc = launcher.client(self._folder.path, record.path, pass_fds=[record.file.fileno()])

    @property
    def running(self) -> bool:
        return self._rpc.running

    async def call(self, method: str, **arguments: Any) -> Any:
        """Call a method of the worker's `Service`. Raises `OSWorldError`, `WorkerError` or `Halt`."""
        hide, seconds = self._launcher.password.hide_in_message, self._launcher.timeout
        try:
            return await self._rpc.call(method, arguments, seconds)
        except TimeoutError:
            raise WorkerError(f"OSWorld's {method} took more than {seconds:g} seconds") from None
        except ChildExited as error:
            raise WorkerError(f"OSWorld's worker {hide(str(error))}") from None
        except RemoteError as error:
            failure = (
                Halt(hide(error.message))
                if error.kind == "NoTimerError"
                else OSWorldError(f"{method} failed: {hide(error.cause)}")
            )
            failure.add_note(hide(error.traceback))
        # Raised outside the handler, so that it keeps no link to an error that may quote the password.
        raise failure

    async def close(self) -> None:
        """End the worker and stop its VM, even if the worker is dead."""
        await self._rpc.stop(STOP_SECONDS)
        await despite_cancellation(self._launcher.ensure_stopped, self._record)
        await despite_cancellation(self._folder.close)


def _name(handle: dict[str, Any]) -> str:
    return str(handle["container"] or handle["path"])


def _absolute(path: Path | None) -> str | None:
    """The worker runs in another folder. A path that does not exist may be a cloud's name for a VM."""
    return None if path is None else str(path.absolute() if path.exists() else path)
