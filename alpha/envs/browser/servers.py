"""The copies of a site that keeps state. Backtracking is sound only on one that is reset and not shared."""

import asyncio
import itertools
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import httpx2

from alpha.envs.browser.addresses import PLACEHOLDER, Server, expression
from alpha.envs.browser.certificates import verification
from alpha.envs.browser.definitions import Definition
from alpha.envs.browser.settings import BrowserSettings
from alpha.envs.variables import inherited
from alpha.redaction import describe
from alpha.search.protocols import Fault

# WebArena's own reset takes up to ten minutes.
RESET_SECONDS = 1800
REACH_SECONDS = 10
NO_SITE_BEHIND_THE_PROXY = (502, 503, 504)
SITE_VARIABLE = re.compile(r"PASS(WORD|WD)?$|_PWD$|^V?WA_")
CANNOT_RESTORE = (
    "its site keeps state on a server, where a restore would not undo a step. "
    "Give a --reset-command, and a --server for each environment, or use --search greedy"
)


class Servers:
    def __init__(self, settings: BrowserSettings) -> None:
        self._settings = settings
        self._all = [*map(Server, settings.server)] or [Server()]
        self._round_robin = itertools.cycle(self._all)
        self._free = [*self._all]
        self._outages: dict[str, str | None] = {}

    def obstacles(self, definition: Definition, *, restoring: bool) -> Iterator[str]:
        templated = any(PLACEHOLDER in address for address in definition.addresses.values())
        if templated and not self._settings.server:
            yield f"its address has {PLACEHOLDER}, and no --server is given"
        elif problem := definition.server_state and self._reset_problem(templated, restoring):
            yield problem
        else:
            sites = (server.fill(site) for site in definition.sites for server in self._all)
            yield from dict.fromkeys(filter(None, map(self._access_problem, sites)))

    def acquire(self, definition: Definition) -> Server:
        """A server for one environment. It is exclusive if it will be reset, and otherwise shared."""
        if not self.resets(definition):
            return next(self._round_robin)
        if not self._free:
            raise RuntimeError("every server is in use")
        return self._free.pop(0)

    def release(self, server: Server, definition: Definition) -> None:
        if self.resets(definition):
            self._free.append(server)

    async def reset(self, server: Server, definition: Definition) -> None:
        if not self.resets(definition):
            return
        line = self._settings.reset_command or ""
        # The output goes to a file, because a server that the command leaves running would hold a pipe open.
        # The output may hold a password that we cannot know, so no message quotes it.
        with tempfile.TemporaryFile() as output:
            process = await asyncio.create_subprocess_exec(
                *map(server.fill, shlex.split(line)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=_variables_for(line),
                start_new_session=True,
            )
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(process.wait(), RESET_SECONDS)
            finally:
                # Otherwise it might keep resetting a server that has passed to another environment.
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
            if status := await process.wait():
                raise Fault(f"the reset command ended with status {status}. Its output is in {_save(output)}")

    def resets(self, definition: Definition) -> bool:
        """Whether a reset also resets the task's sites."""
        return definition.server_state and self._settings.reset_command is not None

    def _reset_problem(self, templated: bool, restoring: bool) -> str | None:
        settings, command = self._settings, self._settings.reset_command
        if command is None:
            return CANNOT_RESTORE if restoring else None
        if not shutil.which(program := shlex.split(command)[0]):
            if "=" in program:
                return "the reset command is run with no shell. To set a variable, begin it with env"
            return f"the reset command's program, {program}, was not found"
        if len(self._all) > 1 and not (templated and PLACEHOLDER in command):
            return f"with several servers, both its address and the reset command need {PLACEHOLDER}"
        if (needed := settings.envs * (settings.concurrent_tasks or 1)) > len(self._all):
            return (
                f"{needed} environments would run at once, and each needs a --server of its own. "
                f"Servers given: {len(self._all)}. Give more, or lower --envs or --parallel"
            )
        return None

    def _access_problem(self, site: str) -> str | None:
        for pattern in self._settings.deny_address:
            if re.search(expression(pattern), unquote(site), re.IGNORECASE):
                return f"{site} is on the deny list"
        # Only the front page is asked for: a request for any other might do something.
        try:
            front = str(httpx2.URL(site).join("/"))
        except httpx2.InvalidURL:
            return f"with its --server, its address is {site}, which is not valid"
        if front not in self._outages:
            self._outages[front] = _outage(front, self._settings.site_certificate)
        return self._outages[front] and f"{front} cannot be reached ({self._outages[front]})"


def _variables_for(command: str) -> dict[str, str]:
    """The command inherits passwords, which are likely the site's, and any other secret that it names."""
    words = set(re.findall(r"\w+", command))
    wanted = {
        name: value for name, value in os.environ.items() if name in words or SITE_VARIABLE.search(name)
    }
    return inherited() | wanted


def _save(output: IO[bytes]) -> str:
    """Copy the output to a file outside the run, which only this user can read."""
    with tempfile.NamedTemporaryFile(prefix="alpha-reset-", suffix=".log", delete=False) as copy:
        output.seek(0)
        shutil.copyfileobj(output, copy)
    return copy.name


def _outage(address: str, certificate: Path | None) -> str | None:
    try:
        status = httpx2.head(
            address, timeout=REACH_SECONDS, verify=verification(address, certificate)
        ).status_code
    except httpx2.TransportError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return "its certificate is not trusted. Give it, or its authority's, as --site-certificate"
        return describe(error)
    return f"status {status}" if status in NO_SITE_BEHIND_THE_PROXY else None
