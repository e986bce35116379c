"""A desktop that we start and fork ourselves. OSWorld's package only sets it up and scores it."""

from typing import Any

from alpha.actions import Done, Fail
from osworld_adapter.sandbox.ports import Connect, Ports
from osworld_adapter.vm.desktop import VMDesktop


class HostedDesktop(VMDesktop):
    _connect: Connect | None = None
    """How to reach the ports of the desktop, if one is running."""
    _ports: Ports | None = None
    """None in a fork, until the worker is connected to it for scoring."""

    async def evaluate(self, ending: Done | Fail | None) -> float:
        if self._connect and not self._ports:
            await self._connect_worker({**self._task, "config": []})
        return await super().evaluate(ending)

    async def close(self) -> None:
        try:
            await super().close()
        finally:
            self._disconnect_worker()
            await self._stop()

    async def _connect_worker(self, task: dict[str, Any]) -> None:
        assert self._connect
        self._ports = Ports(self._connect)
        await self._reset_worker(task, await self._ports.open())

    def _disconnect_worker(self) -> None:
        ports, self._ports, self._connect = self._ports, None, None
        if ports:
            ports.close()

    async def _stop(self) -> None:
        """Stop the desktop, if it is running."""
        raise NotImplementedError
