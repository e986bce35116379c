"""This process's connection to the host. Each message is a line of JSON, and gets one in reply."""

import json
import os
import socket
import threading
from typing import Any

Json = dict[str, Any]


class Channel:
    def __init__(self) -> None:
        self._lock = threading.Lock()

    def open(self, connection: socket.socket) -> Json:
        """Make this the connection, in a new fork. Returns the host's request."""
        self._stream = connection.makefile("rwb")
        return self.ask("started", pid=os.getpid())

    def ask(self, kind: str, **fields: object) -> Json:
        """An agent may catch any exception and try again. So if the host has hung up, this process ends."""
        with self._lock:
            try:
                self._stream.write(json.dumps({"kind": kind, **fields}, default=repr).encode() + b"\n")
                self._stream.flush()
                return dict(json.loads(self._stream.readline()))
            except (OSError, ValueError):
                os._exit(1)

    def release(self) -> None:
        self._stream.close()


HOST = Channel()
