"""Which browser runs, what it must not do, and how its sites are reset."""

import re
import shlex
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from alpha.actions.keys import chord
from alpha.envs.browser.addresses import Address
from alpha.envs.settings import EnvironmentSettings
from alpha.parts import setting

BROWSER = "browser"


def _pattern(text: str) -> str:
    if not text.strip():
        raise ValueError("an empty rule would deny everything")
    return text.strip()


def _rule(text: str) -> str:
    kind, _, what = (part.strip() for part in text.partition(":"))
    if kind not in ("click", "keys", "type") or not what:
        raise ValueError(f"{text!r} should be click:LABEL, keys:CHORD or type:TEXT")
    return f"{kind}:{'+'.join(chord([what])) if kind == 'keys' else what}"


def _hosts(servers: tuple[str, ...]) -> tuple[str, ...]:
    hosts = tuple(host.strip().lower() for each in servers for host in each.split(","))
    if not all(re.fullmatch(r"[\w\[][\w.:\[\]-]*", host) for host in hosts):
        raise ValueError("should be HOST or HOST:PORT, with no http://")
    if len(set(hosts)) < len(hosts):
        raise ValueError("one is named twice, so two environments would share it")
    return hosts


def _command(line: str) -> str:
    if not shlex.split(line):
        raise ValueError("it is empty")
    return line


def _grader(name: str) -> str:
    if not re.fullmatch(r"openai/\S+", name):
        raise ValueError("should be openai/NAME. For another server, set OPENAI_BASE_URL too")
    return name


_SEVERAL = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Patterns = Annotated[tuple[Annotated[str, AfterValidator(_pattern)], ...], _SEVERAL]
Rules = Annotated[tuple[Annotated[str, AfterValidator(_rule)], ...], _SEVERAL]
Hosts = Annotated[tuple[str, ...], _SEVERAL, AfterValidator(_hosts)]


class BrowserSettings(EnvironmentSettings):
    chromium: Path | None = setting(None, "Chromium or Chrome, if not the one on PATH.", may_change=True)
    browser_python: Path | None = setting(None, "Another Python, which has BrowserGym.", may_change=True)
    site_certificate: Path | None = setting(
        None, "A PEM file with a test site's own certificate, or its authority's.", may_change=True
    )
    grader_model: Annotated[str, AfterValidator(_grader)] | None = setting(
        None, "The model that grades an arena's free-form answers.", metavar="openai/NAME"
    )
    deny_address: Patterns = setting(
        (), "Block requests whose address holds this text. * is anything.", cumulative=True, metavar="TEXT"
    )
    deny_action: Rules = setting(
        (), "Never do this: click:LABEL, keys:CHORD or type:TEXT.", cumulative=True, metavar="RULE"
    )
    allow_site: Annotated[tuple[Address, ...], _SEVERAL] = setting(
        (), "One more site for every task. Pages reach no private address but their sites'.", metavar="URL"
    )
    server: Hosts = setting(
        (), "A copy of the sites, for {server} in their addresses.", may_change=True, metavar="HOST"
    )
    reset_command: Annotated[str, AfterValidator(_command)] | None = setting(
        None, "The command that resets {server}. It is never saved.", secret=True, metavar="COMMAND"
    )
