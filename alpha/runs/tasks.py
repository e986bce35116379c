"""From what a user names to the tasks of a run."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from alpha.envs.backend import Backend, Platform, TaskSpec
from alpha.errors import InputError, unknown
from alpha.runs.config import Config, validated
from alpha.runs.registry import load, registered, resolve
from alpha.runs.settings import PartSettings

Source = str | Path | Mapping[str, Any]
"""A file, a folder, an index, a suite, or a task itself."""

MAX_NAMED = 20
SUITES = "alpha.suites"
# Where OSWorld's runner looks when it is given no index.
EXAMPLES = "evaluation_examples"
NO_CHECKOUT = (
    "OSWorld's tasks are in its checkout: clone https://github.com/xlang-ai/OSWorld, and run this there."
)


def gather_tasks(sources: Sequence[Source], backend: Backend, config: Config) -> list[TaskSpec]:
    """The tasks of each file, folder, index or suite, in order and each once."""
    found: dict[str, TaskSpec] = {}
    for source in sources:
        if not (specs := _load(source, backend, config)):
            raise InputError(f"There are no tasks in {source}.")
        for spec in specs:
            first = found.setdefault(id := spec.task.id, spec)
            if first.content != spec.content:
                raise InputError(f"{first.source} and {spec.source} both have the id {id!r}.")
            if first.task.domain != spec.task.domain:
                raise InputError(
                    f"The task {id!r} is in two domains, as {first.source} and as {spec.source}."
                )
    if not found:
        raise InputError("No tasks were given.")
    return list(found.values())


def _load(source: Source, backend: Backend, config: Config) -> list[TaskSpec]:
    if isinstance(source, Mapping):
        return _load_dict(source, backend)
    suite, _, argument = str(source).partition(":")
    suites = registered(SUITES).names
    # A suite's name wins, so that `--out starter` cannot change what it means. `./starter` is a path.
    if isinstance(source, str) and suite in suites:
        specs: list[TaskSpec] = resolve("suite", SUITES, suite)(argument, config)
        return specs
    if not (source and os.path.exists(source := os.path.expanduser(source))):  # noqa: PTH110, PTH111 - Path.exists raises on an overlong name.
        problem = f"{str(source)!r} is not a file, a folder or a suite ({', '.join(sorted(suites))})."
        raise InputError(f"{problem} {NO_CHECKOUT}" if EXAMPLES in Path(source).parts else problem)
    return backend.load(Path(source))


def _load_dict(task: Mapping[str, Any], backend: Backend) -> list[TaskSpec]:
    """It is read as a file with that content would be, in the domain `tasks` and the current folder."""
    name = f"the dict with the id {task.get('id')!r}"
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "tasks", "task.json")).parent.mkdir()
        try:
            file.write_text(json.dumps({**task}, default=os.fspath))
            specs = backend.load(file)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} is not JSON: {error}") from None
        except InputError as error:
            raise InputError(str(error).replace(str(file), name)) from None
    return [spec.model_copy(update={"source": name, "folder": None}) for spec in specs]


def select_tasks(sources: Sequence[Source], config: Config) -> tuple[Config, Backend, list[TaskSpec]]:
    """The tasks that `domain` and `id` ask for, with the environment that they or the settings name."""
    # It may have been changed by `model_copy`, which checks nothing and applies no part's defaults.
    config = validated(config.given)
    backend = config.build("env")
    index = config.test_all_meta_path or (None if sources else backend.default_tasks())
    specs = gather_tasks([*sources, *filter(None, [index])], backend, config)
    if domains := config.domains:
        known = {spec.task.domain for spec in specs}
        for domain in domains - known:
            raise unknown("domain", domain, known)
        specs = [spec for spec in specs if spec.task.domain in domains]
    if ids := {whole_id(start, [spec.task.id for spec in specs]) for start in config.ids}:
        specs = [spec for spec in specs if spec.task.id in ids]
    needed = {spec.env for spec in specs}
    if len(needed) == 1 and specs[0].env and "env" not in config.given and config.env == PartSettings().env:
        config = validated({**config.given, "env": specs[0].env})
    for name in filter(None, needed):
        if not issubclass(config.part("env").cls, load("env", name).cls):
            task = next(spec.task.id for spec in specs if spec.env == name)
            raise InputError(
                f"The task {task} needs --env {name}, and cannot run beside other kinds of task."
            )
    if config.allow_code and not (env := config.part("env")).cls.runs_code:
        raise InputError(f"The {env} has no guest in which to run code. Leave out --allow-code.")
    if config.part("policy").cls.needs_guest and not config.part("env").cls.runs_code:
        raise InputError(
            f"The {config.part('policy')} needs a desktop, which the {config.part('env')} is not."
        )
    if config.total_envs and config.total_envs < config.envs:
        config = config.model_copy(update={"envs": config.total_envs})
    return config, config.build("env"), specs


def whole_id(start: str, ids: list[str]) -> str:
    match [start] if start in ids else [id for id in ids if start and id.startswith(start)]:
        case []:
            raise InputError(f"None of the {len(ids)} tasks has an id that begins with {start!r}.")
        case [id]:
            return id
        case several:
            raise InputError(f"{len(several)} ids begin with {start!r}, such as {' and '.join(several[:2])}.")


def obstacles(spec: TaskSpec, backend: Backend, *, searching: bool) -> list[str]:
    """Why a task cannot run here. `searching` is whether the strategy branches."""
    refusal = backend.refuses_search if searching and not spec.branching else None
    return [*backend.obstacles(spec), *filter(None, [refusal])]


def unrunnable(specs: Sequence[TaskSpec], backend: Backend, *, searching: bool = False) -> dict[str, str]:
    """Why each task that cannot run here cannot, by its id."""
    found = {spec.task.id: obstacles(spec, backend, searching=searching) for spec in specs}
    return {id: "; ".join(reasons) for id, reasons in found.items() if reasons}


def refuse(reasons: Mapping[str, str], total: int, remedy: str = "") -> None:
    """Raise `InputError` if there is any reason to."""
    if lines := [f"  {id}: {reason}" for id, reason in reasons.items()]:
        more = ["  ... `alpha tasks` lists them all."] if len(lines) > MAX_NAMED else []
        heading = f"{len(lines)} of {total} tasks cannot run here:"
        raise InputError("\n".join([heading, *lines[:MAX_NAMED], *more, remedy]).strip())


def require_runnable(specs: Sequence[TaskSpec], backend: Backend) -> Platform:
    """Raise `InputError` unless the machine and every task are fit to run."""
    reasons, platform = unrunnable(specs, backend), backend.check()
    refuse(reasons, len(specs))
    return platform
