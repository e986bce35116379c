"""Connect an SDK to its server with the right credentials, and explain the errors that come back."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import partial
from types import ModuleType
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2

from alpha.errors import InputError
from alpha.models.chat import IMAGE_LIMIT, AccountError, ModelError, Refused, Unavailable
from alpha.models.settings import ModelSpec
from alpha.redaction import HIDDEN, describe, register_address, without_secrets

# `alpha.models.retries` sends requests again, and limits the time for a reply.
CONNECT_SECONDS = 20

# How the providers say that the money has run out, with the status 400 or 429.
_EMPTY_ACCOUNT = re.compile(
    r"insufficient_quota|credit balance is too low|specified .*usage limits|spend_limit|billing_hard_limit"
)
# A 403 that is about one prompt, and not about the key.
_MODERATED = re.compile(r"moderation|flagged|guardrail|content.(filter|policy)", re.IGNORECASE)

_HINTS = {
    r"response_format|json_schema|output_config\.format|structured output|grammar|guided": (
        "If this server takes no JSON schema, use --reply-schema json_object or --reply-schema none."
    ),
    r"(at most|too many|more than|only|maximum|limit|multiple|number of)\b.{0,40}image": IMAGE_LIMIT,
    r"['\"`]n['\"`]|\bn (must|>|is|cannot)|n_cmpl": "If this server takes no n, leave out --batch-samples.",
}

# The SDKs add keys, account ids and custom headers from the environment, and each release adds more.
# So a user's own server is sent these headers, its own key, and nothing else.
_PROTOCOL_HEADERS = {
    *("host", "connection", "accept", "accept-encoding", "content-type", "content-length"),
    *("anthropic-version", "anthropic-beta"),
}


def client_options(sdk: ModuleType, spec: ModelSpec) -> dict[str, Any]:
    """The arguments for an SDK's client. With no `base_url`, it finds its provider and credentials itself."""
    options: dict[str, Any] = {
        "max_retries": 0,
        "timeout": sdk.Timeout(None, connect=CONNECT_SECONDS),
        "default_headers": spec.header_values,
    }
    hooks: dict[str, list[Any]] = {"response": [_block_foreign_redirect, _give_errors_their_status]}
    if spec.base_url:
        if HIDDEN.search(spec.base_url):
            hint = "Give the whole address as --base-url."
            raise InputError(f"A saved run holds only a part of {spec.base_url}. {hint}")
        address, key = urlsplit(spec.base_url), _server_key(spec)
        # Anthropic's SDK adds /v1 itself.
        path = address.path if spec.is_openai else address.path.rstrip("/").removesuffix("/v1")
        options |= {
            "api_key": key,
            "base_url": f"{address.scheme}://{address.netloc}{path}",
            "default_query": dict(parse_qsl(address.query, keep_blank_values=True)),
        }
        own = {"api-key": key} if spec.provider == "azure" else {"authorization": f"Bearer {key}"}
        # Some servers of the Messages API read the key from this header, and others from Authorization.
        own |= {"x-api-key": key} if spec.provider == "anthropic" else {}
        hooks["request"] = [partial(_replace_headers, _PROTOCOL_HEADERS, own | spec.header_values)]
    elif spec.provider == "azure":
        # Its client would add the account ids and custom headers that are meant for OpenAI.
        kept = _PROTOCOL_HEADERS | {"api-key", "authorization"}
        hooks["request"] = [partial(_replace_headers, kept, spec.header_values)]
    else:
        for name, value in os.environ.items():
            if name.startswith(("OPENAI_", "ANTHROPIC_")) and name.endswith("_BASE_URL"):
                register_address(value)
    return {**options, "http_client": sdk.DefaultAsyncHttpxClient(event_hooks=hooks)}


@contextmanager
def provider_errors(sdk: ModuleType, spec: ModelSpec) -> Iterator[None]:
    """Convert any failure to send a request or parse its response to a `ModelError`."""
    try:
        yield
    except sdk.APIError as error:
        status, said = getattr(error, "status_code", None), f"{error} {error.body}"
        message = f"{spec.model}: {_said(error)}"
        # The SDK's own error may quote a key, and a traceback would show it.
        if refuses_account(status, said):
            raise AccountError(f"{message} {remedy(spec, status)}".strip()) from None
        if not status:
            raise Unavailable(message) from None
        message = (
            f"{message} {'' if status == 403 else remedy(spec, status) or _setting_for(message)}".strip()
        )
        if status in (408, 409, 429) or status >= 500:
            raise Unavailable(message, status, _retry_after(error.response.headers)) from None
        raise Refused(message) from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        # The SDKs accept any response with status 200, even a login page.
        raise ModelError(f"{spec.model}: the server's answer is not in this API's format") from error


def remedy(spec: ModelSpec, status: int | None) -> str:
    """Advice for an HTTP status that a wrong key or address causes. It is empty for any other status."""
    if status and 300 <= status < 400:
        return "It redirects to another server, which is sent no key. Give that server's address instead."
    if status not in (401, 403):
        return ""
    if spec.api_key_env:
        return f"Check {spec.api_key_env}, which --api-key-env or a role's own flag names."
    if spec.base_url:
        return (
            "A server of your own is sent no key unless you name the variable that holds it: "
            "--api-key-env NAME, or for one role's server --policy-api-key-env NAME and so on."
        )
    prefix = {"anthropic": "ANTHROPIC", "openai": "OPENAI", "azure": "AZURE_OPENAI"}.get(spec.provider)
    return f"Check {prefix}_API_KEY." if prefix else ""


def _setting_for(message: str) -> str:
    """Servers word their refusals differently, so this only suggests a setting."""
    hints = (hint for words, hint in _HINTS.items() if re.search(words, message, re.IGNORECASE))
    return next(hints, "")


def _retry_after(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0


def _said(error: Exception) -> str:
    """The SDKs quote a server only if its words are in a field named "message"."""
    body = getattr(getattr(error, "response", None), "text", "")
    quoted = "" if '"message"' in body else " ".join(without_secrets(body).split())[:500]
    return f"{describe(error)} {quoted}".strip().rstrip(".") + "."


def _server_key(spec: ModelSpec) -> str:
    if not (name := spec.api_key_env):
        return "unused"  # The SDKs require a key.
    key = os.environ.get(name, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        # The user may have given the key itself instead of a variable's name, so do not print that.
        variable = name if name.isupper() else "the variable that its api_key_env names"
        raise InputError(f"{spec.model} needs a key in {variable}, which is not set or holds no key.")
    return key


async def _replace_headers(kept: set[str], own: dict[str, str], request: httpx2.Request) -> None:
    headers = {name: value for name, value in request.headers.items() if name in kept}
    # The client has already joined the user's betas with its own.
    betas = {name: headers[name] for name in {"anthropic-beta"} & headers.keys()}
    request.headers = httpx2.Headers(headers | {"user-agent": "agent-alpha"} | own | betas)


async def _give_errors_their_status(response: httpx2.Response) -> None:
    """Some gateways send an error with status 200. Its own status says whether to send it again."""
    if response.status_code == httpx2.codes.OK and b'"error"' in await response.aread():
        with suppress(ValueError, AttributeError, LookupError, TypeError):
            body = response.json()
            if error := body.get("error") or body["choices"][0].get("error"):
                code = str(error.get("code") or error.get("status")) if isinstance(error, dict) else ""
                response.status_code = int(code) if re.fullmatch(r"[45]\d\d", code) else 502


async def _block_foreign_redirect(response: httpx2.Response) -> None:
    """Do not follow a redirect to another server, which would get every header but Authorization."""
    if response.has_redirect_location:
        here = response.request.url
        there = here.join(response.headers["location"])
        if (there.scheme, there.netloc) != (here.scheme, here.netloc):
            del response.headers["location"]


def refuses_account(status: int | None, said: str) -> bool:
    """Whether this error is about the key or the credit, so that no other request would fare better."""
    forbidden = status == 403 and not _MODERATED.search(said)
    return status in (401, 402) or forbidden or bool(_EMPTY_ACCOUNT.search(said))
