"""What counts as a secret, and how it is kept out of messages and saved runs."""

import hashlib
import os
import re
from collections.abc import Iterator
from typing import Annotated
from urllib.parse import unquote, unquote_plus, urlsplit

from pydantic import AfterValidator

_SECRET_NAME = re.compile(
    r"(^|_)((API)?KEYS?|TOKENS?|SECRETS?|CREDENTIALS?|PAT)(_|$)|PASS(WORD|WD|PHRASE|$)|_PWD$|_CUSTOM_HEADERS$",
    re.IGNORECASE,
)
# Anything shorter is a stand-in such as EMPTY, and may well be an ordinary word.
_SHORTEST_SECRET = 8
LOGIN = re.compile(r"(?<=://)[^\s/@]+@")
"""The user name and password in an address, such as a proxy's."""
HIDDEN = re.compile(r"hidden-[0-9a-f]{4}")
"""What stands for a part of an address that may be a token."""
# Nothing tells a token from any other word in a path, so only these are known to be none.
_PLAIN = re.compile(rf"|api|openai|anthropic|inference|v\d{{1,2}}((alpha|beta)\d?)?|{HIDDEN.pattern}")

# The settings add to these as they are read, since a message may be made anywhere.
_key_variables: set[str] = set()
_replacements: dict[str, str] = {}


def register_key_variable(name: str) -> None:
    """Treat this variable as a key from now on, whatever its name."""
    _key_variables.add(name)


def register_secret(setting: str, value: object) -> None:
    """From now on, take the value of this secret setting out of messages. It may be a list of secrets."""
    for secret in map(str, value if isinstance(value, list | tuple) else [value]):
        # OSWorld's default client_password is "password", which is no secret.
        if len(secret) >= _SHORTEST_SECRET and secret not in setting:
            _replacements[secret] = f"[{setting}]"


def without_setting(setting: str, text: str) -> str:
    """The text without the secrets that were registered for this one setting."""
    for secret, replacement in _replacements.items():
        if replacement == f"[{setting}]":
            text = text.replace(secret, replacement)
    return text


def register_address(address: str) -> None:
    """From now on, take out of messages whatever `public_address` hides of this one."""
    parts, public = urlsplit(address), urlsplit(public_address(address))
    if parts.path != public.path:
        # A short token is known by what stands before or after it.
        _replacements[parts.netloc + parts.path] = public.netloc + public.path
        _replacements[parts.path.rstrip("/") + "/"] = public.path.rstrip("/") + "/"
    pairs = parts.query.split("&")
    for part in (*parts.path.split("/"), *pairs, *(pair.partition("=")[2] for pair in pairs)):
        if _hide(part) != part and (len(part) >= _SHORTEST_SECRET or "=" in part):
            _replacements.update(dict.fromkeys((part, unquote(part), unquote_plus(part)), _hide(part)))


def public_address(address: str) -> str:
    """A server's address as it may be shown and saved. Different addresses stay different."""
    parts = urlsplit(LOGIN.sub("", address))
    path = "/".join(map(_hide, parts.path.split("/")))
    return parts._replace(path=path, query=_hide(parts.query), fragment="").geturl()


def public_header(header: str) -> str:
    name, colon, value = header.partition(":")
    return f"{name}: {_hide(value.strip())}" if colon else _hide(header)


def is_secret(variable: str) -> bool:
    return variable in _key_variables or bool(_SECRET_NAME.search(variable))


def describe(error: Exception) -> str:
    return without_secrets(str(error)) or type(error).__name__


def without_secrets(message: str) -> str:
    """A server or a library may quote a key, or the address that it was asked for, in its error."""
    secrets = {**_replacements, **dict(_in_variables())}
    # One secret may be a part of another.
    for secret in sorted(secrets, key=len, reverse=True):
        message = message.replace(secret, secrets[secret])
    return LOGIN.sub("", message)


Redacted = Annotated[str, AfterValidator(without_secrets)]
"""Text that loses its secrets on reading too, so that one in a stored journal reaches no report."""


def _in_variables() -> Iterator[tuple[str, str]]:
    """Each secret in the environment, and what to show in its place."""
    for name, value in os.environ.items():
        found = [unquote(login[:-1].partition(":")[2]) for login in LOGIN.findall(value)]
        if name.endswith("_CUSTOM_HEADERS"):
            found += [header.partition(":")[2] for header in value.splitlines()]
        elif is_secret(name):
            found.append(value)
        # What the user has named is a key for certain.
        shortest = _SHORTEST_SECRET // 2 if name in _key_variables else _SHORTEST_SECRET
        yield from ((secret, f"${name}") for secret in map(str.strip, found) if len(secret) >= shortest)


def _hide(part: str) -> str:
    # The digest is too short to say anything of a token.
    digest = hashlib.sha256(part.encode(errors="replace")).hexdigest()[:4]
    return part if _PLAIN.fullmatch(part) else f"hidden-{digest}"
