"""A stand-in for the server in OSWorld's VM, with its routes and no others: `python -m guest.stock`.

It runs in the image that `alpha build-vm` makes.
"""

import socketserver
import time
from functools import partial
from xml.etree import ElementTree

from mss import MSS
from mss.tools import to_png
from Xlib.display import Display

from . import accessibility, commands, files
from .web import Handler, Json, Routes
from .windows import Windows

PORT = 5000
OPEN_SECONDS = 120


def routes() -> Routes:
    windows, bus, leaked = Windows(), accessibility.bus_address(), []

    def screenshot(_: Json) -> bytes:
        # OSWorld's server opens a connection to draw the pointer, and never closes it. Clients must cope.
        leaked.append(Display())
        with MSS(with_cursor=True) as screen:
            shot = screen.grab(screen.monitors[0])
        return to_png(shot.rgb, shot.size, level=1) or b""

    def terminal(_: Json) -> Json:
        found = None
        if any("Gnome-terminal" in window.classes for window in windows.stack()):
            focused = f".//terminal[@{{{accessibility.NAMESPACE}/state}}focused]"
            found = ElementTree.fromstring(accessibility.read_tree(bus)).find(focused)
        return {"status": "success", "output": None if found is None else (found.text or "").rstrip()}

    def launch(request: Json) -> bytes:
        commands.launch(request)
        return b"launched"

    def send(message: str, request: Json) -> bytes:
        windows.send(message, **request)
        return b"sent"

    def open_file(request: Json) -> bytes:
        path, deadline = files.expanded(request["path"]), time.monotonic() + OPEN_SECONDS
        commands.launch({"command": ["gio", "open", str(path)] if path.exists() else [request["path"]]})
        while not any(path.stem.lower() in window.title.lower() for window in windows.stack()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"no window opened for {path}")
            time.sleep(0.5)
        return b"opened"

    return {
        "GET /screenshot": screenshot,
        "GET /accessibility": lambda _: {"AT": accessibility.read_tree(bus)},
        "GET /terminal": terminal,
        **commands.ROUTES,
        **files.ROUTES,
        "POST /screen_size": lambda _: windows.size(),
        "POST /window_size": lambda request: windows.size(request["app_class_name"]),
        "POST /setup/execute": commands.execute,
        "POST /setup/launch": launch,
        "POST /setup/open_file": open_file,
        "POST /setup/activate_window": partial(send, "_NET_ACTIVE_WINDOW"),
        "POST /setup/close_window": partial(send, "_NET_CLOSE_WINDOW"),
    }


def main() -> None:
    served = routes()
    # One request at a time, so that only one thread uses X. A connection that a fork broke must not block it.
    Handler.timeout = 10
    server = socketserver.TCPServer(("", PORT), lambda client, peer, _: Handler(client, peer, served))  # type: ignore[arg-type]
    server.serve_forever()


if __name__ == "__main__":
    main()
