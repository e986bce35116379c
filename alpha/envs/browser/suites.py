"""BrowserGym's suites, by name."""

import io
import os
import re
from collections.abc import Collection
from typing import Any

import httpx2

from alpha.envs.backend import TaskSpec
from alpha.envs.browser.addresses import PLACEHOLDER, Server, web_address
from alpha.envs.browser.certificates import verification
from alpha.envs.browser.definitions import Definition, read_image
from alpha.envs.browser.process import Launcher
from alpha.envs.browser.settings import BrowserSettings
from alpha.errors import InputError, unknown
from alpha.search.records import Screenshot, Task
from alpha.search.settings import SearchSettings

VARIABLES = {
    "webarena": [
        f"WA_{site}"
        for site in ("SHOPPING", "SHOPPING_ADMIN", "REDDIT", "GITLAB", "WIKIPEDIA", "MAP", "HOMEPAGE")
    ],
    "visualwebarena": [
        f"VWA_{site}" for site in ("SHOPPING", "REDDIT", "WIKIPEDIA", "CLASSIFIEDS", "HOMEPAGE")
    ],
}
# What BrowserGym's users give for a site that they do not run.
ABSENT = "todo"
RESET_TOKEN = "VWA_CLASSIFIEDS_RESET_TOKEN"


def miniwob(argument: str, config: SearchSettings) -> list[TaskSpec]:
    """One task of each type, or of those that are named. The run's seed decides which."""
    launcher = Launcher(settings := BrowserSettings.of(config))
    types = launcher.ask("catalogue", suite="miniwob")
    names = _words(argument) or list(types)
    for name in (name for name in names if name not in types):
        raise unknown("MiniWoB++ task", name, types)
    definitions = [Definition(suite="miniwob", name=name, seed=config.seed) for name in names]
    goals = launcher.ask("goals", definitions=[definition.model_dump() for definition in definitions])
    return [
        definition.spec(Task(id=definition.name, domain="miniwob", instruction=goal), settings, "miniwob")
        for definition, goal in zip(definitions, goals, strict=True)
    ]


def webarena(argument: str, config: SearchSettings) -> list[TaskSpec]:
    """All of its tasks, or those with these numbers, as in `webarena:0-9,21`."""
    return _arena("webarena", argument, BrowserSettings.of(config))


def visualwebarena(argument: str, config: SearchSettings) -> list[TaskSpec]:
    """All of its tasks, or those with these numbers. A task's images are fetched from its homepage."""
    return _arena("visualwebarena", argument, BrowserSettings.of(config))


def keys_for(definition: Definition) -> dict[str, str]:
    """The secret variables that a task's own set-up and evaluator read."""
    needed = ("OPENAI_",) * definition.needs_key + (RESET_TOKEN,) * (definition.suite == "visualwebarena")
    return {name: value for name, value in os.environ.items() if name.startswith(needed)}


def is_graded(definition: Definition, launcher: Launcher) -> bool:
    """Whether a model grades the task's answer or pages."""
    return bool(launcher.ask("catalogue", suite=definition.suite)[definition.name]["graded"])


def check_grader(model: str, launcher: Launcher) -> None:
    """Raise `InputError` unless the model answers a request like an arena's."""
    if not os.environ.get("OPENAI_API_KEY"):
        raise InputError(f"The grader {model} needs OPENAI_API_KEY.")
    keys, name = keys_for(Definition(needs_key=True)), model.partition("/")[2]
    launcher.ask("try_grader", f"The grader {model}", model=name, keys=keys)


def _arena(suite: str, argument: str, settings: BrowserSettings) -> list[TaskSpec]:
    catalogue = Launcher(settings).ask("catalogue", suite=suite)
    names = _numbers(suite, argument, catalogue)
    addresses = _addresses(suite)
    by_site = {name.partition("_")[2].lower(): address for name, address in addresses.items()}

    def spec(name: str, about: dict[str, Any]) -> TaskSpec:
        definition = Definition(
            suite=suite,
            name=name,
            addresses=addresses,
            sites=tuple(by_site[site] for site in about["sites"]),
            server_state=True,
            needs_key=about["needs_key"],
        )
        listed = [about["image"]] if isinstance(about["image"], str) else about["image"] or []
        images = (_fetch(image.replace("__HOMEPAGE__", by_site["homepage"]), settings) for image in listed)
        domain = about["sites"][0] if len(about["sites"]) == 1 else "multisite"
        task = Task(id=f"{suite}-{name}", domain=domain, instruction=about["intent"], images=tuple(images))
        return definition.spec(task, settings, suite)

    return [spec(name, catalogue[name]) for name in names]


def _words(argument: str) -> list[str]:
    return [*filter(None, map(str.strip, argument.split(",")))]


def _numbers(suite: str, argument: str, known: Collection[str]) -> list[str]:
    numbers: list[str] = []
    for word in _words(argument):
        found = re.fullmatch(r"([0-9]{1,4})(?:-([0-9]{1,4}))?", word)
        span = [*map(str, range(int(found[1]), int(found[2] or found[1]) + 1))] if found else []
        if not (span and span[-1] in known):
            raise InputError(f"{suite} has no task {word!r}. They are numbered from 0 to {len(known) - 1}.")
        numbers += span
    return numbers or list(known)


def _addresses(suite: str) -> dict[str, str]:
    needed = VARIABLES[suite] + [RESET_TOKEN] * (suite == "visualwebarena")
    if unset := [name for name in needed if not os.environ.get(name)]:
        raise InputError(
            f"{suite} needs its sites. Set {', '.join(unset)}, or to {ABSENT} for one that you lack."
        )
    for name in (name for name in VARIABLES[suite] if os.environ[name] != ABSENT):
        try:
            web_address(os.environ[name])
        except ValueError as error:
            raise InputError(f"{name}: {error}.") from None
    return {name: os.environ[name] for name in VARIABLES[suite]}


def _fetch(address: str, settings: BrowserSettings) -> Screenshot:
    address = Server(next(iter(settings.server), PLACEHOLDER)).fill(address)
    try:
        verify = verification(address, settings.site_certificate)
        response = httpx2.get(address, follow_redirects=True, verify=verify).raise_for_status()
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise InputError(f"Cannot fetch a task's image, {address}: {str(error).splitlines()[0]}") from None
    return read_image(io.BytesIO(response.content), address)
