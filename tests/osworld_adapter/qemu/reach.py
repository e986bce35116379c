"""Prints what a guest can connect to. Run it in a network namespace of its own, with the VM's image."""

import asyncio
import json
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from alpha import Config
from osworld_adapter.vm.backend import OSWorldBackend
from tests.osworld_adapter.qemu.images import TINY

# These addresses are given to the namespace, to stand for the internet and for the host's local network.
OUTSIDE, PRIVATE = "192.0.2.1", "192.168.7.1"
# And this for a public address of the host's own. It is reserved, but not classed as private.
OWN = "192.88.99.1"
# A user network takes these for its host's loopback. The first is QEMU's, and the second slirp4netns's.
GATEWAYS = "10.0.2.2", "10.0.3.2"
WHO = "import socket, sys; print(socket.create_connection(sys.argv[1:], 5).recv(9).decode())"


async def reached(desktop, port):
    ask = desktop.guest.execute
    hosts = OUTSIDE, PRIVATE, OWN, *GATEWAYS
    return {host: (await ask(["python", "-c", WHO, host, str(port)])).strip() for host in hosts}


def listen(host, port, name):
    return asyncio.start_server(lambda _, writer: writer.write(name), host, port)


async def main():
    backend = OSWorldBackend(Config(provider="qemu", path_to_vm=sys.argv[1], envs=2, **TINY))
    backend.check()
    first, second = (backend.create(backend.sample_task(), accessibility=False) for _ in range(2))
    async with (
        await listen(OUTSIDE, 7000, b"outside"),
        await listen(PRIVATE, 7000, b"private"),
        await listen(OWN, 7000, b"the host"),
        await listen("127.0.0.1", 7000, b"loopback"),
    ):
        await first.start_fresh()
        found = {"on": await reached(first, 7000)}
        found["listening"] = subprocess.check_output(["ss", "-Htln"], text=True).split()[3::5]  # noqa: ASYNC221
        jail = first._vm._qemu._children[0].pid
        routes = Path(f"/proc/{jail}/net/route").read_text().splitlines()
        refused = (line.split()[1] for line in routes if line.startswith("*"))
        found["refused"] = [socket.inet_ntoa(bytes.fromhex(address)[::-1]) for address in refused]

        waiting = f"import socket; s = socket.create_connection(('{OUTSIDE}', 7000)); s.recv(9); s.recv(9)"
        await first.guest.launch(f'python -c "{waiting}"; touch ended', shell=True)
        while not await first.guest.execute("ss -Htn dport = :7000 | grep ESTAB", shell=True):  # noqa: ASYNC110
            await asyncio.sleep(1)
        backend._qemu.hardware = replace(backend._qemu.hardware, internet=False)
        await second.restore(await first.checkpoint())
        found["off"] = await reached(second, 7000)
        found["ended"] = [bool(await each.guest.execute(["ls", "ended"])) for each in (first, second)]
        print(json.dumps(found))
        for each in (first, second, backend):
            await each.close()


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    for command in ("link set lo up", *(f"address add {each}/32 dev lo" for each in (OUTSIDE, PRIVATE, OWN))):
        subprocess.run(["ip", *command.split()], check=True)
    asyncio.run(main())
