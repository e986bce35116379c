"""The prompts, replies and errors that every provider's client uses."""

import base64
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

from pydantic import JsonValue

from alpha.actions import Size
from alpha.search.calls import SafetyCheck, Usage

Schema = dict[str, Any]


class ModelError(Exception):
    """A provider refused one request, or its answer made no sense."""


IMAGE_LIMIT = "If this server limits the images in a request, give its limit as --max-images."
"""Part of the message of a refusal that is about the number of images."""


class Refused(ModelError):
    """The request was refused, and so was not billed."""


class Unavailable(ModelError):
    """The provider cannot answer for now: it is down, overloaded or limiting the rate."""

    def __init__(self, message: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class AccountError(ModelError):
    """The key is bad or the account is empty, so no request will work."""


@dataclass(frozen=True)
class Picture:
    """An image at the size at which it is sent."""

    data: bytes
    media_type: Literal["image/png", "image/jpeg"]

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


Part = str | Picture


@dataclass(frozen=True)
class ToolCall:
    """A model's use of its provider's computer tool, or of one of our functions."""

    id: str
    computer: bool
    name: str
    arguments: str
    """The arguments, as JSON text."""
    safety_checks: tuple[SafetyCheck, ...] = ()


@dataclass(frozen=True)
class ToolResult:
    call: ToolCall
    content: Part
    failed: bool = False


@dataclass(frozen=True)
class Exchange:
    """A past turn of a conversation: a message, the reply to it, and the results of its tool calls."""

    parts: tuple[Part, ...]
    tail: tuple[str, ...]
    items: tuple[JsonValue, ...]
    results: tuple[ToolResult, ...]
    screen: Picture | None
    """The screen afterwards, if the reply used the computer."""


@dataclass(frozen=True)
class Prompt:
    """A request, in the order in which it is sent: what changes least comes first."""

    system: str
    parts: tuple[Part, ...]
    tail: tuple[str, ...] = ()
    """The end of the message, which differs from one sample or attempt to the next."""
    history: tuple[Exchange, ...] = ()
    """The turns between `system` and `parts`. Only a conversation with a computer tool has any."""
    reused: bool = False
    """Whether later requests will repeat all but the tail, so that prompt caching is worthwhile."""

    @property
    def wording(self) -> str:
        """A hash of the prompt's text. It omits the images, since a VM's screen never repeats exactly."""
        words = (self.system, *(part for part in self.parts if isinstance(part, str)), *self.tail)
        return hashlib.sha256(repr(words).encode()).hexdigest()[:16]

    def with_tail(self, text: str) -> "Prompt":
        return replace(self, tail=(*self.tail, text)) if text else self


@dataclass(frozen=True)
class Reply:
    text: str
    usage: Usage | None
    problem: str | None = None
    """Why the reply is unusable, if it is: for example, the model refused or was cut off."""
    calls: tuple[ToolCall, ...] = ()
    items: tuple[JsonValue, ...] = ()
    """The whole reply to `operate`, reasoning included, in the form to send back in the next request."""
    seconds: float = 0
    """The call's latency. A variant that takes the reply from the cache is charged the same time."""


class Client(Protocol):
    async def complete(self, prompt: Prompt, schema: Schema | None, count: int = 1) -> list[Reply]:
        """From one to `count` samples, constrained to a JSON schema if there is one. Raises `ModelError`."""

    async def operate(self, prompt: Prompt, functions: Mapping[str, Schema], screen: Size) -> Reply:
        """One sample, with the provider's computer tool and these functions. Raises `ModelError`."""

    async def check(self) -> None:
        """Raise `InputError` if the key, server or model name is wrong. This costs a few tokens at most."""

    async def greet(self) -> None:
        """Ask for one token, to see whether the server is working. Raises `ModelError`."""

    async def close(self) -> None: ...
