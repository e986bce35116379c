"""One VM: its files, and the QEMU process that runs on them."""

import asyncio
import io
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from PIL import Image

from alpha.envs.inspection import Streams
from alpha.envs.scratch import Scratch
from alpha.search.records import Screenshot
from osworld_adapter.qemu.hardware import Hardware
from osworld_adapter.qemu.pages import PagedFile, PageStore, Usage, Version
from osworld_adapter.qemu.process import Process, VMError

POLL = 0.002
ON_DISK = ("disk", "variables", "devices")
# The memory is in a file that is saved by itself, so a migration carries only the devices.
DEVICES_ONLY = [{"capability": "x-ignore-shared", "state": True}]

T = TypeVar("T")


@dataclass(frozen=True)
class State:
    """All of a VM at one moment."""

    files: Mapping[str, Version]
    clock: float
    """The time that the guest's clock showed."""


class VM:
    def __init__(self, hardware: Hardware, store: PageStore) -> None:
        self._hardware, self._store = hardware, store
        self._scratch = Scratch()
        self.folder = folder = self._scratch.path
        self._files = {name: PagedFile(os.open(folder / name, os.O_RDWR | os.O_CREAT)) for name in ON_DISK}
        self._files["memory"] = PagedFile(os.memfd_create("guest"))
        self._qemu = Process(folder)
        # With one thread, work that a cancelled call has left running ends before the next work begins.
        self._thread = ThreadPoolExecutor(1)
        self._parent: Mapping[str, Version] = {}
        self.clock_lag = 0.0
        """The seconds by which the guest's clock is behind, since it stands still whenever the VM does."""

    def port_socket(self, port: int) -> Path:
        return self.folder / str(port)

    async def boot(self) -> None:
        """Power the VM on, with a new overlay over its image."""
        hardware = self._hardware
        os.ftruncate(self._files["memory"].descriptor, hardware.memory_mb << 20)
        shutil.copyfile(hardware.variables, self.folder / "variables")
        overlay = ["qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", str(hardware.image), "disk"]
        await self._on_thread(lambda: subprocess.check_output(overlay, cwd=self.folder))
        await self._start()

    async def save(self, usage: Usage) -> State:
        """Store what has changed since the VM was last saved or loaded. It then carries on."""
        await self._qemu.execute("stop")
        stopped, parent = time.time(), self._parent
        try:
            await self._migrate("migrate", self._receive_devices)
            self._parent = await self._on_thread(
                lambda: {n: self._store.save(file, parent.get(n), usage) for n, file in self._files.items()}
            )
            return State(self._parent, stopped - self.clock_lag)
        finally:
            await self._qemu.execute("cont")
            self.clock_lag += time.time() - stopped

    async def load(self, state: State) -> None:
        """Become a copy of the VM that was saved, and run on from there."""
        await self._qemu.stop()
        self._parent = state.files
        await self._on_thread(lambda: self._load_files(state, ON_DISK))
        # QEMU leaves the memory alone while it waits for a migration, so it can start in the meantime.
        memory = self._on_thread(lambda: self._load_files(state, ["memory"]))
        try:
            await self._start("-incoming", "defer")
        finally:
            await memory
        await self._migrate("migrate-incoming", self._send_devices)
        await self._qemu.execute("cont")
        self.clock_lag = time.time() - state.clock

    async def screenshot(self) -> Screenshot:
        """What the display adapter shows. This asks nothing of the guest."""
        await self._qemu.execute("screendump", {"filename": "screen.ppm"})
        return await self._on_thread(self._encode_screen)

    async def connect_vnc(self) -> Streams:
        """QEMU's VNC server listens nowhere, and is handed each of its clients."""
        ours, theirs = socket.socketpair()
        with theirs:
            await self._qemu.execute("getfd", {"fdname": "viewer"}, theirs.fileno())
        await self._qemu.execute("add_client", {"protocol": "vnc", "fdname": "viewer"})
        return await asyncio.open_unix_connection(sock=ours)

    async def check_running(self) -> None:
        await self._qemu.check_running()

    async def close(self) -> None:
        await self._qemu.stop()
        await asyncio.shield(self._on_thread(self._remove_files))

    async def _start(self, *more: str) -> None:
        hardware, memory = self._hardware, self._files["memory"].descriptor
        await self._qemu.start(
            [*hardware.command(memory), *more], internet=hardware.internet, pass_fds=[memory]
        )

    async def _migrate(self, command: str, transfer: Callable[[socket.socket], None]) -> None:
        await self._qemu.execute("migrate-set-capabilities", {"capabilities": DEVICES_ONLY})
        await self._qemu.execute("migrate-set-parameters", {"max-bandwidth": 1 << 40})
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                await self._qemu.execute("getfd", {"fdname": "devices"}, theirs.fileno())
            await self._qemu.execute(command, {"uri": "fd:devices"})
            await self._on_thread(lambda: transfer(ours))
        while (progress := await self._qemu.execute("query-migrate")).get("status") != "completed":
            if progress.get("status") == "failed":
                raise VMError(f"QEMU could not move the VM's devices: {progress.get('error-desc')}")
            await asyncio.sleep(POLL)

    def _load_files(self, state: State, names: Iterable[str]) -> None:
        for name in names:
            self._store.load(state.files[name], self._files[name])

    def _receive_devices(self, channel: socket.socket) -> None:
        with channel.makefile("rb") as stream:
            (self.folder / "devices").write_bytes(stream.read())

    def _send_devices(self, channel: socket.socket) -> None:
        channel.sendall((self.folder / "devices").read_bytes())

    def _encode_screen(self) -> Screenshot:
        with Image.open(self.folder / "screen.ppm") as image:
            image.save(png := io.BytesIO(), "PNG", compress_level=3)
        return Screenshot(png=png.getvalue(), size=image.size)

    def _remove_files(self) -> None:
        self._parent = {}
        while self._files:
            self._files.popitem()[1].close()
        self._scratch.close()

    def _on_thread(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        return asyncio.get_running_loop().run_in_executor(self._thread, work)
