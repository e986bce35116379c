"""A desktop's server, Chromium and VLC on this machine's loopback, where OSWorld's package looks for them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial

from alpha.envs.inspection import Streams
from osworld_adapter.sandbox.peers import is_from_this_user

CHROMIUM = 9222
VLC = 8080

Connect = Callable[[int | None], Awaitable[Streams]]
"""Opens a connection to one of the desktop's ports, or with None to its server."""


async def through_sandbox(socket_path: str, port: int | None) -> Streams:
    reader, writer = await asyncio.open_unix_connection(socket_path)
    if port:
        try:
            writer.write(b"CONNECT %d HTTP/1.0\r\n\r\n" % port)
            await reader.readexactly(1)
        except BaseException:
            writer.close()
            raise
    return reader, writer


class Ports:
    """The host does the forwarding, so the desktop itself holds no socket of the host's network.

    The guest runs any command and asks for no password, so only this user's connections are passed on.
    """

    def __init__(self, connect: Connect) -> None:
        self._connect = connect
        self._servers: list[asyncio.Server] = []
        # asyncio drops its own reference to such a task when one side stops sending.
        self._forwards: set[asyncio.Task[None]] = set()

    async def open(self) -> str:
        """Listen, and return the address in the form that OSWorld expects: host:server:chromium:vnc:vlc."""
        for inside in (None, CHROMIUM, VLC):
            self._servers.append(await asyncio.start_server(partial(self._accept, inside), "127.0.0.1", 0))
        guest, chromium, vlc = (server.sockets[0].getsockname()[1] for server in self._servers)
        return f"127.0.0.1:{guest}:{chromium}:0:{vlc}"

    def close(self) -> None:
        for server in self._servers:
            server.close()
        for forward in self._forwards:
            forward.cancel()

    def _accept(self, port: int | None, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if not is_from_this_user(writer.get_extra_info("socket")):
            writer.close()
            return
        self._forwards.add(forward := asyncio.create_task(self._forward(port, reader, writer)))
        forward.add_done_callback(self._forwards.discard)
        forward.add_done_callback(lambda _: writer.close())

    async def _forward(
        self, port: int | None, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        with suppress(OSError, EOFError):
            from_guest, to_guest = await self._connect(port)
            with closing(to_guest):
                await asyncio.gather(_pump(reader, to_guest), _pump(from_guest, writer))


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while data := await reader.read(1 << 16):
        writer.write(data)
        await writer.drain()
    writer.write_eof()
