"""One QEMU process, in namespaces of its own. It ends when this process does, even by `kill -9`."""

import asyncio
import json
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from socket import socketpair
from typing import Any

from qemu.qmp import QMPClient, QMPError

from alpha.envs.rpc import last_line
from alpha.search.protocols import Fault
from osworld_adapter.qemu.hardware import PORTS

JAIL = Path(__file__).with_name("jail.sh")
ANSWER_SECONDS = 120
# slirp4netns connects the namespace to the host's network. QEMU's own network, inside it, is 10.0.2.0/24.
UPLINK = (
    "slirp4netns --configure --disable-host-loopback --cidr=10.0.3.0/24 --mtu=65520 --exit-fd=0 --ready-fd=1"
)
UPLINK_DNS = "10.0.3.3"


class VMError(Fault):
    """QEMU did not start, or died."""


def search_path() -> str:
    return os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])


def public_addresses() -> set[str]:
    """The host's own, through which a guest would reach the host's services from inside any firewall."""
    command = ["ip", "-4", "-json", "address"]
    listing = subprocess.run(command, capture_output=True, check=True, env={"PATH": search_path()}).stdout
    addresses = (each["local"] for link in json.loads(listing) for each in link.get("addr_info", ()))
    return {address for address in addresses if ip_address(address).is_global}


class Process:
    """Each of the guest's ports is a Unix socket in `folder`, with the port's number for its name."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._children: list[asyncio.subprocess.Process] = []
        self._qmp = QMPClient()

    async def start(self, command: Sequence[str], *, internet: bool, pass_fds: Sequence[int] = ()) -> None:
        (self.folder / "log").write_bytes(b"")
        if internet:
            (self.folder / "resolv.conf").write_text(f"nameserver {UPLINK_DNS}\n")
        ours, theirs = socketpair()
        with theirs:
            jail = await self._spawn(
                *("unshare", "--map-root-user", "--net", "sh", str(JAIL), " ".join(map(str, PORTS))),
                " ".join(await asyncio.to_thread(public_addresses)),
                *(*command, "-chardev", f"socket,id=qmp,fd={theirs.fileno()}", "-mon", "qmp,mode=control"),
                pass_fds=[*pass_fds, theirs.fileno()],
            )
        self._qmp = QMPClient()
        try:
            await asyncio.wait_for(self._qmp.connect(ours), ANSWER_SECONDS)
        except (QMPError, TimeoutError):
            ours.close()
            raise VMError(f"QEMU did not start: {self._last_words()}") from None
        if internet:
            uplink = await self._spawn(*UPLINK.split(), str(jail.pid), "tap0")
            assert uplink.stdout
            if not (await uplink.stdout.read()).endswith(b"1"):
                raise VMError(f"the VM could not be given a network: {self._last_words()}")

    async def execute(
        self, command: str, arguments: dict[str, object] | None = None, fd: int | None = None
    ) -> Any:
        """Send a QMP command, and with it a file descriptor if one is given."""
        try:
            if fd is not None:
                self._qmp.send_fd_scm(fd)
            return await asyncio.wait_for(self._qmp.execute(command, arguments), ANSWER_SECONDS)
        except (QMPError, OSError) as error:
            raise VMError(
                f"QEMU failed at {command}: {self._last_words() or str(error) or 'no answer'}"
            ) from None

    async def check_running(self) -> None:
        """Raise `VMError` if QEMU has ended or has stopped the guest, as it does when the disk is full."""
        if (status := (await self.execute("query-status"))["status"]) != "running":
            raise VMError(f"QEMU stopped the guest with the status {status}")

    async def stop(self) -> None:
        """Return only once QEMU has ended, since until then it may write to the VM's files."""
        for child in self._children:
            assert child.stdin
            child.stdin.close()
        await asyncio.gather(*(child.communicate() for child in self._children))
        self._children.clear()
        with suppress(QMPError, EOFError, OSError):
            await self._qmp.disconnect()

    async def _spawn(self, *command: str, pass_fds: Sequence[int] = ()) -> asyncio.subprocess.Process:
        with (self.folder / "log").open("ab") as log:
            child = await asyncio.create_subprocess_exec(
                *command,
                cwd=self.folder,
                env={"PATH": search_path()},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                pass_fds=pass_fds,
                start_new_session=True,
            )
        self._children.append(child)
        return child

    def _last_words(self) -> str:
        return last_line((self.folder / "log").read_bytes())
