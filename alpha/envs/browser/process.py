"""The host's side of the driver, the process that controls one Chromium."""

import json
import re
import shutil
import sys
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from alpha.actions.keys import chord
from alpha.envs.browser.addresses import ALIAS, Server, expression
from alpha.envs.browser.definitions import Definition
from alpha.envs.browser.settings import BrowserSettings
from alpha.envs.rpc import ChildExited, RemoteError, RpcClient, RpcError
from alpha.envs.scratch import Scratch
from alpha.envs.threads import despite_cancellation
from alpha.envs.variables import inherited
from alpha.errors import InputError, pip_install
from alpha.search.protocols import Fault

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
SERVICE = Path(__file__).parent, "driver.browser:Browser"
NO_RULES: dict[str, list[Any]] = {"addresses": [], "click": [], "type": [], "keys": []}
# Each program that the driver runs, with its Debian package.
TOOLS = {"Xvfb": "xvfb", "xdotool": "xdotool", "setpriv": "util-linux"}
ANSWER_SECONDS = 300


class DriverError(Fault):
    """The browser died or hung, or a page did not load."""


class RequestError(DriverError):
    """The request failed, but the driver is still running."""


class Launcher:
    """Holds what is needed to start a driver. Raises `InputError` if there is no browser."""

    def __init__(self, settings: BrowserSettings) -> None:
        self._settings, given = settings, settings.chromium
        names = [given.absolute(), given] if given else PROGRAMS
        if not (chromium := next(filter(None, map(shutil.which, map(str, names))), None)):
            missing = f"There is no browser at {given}." if given else "No Chromium is on PATH."
            raise InputError(
                f"{missing} Install Debian's chromium, or name Chromium or Chrome with --chromium."
            )
        if missing_tools := [name for name in TOOLS if not shutil.which(name)]:
            packages = " ".join(TOOLS[name] for name in missing_tools)
            raise InputError(
                f"The browser needs Linux with {', '.join(missing_tools)}. Run: apt-get install {packages}"
            )
        self.chromium = chromium
        self.python = str(settings.browser_python.absolute()) if settings.browser_python else sys.executable

    def deny_rules(self, server: Server) -> dict[str, list[Any]]:
        """The deny lists, as the arguments of the driver's `Guards`."""
        # A rule may name the server as tasks do, or by the alias that the search sees.
        addresses = [server.real(Server(ALIAS).fill(rule)) for rule in self._settings.deny_address]
        addresses += map(server.fill, self._settings.deny_address)
        rules = NO_RULES | {"addresses": [*map(expression, addresses)]}
        for kind, _, what in (rule.partition(":") for rule in self._settings.deny_action):
            rules[kind] = [*rules[kind], chord([what]) if kind == "keys" else expression(what)]
        return rules

    def ask(self, method: str, subject: str = "The browser", /, **arguments: object) -> Any:
        """Make one request to a temporary driver, before a run. Raises `InputError` if that fails."""
        return _ask(self.python, self.chromium, method, json.dumps(arguments), subject)


class Driver:
    """One driver process, and so one Chromium. The first call starts it."""

    def __init__(self, launcher: Launcher, server: Server, definition: Definition) -> None:
        self._folder = Scratch()
        options = _options(launcher.chromium, definition) | {"rules": launcher.deny_rules(server)}
        self._rpc = _client(launcher.python, options, self._folder)

    async def call(self, method: str, extra_seconds: float = 0, **arguments: object) -> Any:
        """Call a method of the driver's `Browser`. `extra_seconds` is added to the time limit."""
        seconds = ANSWER_SECONDS + extra_seconds
        try:
            return await self._rpc.call(method, arguments, seconds)
        except TimeoutError:
            raise DriverError(f"the browser did not answer in {seconds:g} seconds") from None
        except ChildExited as error:
            raise DriverError(f"the browser's driver {error}") from None
        except RemoteError as error:
            failure = DriverError if error.kind == "TargetClosedError" else RequestError
            raise failure(f"{method} failed: {_first_line(error.message)}") from None

    async def close(self) -> None:
        await self._rpc.stop()
        await despite_cancellation(self._folder.close)


def _options(chromium: str, definition: Definition) -> dict[str, Any]:
    page = {"screen": definition.page_size, "scale": definition.scale}
    return {"chromium": chromium, "rules": NO_RULES, **page}


def _client(python: str, options: dict[str, Any], folder: Scratch) -> RpcClient:
    variables = inherited() | {"TMPDIR": str(folder.path)}
    return RpcClient(python, SERVICE, options, folder.path / "log", cwd=folder.path, env=variables)


@cache
def _ask(python: str, chromium: str, method: str, arguments: str, subject: str) -> Any:
    """Cached, because a comparison plans each of its runs and would read the same pages each time."""
    try:
        with closing(Scratch()) as folder:
            client = _client(python, _options(chromium, Definition()), folder)
            return client.call_once(method, json.loads(arguments))
    except OSError as error:
        raise InputError(f"Cannot run {python}: {error.strerror}.") from None
    except RpcError as error:
        problem = _first_line(error.cause)
    if problem.startswith(("ModuleNotFoundError", "PackageNotFoundError")):
        raise InputError(f"{python} lacks a package ({problem.partition(': ')[2]}). {_remedy(problem)}")
    raise InputError(f"{subject} does not work: {problem}")


def _remedy(problem: str) -> str:
    if arena := re.search("(visual)?webarena", problem):
        return f"Give a Python that has browsergym-{arena[0]} as --browser-python."
    # The extra leaves these out where the Playwright that they pin does not install.
    rest = pip_install("--no-deps", "browsergym-core==0.14.3", "browsergym-miniwob==0.14.3")
    return f"Run: {pip_install('agent-alpha[browser]')}" + f" && {rest}" * (sys.version_info >= (3, 13))


def _first_line(message: str) -> str:
    """Playwright follows each message with a long call log."""
    return message.partition("\n")[0]
