"""The settings of the policy `agent`, and the secrets among them."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, PlainSerializer

from alpha.files import MAX_DEPTH, too_deep
from alpha.parts import Settings, setting
from alpha.redaction import is_secret, public_address, register_address, register_secret, without_secrets

HIDDEN = "[agent_args]"
_ADDRESS = re.compile(r"https?://\S+")
# As the providers' keys begin, and as a header holds one.
_KEY = re.compile(r"(sk|gsk|xai|hf)[-_][\w-]{8,}|AIza[\w-]{20,}|Bearer \S+")


def _parsed(given: object) -> object:
    try:
        given = json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        raise ValueError("""should be a JSON object, such as '{"model": "gpt-4o"}'""") from None
    if too_deep(given):
        raise ValueError(f"is nested more than {MAX_DEPTH} deep")
    return given


def _is_secret_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name)
    return bool(is_secret(words) or re.search("(?i)^auth|_auth$|(^|_)headers?$", words))


def _is_secret(name: str, text: str) -> bool:
    return bool(text and (_is_secret_name(name) or _KEY.fullmatch(text)))


def _inner_name(outer: str, name: str) -> str:
    """All that is inside a secret is secret."""
    return outer if _is_secret_name(outer) else name


def _texts(value: JsonValue, name: str = "") -> Iterator[tuple[str, str]]:
    """Each text at any depth, with the name that it has."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _texts(inner, _inner_name(name, key))
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(inner, name)


def _secrets_in(arguments: dict[str, JsonValue]) -> list[str]:
    """A header's value is given whole, and without a word such as Bearer."""
    texts = (text for name, text in _texts(arguments) if _is_secret(name, text))
    return [each for text in texts for each in (text, *text.split()[-1:])]


def _registered(arguments: dict[str, JsonValue]) -> dict[str, JsonValue]:
    register_secret("agent_args", [*filter(_is_private, _secrets_in(arguments))])
    for _, text in _texts(arguments):
        if _ADDRESS.fullmatch(text):
            register_address(text)
    return arguments


def _is_private(text: str) -> bool:
    """OSWorld's own password, and the usual type of a body, are no secrets."""
    return text not in ("password", "application/json")


def _public(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _public(inner, _inner_name(name, key)) for key, inner in value.items()}
    if isinstance(value, list):
        return [_public(inner, name) for inner in value]
    if not isinstance(value, str):
        return value
    if _is_secret(name, value):
        return HIDDEN
    return public_address(value) if _ADDRESS.fullmatch(value) else without_secrets(value)


Arguments = Annotated[
    dict[str, JsonValue],
    BeforeValidator(_parsed),
    AfterValidator(_registered),
    PlainSerializer(_public),
    Field(repr=False),
]


class AgentSettings(Settings):
    agent: str | None = setting(
        None,
        "Your agent's class or factory, with OSWorld's predict(). It implies --policy agent.",
        metavar="MODULE:NAME",
    )
    agent_args: Arguments = setting(
        {}, "Its keyword arguments. A key in them is never saved.", metavar="JSON"
    )
    agent_python: Path | None = setting(
        None, "The Python that runs it. The default is this one.", may_change=True
    )
    agent_advice: bool = setting(True, "Add reflections, and what has been tried, to its instruction.")
    agent_timeout: float = setting(900, "The seconds that one predict() may take.", may_change=True, gt=0)
