"""A task on the provider `qemu`. A reset and a restore are both forks: of the booted image, or of a node."""

import asyncio
import time
from dataclasses import dataclass
from typing import Any

from alpha.envs.inspection import Streams
from alpha.search.records import Screenshot
from osworld_adapter.client import GuestError
from osworld_adapter.qemu.guest import QemuGuest
from osworld_adapter.qemu.hardware import SERVER
from osworld_adapter.qemu.pages import Usage
from osworld_adapter.qemu.provider import Provider
from osworld_adapter.qemu.vm import VM, State
from osworld_adapter.vm.desktop import SETTLE_SECONDS
from osworld_adapter.vm.hosted import HostedDesktop

# Each checkpoint holds the guest's clock back a little. It is set when it is this far behind.
MAX_LAG_SECONDS = 5
QUIET_SECONDS = 1


@dataclass
class Checkpoints(Usage):
    """One task's checkpoints. They share most of their pages, so each answers for an equal part of them."""

    count: int = 0


@dataclass
class Checkpoint:
    state: State | None
    seen: Screenshot | None
    family: Checkpoints

    @property
    def size(self) -> int:
        return self.family.bytes // max(self.family.count, 1)

    async def discard(self) -> None:
        self.family.count -= self.state is not None
        self.state = None


class QemuDesktop(HostedDesktop):
    _guest: QemuGuest
    _vm: VM | None = None

    def __init__(self, *arguments: Any, provider: Provider, family: Checkpoints, accessibility: bool) -> None:
        super().__init__(*arguments, accessibility=accessibility)
        self._provider, self._family, self._slowness = provider, family, provider.slowness

    @property
    def guest(self) -> QemuGuest:
        return self._guest

    async def start_fresh(self) -> None:
        """Go to the booted desktop, with no task set up."""
        await self._load((await self._provider.booted()).state)

    async def checkpoint(self) -> Checkpoint:
        assert self._vm
        state = await self._vm.save(self._family)
        if self._vm.clock_lag > MAX_LAG_SECONDS:
            await self._guest.catch_up(self._provider.password, forked=False)
        self._family.count += 1
        return Checkpoint(state, self._seen, self._family)

    async def restore(self, checkpoint: Checkpoint) -> None:
        if not checkpoint.state:
            raise GuestError("the checkpoint has been discarded")
        await self._load(checkpoint.state)
        self._note_restore(checkpoint.seen)

    async def connect_vnc(self) -> Streams:
        assert self._vm
        return await self._vm.connect_vnc()

    async def _set_up(self) -> None:
        await self.start_fresh()
        await self._connect_worker(self._task)

    async def _load(self, state: State) -> None:
        self._disconnect_worker()
        booted = await self._provider.booted()
        self._vm = vm = self._vm or self._provider.new_vm()
        await vm.load(state)
        self._guest = QemuGuest(vm, from_display=booted.from_display)
        self._connect = lambda port: asyncio.open_unix_connection(vm.port_socket(port or SERVER))
        await self._guest.catch_up(self._provider.password, forked=True)

    async def _settle(self) -> None:
        deadline = time.monotonic() + SETTLE_SECONDS * self._slowness
        present = await self._guest.screenshot()
        self._calibration.screen = present.size
        while time.monotonic() < deadline:
            idle = await self._guest.is_idle(QUIET_SECONDS)
            earlier, present = present, await self._guest.screenshot()
            if idle and await asyncio.to_thread(self._calibration.noise.still, earlier, present):
                return

    async def _stop(self) -> None:
        vm, self._vm = self._vm, None
        if vm:
            await vm.close()
