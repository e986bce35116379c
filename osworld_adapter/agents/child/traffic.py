"""Tell the host of each POST before it is sent, and of its response before the agent reads it.

The host counts it, or gives the response that it has saved. OpenAI's and Anthropic's SDKs, and most agents
that use neither, send through httpx or requests.
"""

import base64
import hashlib
import importlib
import io
import itertools
import json
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any
from urllib.parse import urlsplit

from .channel import HOST, Json

_watched = ContextVar("watched", default=False)
_numbers = itertools.count()
_found: Json = {}
uncounted: "list[str | None]" = []
"""The hosts of the POSTs that were sent outside any `predict`."""


def watch() -> None:
    sys.addaudithook(_note_connection)
    for name, patch in (("httpx", _patch_httpx), ("httpx2", _patch_httpx), ("requests", _patch_requests)):
        with suppress(ImportError):
            patch(importlib.import_module(name))


def start(advice: str) -> None:
    # The first line is the same however a request escapes its text.
    line = advice.strip().partition("\n")[0].encode()
    _found.update(advice=line, advised=False, unseen=False, opaque="grpc" in sys.modules)


def finish() -> Json:
    """Whether some request held the advice, and whether a program or gRPC may have sent others."""
    findings = {name: _found[name] for name in ("advised", "opaque")}
    _found.clear()
    return findings


def _note_connection(event: str, arguments: "tuple[Any, ...]") -> None:
    if event in ("subprocess.Popen", "os.system") and _found:
        _found["opaque"] = True
    elif event == "socket.connect" and _found and not (_found["unseen"] or _watched.get()):
        _found["unseen"] = arguments[0].family != socket.AF_UNIX
        if _found["unseen"]:
            HOST.ask("connection")


class _Exchange:
    """One request. `response` is set already if the host has one, and the request is then not sent."""

    def __init__(self, method: str, url: object, body: object) -> None:
        content = body.encode() if isinstance(body, str) else body if isinstance(body, bytes) else b""
        self._number, self.response = next(_numbers), None
        self.counted = method == "POST" and bool(_found)
        if not self.counted:
            uncounted.extend([urlsplit(str(url)).hostname] * (method == "POST"))
            return
        _found["advised"] |= _found["advice"] in content
        fields: Json = {}
        with suppress(ValueError, TypeError):
            fields = dict(json.loads(content))
        address, named = urlsplit(str(url)), {key: fields.get(key) for key in ("model", "temperature")}
        place = {"host": address.hostname, "path": address.path}
        digest = hashlib.sha256(content).hexdigest()[:16]
        self.response = HOST.ask("request", number=self._number, digest=digest, **place, **named).get(
            "response"
        )

    @contextmanager
    def sending(self) -> Iterator[None]:
        token = _watched.set(True)
        try:
            yield
        except BaseException as error:
            if self.counted:
                HOST.ask("response", number=self._number, error=f"{type(error).__name__}: {error}")
            raise
        finally:
            _watched.reset(token)

    def received(self, status: int, headers: Any, content: bytes) -> None:
        if self.counted:
            try:
                body = {"text": content.decode()}
            except UnicodeDecodeError:
                body = {"base64": base64.b64encode(content).decode()}
            response = {"status": status, "type": headers.get("content-type", ""), **body}
            HOST.ask("response", number=self._number, response=response)

    def saved(self) -> "tuple[int, dict[str, str], bytes]":
        saved: Json = self.response or {}
        content = saved["text"].encode() if "text" in saved else base64.b64decode(saved["base64"])
        return saved["status"], {"content-type": saved["type"]}, content


def _patch_httpx(httpx: Any) -> None:
    send: Callable[..., Any] = httpx.HTTPTransport.handle_request
    send_async: Callable[..., Any] = httpx.AsyncHTTPTransport.handle_async_request

    def from_host(exchange: _Exchange) -> Any:
        status, headers, content = exchange.saved()
        return httpx.Response(status, headers=headers, content=content)

    def handle(transport: Any, request: Any) -> Any:
        if (exchange := _Exchange(request.method, request.url, request.read())).response:
            return from_host(exchange)
        with exchange.sending():
            content = (response := send(transport, request)).read()
        exchange.received(response.status_code, response.headers, content)
        return response

    async def handle_async(transport: Any, request: Any) -> Any:
        if (exchange := _Exchange(request.method, request.url, await request.aread())).response:
            return from_host(exchange)
        with exchange.sending():
            content = await (response := await send_async(transport, request)).aread()
        exchange.received(response.status_code, response.headers, content)
        return response

    httpx.HTTPTransport.handle_request = handle
    httpx.AsyncHTTPTransport.handle_async_request = handle_async


def _patch_requests(requests: Any) -> None:
    send: Callable[..., Any] = requests.adapters.HTTPAdapter.send

    def handle(adapter: Any, request: Any, *arguments: Any, **options: Any) -> Any:
        if (exchange := _Exchange(request.method, request.url, request.body)).response:
            status, headers, content = exchange.saved()
            raw = sys.modules["urllib3"].HTTPResponse(
                io.BytesIO(content), headers, status, preload_content=False
            )
            return adapter.build_response(request, raw)
        with exchange.sending():
            content = (response := send(adapter, request, *arguments, **options)).content
        exchange.received(response.status_code, response.headers, content)
        return response

    requests.adapters.HTTPAdapter.send = handle
