"""A loopback server in the place of a model provider. It checks requests; a test writes the replies."""

import base64
import io
import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

from tests.generations import CLAUDE, GPT, check_generation
from tests.wire import APIS, check_request

MODELS = [
    "stand-in",
    "stand-in-large",
    "claude-sonnet-4-5",
    *CLAUDE,
    *GPT,
    "my-computer-use-preview-lora",
]
OPENINGS = {
    "You review a stretch": "review",
    "You operate": "policy",
    "You judge": "judge",
    "You review": "reflector",
    "You locate": "grounder",
}
# Bedrock and Vertex take the Messages API with the model's name in the path.
CLOUD = re.compile(
    r"/model/(.+)/invoke|/v1/projects/[^/]+/locations/[^/]+/publishers/anthropic/models/(.+):rawPredict"
)


@dataclass
class Request:
    api: str
    body: dict
    system: str
    text: str
    images: list
    path: str
    authorization: str | None

    @property
    def role(self):
        return next((role for words, role in OPENINGS.items() if self.system.startswith(words)), None)


@dataclass
class Refusal:
    """An HTTP error in the place of a reply."""

    status: int
    message: str = "refused"
    headers: dict = field(default_factory=dict)


@dataclass
class Use:
    """A call of the computer tool, in its provider's own terms, or of a function."""

    name: str
    arguments: dict
    computer: bool = True
    safety_checks: tuple = ()


@dataclass
class Said:
    text: str
    calls: tuple = ()
    cut_off: bool = False


@dataclass
class CutOff(Said):
    """A reply that hit the token limit."""

    cut_off: bool = True


@dataclass
class Page:
    """Something else than a reply."""

    body: bytes
    content_type: str = "application/json"
    status: int = 200


class StandIn(ThreadingHTTPServer):
    key = "test-key"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.heard = []
        """The path and headers of every request, refused or not, as text."""
        self.prefix = ""
        """What a gateway has before each path."""
        self.redirect = None
        """A server to send every request on to."""
        self.faults = []
        self.answer = None
        self.latency = 0
        self.description = {}
        self.flagged = {}
        self.down = lambda: False
        """May return a `Refusal`, for every request that asks a model anything."""
        self.expected = set()
        """The optional fields that a request may have."""
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def says(self, *replies):
        """Give these replies in turn, and then the last one again."""
        self.answer = lambda _: replies[min(len(self.requests), len(replies)) - 1]

    def asked(self, role):
        return [request for request in self.requests if request.role == role]


class _Handler(BaseHTTPRequestHandler):
    def parse_request(self):
        if not super().parse_request():
            return False
        self.server.heard.append(f"{self.path}\n{self.headers}")
        if self.server.redirect:
            self.rfile.read(int(self.headers["content-length"] or 0))
            self._send(307, b"", {"location": self.server.redirect + self.path})
            return False
        self.path = self.path.partition("?")[0].removeprefix(self.server.prefix)
        return True

    def do_GET(self):
        name = self.path.removeprefix("/v1/models").strip("/")
        if self.server.key not in f"{self.headers['x-api-key']} {self.headers['authorization']}":
            self._refuse(Refusal(401))
        elif isinstance(page := self.server.description, Page):
            self._send(200, page.body, {"content-type": page.content_type})
        elif not name:
            self._send(200, {"data": [{"id": model} for model in MODELS], "has_more": False})
        elif name in MODELS:
            self._send(200, {"id": name, **self.server.description})
        else:
            self._refuse(Refusal(404))

    def do_POST(self):
        due = time.monotonic() + self.server.latency
        raw = self.rfile.read(int(self.headers["content-length"]))
        # Its sender was killed while it sent this.
        if len(raw) < int(self.headers["content-length"]):
            return
        if refusal := self.server.down():
            self._refuse(refusal)
            return
        if "count-tokens" in self.path:
            self._count_tokens()
            return
        try:
            api, body = self._route(json.loads(raw))
            if 1 in (body.get("max_tokens"), body.get("max_completion_tokens")):
                self._greet(body)
                return
            betas = f"{self.headers['anthropic-beta']} {body.pop('anthropic_beta', '')}"
            system, parts = api.read(body)
            images = [
                Image.open(io.BytesIO(base64.b64decode(data))) for kind, data in parts if kind == "image"
            ]
            check_request(api, body, len(raw), images, self.server.flagged, self.server.expected)
            check_generation(body, images, betas, bedrock="/invoke" in self.path)
            text = "\n".join(data if kind == "text" else "<image>" for kind, data in parts)
            with self.server.lock:
                request = Request(
                    api.name, body, system, text, images, self.path, self.headers["authorization"]
                )
                self.server.requests.append(request)
                reply = self._write(api, body, self.server.answer(request))
        except Exception as error:  # noqa: BLE001 - The fixture fails the test with it.
            self.server.faults.append(repr(error))
            reply = Refusal(400, repr(error))
        time.sleep(max(due - time.monotonic(), 0))
        if isinstance(reply, Refusal):
            self._refuse(reply)
        else:
            self._send(reply.status, reply.body, {"content-type": reply.content_type})

    def _greet(self, body):
        """Answer the check of a model that is not listed."""
        if self.server.key not in str(self.headers):
            self._refuse(Refusal(401))
        elif isinstance(page := self.server.description, Page) and not page.body.startswith((b"[", b"{")):
            self._send(200, page.body, {"content-type": page.content_type})
        elif body["model"] in MODELS:
            self._send(200, {"choices": [], "content": []})
        else:
            self._refuse(Refusal(404, "no such model"))

    def _route(self, body):
        if azure := re.fullmatch(r"/openai(?:/deployments/([^/]+))?(/.+)", self.path):
            return APIS[f"/v1{azure[2]}"], body | {"model": azure[1] or body["model"]}
        if not (cloud := CLOUD.fullmatch(self.path)):
            return APIS[self.path], body
        assert body.pop("anthropic_version")
        return APIS["/v1/messages"], {**body, "model": cloud[1] or cloud[2]}

    def _count_tokens(self):
        if self.server.key in self.headers["authorization"]:
            self._send(200, {"inputTokens": 1, "input_tokens": 1})
        else:
            self._refuse(Refusal(401))

    def _write(self, api, body, reply):
        if isinstance(reply, Refusal | Page):
            return reply
        if not isinstance(reply, Said):
            reply = Said(reply if isinstance(reply, str) else json.dumps(reply))
        written = api.write(body, reply, len(self.server.requests))
        for item in written.get("output", ()):
            if item.get("pending_safety_checks"):
                self.server.flagged[item["call_id"]] = item["pending_safety_checks"]
        return Page(json.dumps(written).encode())

    def _refuse(self, refusal):
        error = {"type": "error", "error": {"type": "invalid_request_error", "message": refusal.message}}
        self._send(refusal.status, error, refusal.headers)

    def _send(self, status, content, headers=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(body),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        # Its sender may have stopped waiting.
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
