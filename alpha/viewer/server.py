"""Serve the page and noVNC on loopback, and relay between the page and the desktop's VNC server."""

import asyncio
import json
import logging
import mimetypes
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from http import HTTPStatus
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from alpha.envs.inspection import Viewable
from alpha.errors import InputError, trying_to
from alpha.record import Record
from alpha.viewer.access import Access, response
from alpha.viewer.recording import InputEvent

NOVNC = Path("/usr/share/novnc")
WEB = Path(__file__).with_name("web")
# A page that has been gone for this long was closed, and not merely reloaded.
GONE_SECONDS = 5
LAST_INPUT_SECONDS = 0.5

# The library would log a traceback for each connection that a browser opens and never uses.
_QUIET = logging.getLogger(__name__)
_QUIET.disabled = True


class Leave(Record):
    giving_up: bool
    kind: Literal["leave"]


_MESSAGE: TypeAdapter[InputEvent | Leave] = TypeAdapter(InputEvent | Leave)


class Viewer:
    """Making one takes its port, so that a busy port is refused before any desktop starts."""

    _desktop: Viewable

    def __init__(self, port: int, instruction: str) -> None:
        if not (NOVNC / "core/rfb.js").exists():
            raise InputError("Showing a desktop needs noVNC. Run: sudo apt-get install novnc x11vnc")
        with trying_to(f"listen on port {port}", "Choose another --port."):
            self._socket = socket.create_server(("127.0.0.1", port))
        self._instruction, self._access = instruction, Access()
        self._files = {"": WEB / "index.html", "viewer.js": WEB / "viewer.js"}
        self._files |= {f"novnc/{file.relative_to(NOVNC)}": file for file in NOVNC.rglob("*.js")}
        self._pages: set[ServerConnection] = set()
        self._countdown: asyncio.TimerHandle | None = None
        self._connecting = asyncio.Lock()
        self.address = f"http://127.0.0.1:{self._socket.getsockname()[1]}/?token={self._access.token}"
        self.events: list[InputEvent] = []
        self.left = asyncio.Event()
        self.gave_up = False

    @asynccontextmanager
    async def showing(self, desktop: Viewable) -> AsyncIterator[None]:
        # If the desktop cannot be shown, the terminal should say so, and not a blank page.
        (await desktop.connect_vnc())[1].close()
        self._desktop = desktop
        async with serve(
            self._handle, sock=self._socket, process_request=self._route, compression=None, logger=_QUIET
        ):
            yield

    async def tell(self, **message: object) -> None:
        for page in [*self._pages]:
            with suppress(ConnectionClosed):
                await page.send(json.dumps(message))

    def close(self) -> None:
        self._socket.close()

    def _route(self, connection: ServerConnection, request: Request) -> Response | None:
        """None lets a WebSocket open."""
        if isinstance(name := self._access.admit(request), Response):
            return name
        if file := self._files.get(name):
            return response(
                HTTPStatus.OK, file.read_bytes(), {"Content-Type": str(mimetypes.guess_type(file)[0])}
            )
        return None if name in ("vnc", "control") else response(HTTPStatus.NOT_FOUND, b"", {})

    async def _handle(self, connection: ServerConnection) -> None:
        assert connection.request
        with suppress(ConnectionClosed, ConnectionError):
            await (self._relay if connection.request.path.endswith("vnc") else self._control)(connection)

    async def _control(self, page: ServerConnection) -> None:
        self._pages.add(page)
        if self._countdown:
            self._countdown.cancel()
        try:
            await page.send(json.dumps({"instruction": self._instruction}))
            async for text in page:
                with suppress(ValidationError):
                    self._receive(_MESSAGE.validate_json(text))
        finally:
            self._pages.remove(page)
            if not self._pages:
                self._countdown = asyncio.get_running_loop().call_later(GONE_SECONDS, self.left.set)

    def _receive(self, message: InputEvent | Leave) -> None:
        if self.left.is_set():
            return
        if isinstance(message, Leave):
            self.gave_up = message.giving_up
            self.left.set()
        else:
            self.events.append(message)

    async def _relay(self, page: ServerConnection) -> None:
        """Pass bytes both ways until the user leaves, so that no input disturbs the scoring."""
        async with self._connecting:
            reader, writer = await self._desktop.connect_vnc()

        async def to_page() -> None:
            while data := await reader.read(1 << 16):
                await page.send(data)

        async def to_desktop() -> None:
            while True:
                writer.write(await page.recv(decode=False))
                await writer.drain()

        async def until_left() -> None:
            await self.left.wait()
            # The last key that the page recorded may still be on its way.
            await asyncio.sleep(LAST_INPUT_SECONDS)

        with closing(writer):
            jobs = [asyncio.create_task(job()) for job in (to_page, to_desktop, until_left)]
            try:
                await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for job in jobs:
                    job.cancel()
                await asyncio.gather(*jobs, return_exceptions=True)
