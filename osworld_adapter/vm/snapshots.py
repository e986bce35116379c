"""The live snapshots of VMware and VirtualBox. One can be loaded only by the VM that it was taken of."""

import time
from contextlib import suppress
from dataclasses import dataclass

from osworld_adapter.client import GuestClient
from osworld_adapter.vm.desktop import VMDesktop
from osworld_adapter.vm.worker import OSWorldError, Worker, WorkerError

PROVIDERS = ("vmware", "virtualbox")


@dataclass(frozen=True)
class Snapshot:
    worker: Worker
    name: str
    size = 0
    """It is kept with the VM, which does not say how large it is."""

    async def discard(self) -> None:
        # A worker deletes whatever snapshots it has left as it ends.
        if self.worker.running:
            with suppress(OSWorldError, WorkerError):
                await self.worker.call("delete_snapshot", name=self.name)


class SnapshottingVM(VMDesktop):
    async def checkpoint(self) -> Snapshot:
        assert self._worker
        return Snapshot(self._worker, await self._worker.call("take_snapshot"))

    async def restore(self, checkpoint: Snapshot) -> None:
        if not checkpoint.worker.running:
            raise WorkerError("the snapshot's VM has been stopped")
        self._guest = GuestClient(await checkpoint.worker.call("load_snapshot", name=checkpoint.name))
        self._acted = time.monotonic()
