"""The benchmark of a suite that has solutions. Each task's part is built on first use, and then cached."""

import asyncio
import hashlib
import logging
import os
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from platformdirs import user_cache_path

from alpha.actions import Action, Done
from alpha.benchmark.cases import Question
from alpha.benchmark.planting import Planting
from alpha.benchmark.reading import questions_of_benchmark
from alpha.benchmark.writing import write_benchmark
from alpha.envs.backend import Backend, Platform, TaskSpec
from alpha.envs.settings import EnvironmentSettings
from alpha.errors import InputError
from alpha.redaction import describe
from alpha.rescore.environment import scoring_pool
from alpha.rescore.scripts import Solutions
from alpha.runs.config import Config
from alpha.runs.tasks import require_runnable, select_tasks
from alpha.search.records import Proposal
from alpha.search.together import until_one_fails
from alpha.store.history import VERSION

# A desktop mostly waits for its screen to settle.
DESKTOPS_PER_CORE = 2

Progress = Callable[[int], AbstractContextManager[Callable[[str], None]]]
"""Is given a number of pieces of work, and yields a function to call with the name of each."""
_LOG = logging.getLogger(__name__)


async def questions_of_suite(sources: Sequence[str], config: Config, progress: Progress) -> list[Question]:
    config, backend, specs = select_tasks(sources, config)
    solutions = {spec.task.id: Solutions.of(spec, config) for spec in specs if spec.branching}
    solved = [spec for spec in specs if spec.branching and solutions[spec.task.id].right]
    if not solved:
        raise InputError(
            f"No task of {' '.join(sources)} has a solution beside it, such as NAME.solution.txt."
        )
    if len(solved) < len(specs):
        _LOG.warning(
            "Tasks left out, since they have no solution or cannot branch: %d.", len(specs) - len(solved)
        )
    folders = {spec.task.id: _cached(spec, solutions[spec.task.id], config) for spec in solved}
    if missing := [spec for spec in solved if not folders[spec.task.id].exists()]:
        at_once = asyncio.Semaphore(min(config.envs, DESKTOPS_PER_CORE * (os.cpu_count() or 1)))

        async def build(spec: TaskSpec) -> None:
            async with at_once:
                await _build(spec, solutions[spec.task.id], backend, platform, config, folders[spec.task.id])
            advance(spec.task.id)

        try:
            platform = require_runnable(missing, backend)
            _LOG.warning("Building the benchmark on real desktops, once. Tasks: %d.", len(missing))
            await backend.start()
            with progress(len(missing)) as advance:
                await until_one_fails(map(build, missing))
        finally:
            await backend.close()
    return [
        question
        for folder in folders.values()
        for question in questions_of_benchmark(folder, " ".join(sources))
    ]


async def _build(
    spec: TaskSpec, solutions: Solutions, backend: Backend, platform: Platform, config: Config, folder: Path
) -> None:
    task = spec.task.model_copy(update={"context": spec.task.context or platform.context})
    right, wrong = _ended(next(iter(solutions.right.values()))), [*map(_ended, solutions.wrong.values())]
    try:
        async with scoring_pool(
            backend, platform, config.model_copy(update={"envs": 1}), spec, elements=True
        ) as pool:
            questions = await Planting(task, pool, right, wrong).questions()
    except Exception as error:  # noqa: BLE001 - The other tasks still make a benchmark.
        _LOG.warning("%s is left out: %s. Try `alpha tasks --check` on it.", task.id, describe(error))
        return
    _keep(questions, folder)


def _keep(questions: Sequence[Question], folder: Path) -> None:
    # Another process may have built it meanwhile.
    if not folder.exists():
        write_benchmark(questions, folder)


def _ended(proposals: Sequence[Proposal]) -> list[Action]:
    actions = [action for proposal in proposals for action in proposal.actions]
    return actions if proposals and proposals[-1].ending else [*actions, Done()]


def _cached(spec: TaskSpec, solutions: Solutions, config: Config) -> Path:
    """The folder's name changes with the task, its solutions and checks, the environment and our method."""
    code = [Path(__file__).with_name(name) for name in ("mistakes.py", "planting.py")]
    # A check may read any file beside it. Other tasks and their solutions are all that is sure not to matter.
    beside = filter(Path.is_file, spec.folder.iterdir() if spec.folder else ())
    code += [file for file in beside if not re.search(r"\.json$|[._ -](solution|wrong)", file.name)]
    fields = config.part("env").cls.Settings.model_fields.keys() - EnvironmentSettings.model_fields.keys()
    identity = (
        spec.model_dump_json(),
        [[*map(_ended, scripts.values())] for scripts in solutions],
        [hashlib.sha256(file.read_bytes()).digest() for file in sorted(code)],
        (VERSION, config.part("env").name, config.screen, config.model_dump_json(include=fields)),
    )
    return (
        user_cache_path("agent-alpha")
        / "benchmarks"
        / hashlib.sha256(repr(identity).encode()).hexdigest()[:32]
    )
