"""The provider `sandbox`: OSWorld's package sets up and scores a desktop that we start ourselves."""

from functools import partial
from pathlib import Path
from typing import Any

from alpha.actions import Done, Fail
from alpha.envs.inspection import Streams
from osworld_adapter.client import SandboxClient
from osworld_adapter.sandbox.launcher import Image, Sandbox
from osworld_adapter.sandbox.ports import through_sandbox
from osworld_adapter.sandbox.vnc import connect_vnc
from osworld_adapter.vm.hosted import HostedDesktop
from osworld_adapter.vm.worker import Worker

# How long after a change programs have written their settings to disk. Chromium takes ten seconds.
FLUSH_SECONDS, CHROMIUM_FLUSH_SECONDS = 2, 12


class SandboxAsVM(HostedDesktop):
    _guest: SandboxClient
    _sandbox: Sandbox | None = None

    def __init__(self, *arguments: Any, criu: Path | None, accessibility: bool) -> None:
        super().__init__(*arguments, accessibility=accessibility)
        self._criu = criu

    async def checkpoint(self) -> Image:
        assert self._sandbox
        return await self._sandbox.checkpoint()

    async def restore(self, checkpoint: Image) -> None:
        await (await self._new_sandbox()).restore(checkpoint)
        self._note_restore()

    async def connect_vnc(self) -> Streams:
        assert self._sandbox
        return await connect_vnc(self._sandbox)

    async def _set_up(self) -> None:
        await (await self._new_sandbox()).boot(self._settings.screen)
        await self._connect_worker(self._task)
        await self._guest.settle()

    async def _flush_seconds(self) -> float:
        if self._settings.sleep_before_scoring is not None:
            return self._settings.sleep_before_scoring
        return CHROMIUM_FLUSH_SECONDS if await self._guest.execute("pgrep -x chrome") else FLUSH_SECONDS

    async def _score(self, worker: Worker, ending: Done | Fail | None) -> float:
        await self._guest.tick()
        return await super()._score(worker, ending)

    async def _settle(self) -> None:
        """This guest answers only once its screen has settled."""

    async def _new_sandbox(self) -> Sandbox:
        self._disconnect_worker()
        await self._stop()
        self._sandbox = sandbox = Sandbox(self._criu)
        self._guest, self._connect = sandbox.guest, partial(through_sandbox, sandbox.address)
        return sandbox

    async def _stop(self) -> None:
        if self._sandbox:
            await self._sandbox.stop()
