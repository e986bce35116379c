"""Replay an actions file on tasks, or a run's chosen paths, and perhaps save that as a run."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

from alpha.envs.backend import Backend
from alpha.errors import InputError, trying_to
from alpha.rescore.environment import saved_environment
from alpha.rescore.replay import Replay
from alpha.rescore.scripts import read_script
from alpha.runs.config import Config, require_effect
from alpha.runs.plan import first_events
from alpha.runs.resume import require_secrets
from alpha.runs.tasks import require_runnable, select_tasks
from alpha.search.node import Node
from alpha.store.folder import open_run, saved_journals
from alpha.store.history import Event, History, Started
from alpha.store.journal import Journal, write_whole
from alpha.store.runs import journals, read_run
from alpha.store.summary import Summary, TaskResult

ONE_AT_A_TIME = {"restore": "replay", "envs": 1, "parallel": None, "total_envs": None}
NOT_TWICE = "no reset undoes its steps, so they are not taken twice"


class Replays:
    """Replays whose tasks and machine have been checked. Making one raises `InputError` otherwise."""

    def __init__(self, each: Sequence[Replay], config: Config) -> None:
        self.each, self._config = each, config
        self.platform = require_runnable([one.spec for one in each if not one.obstacle], each[0].backend)
        self._out: Path | None = None

    async def perform(self, watch: Callable[[TaskResult], None], out: Path | None = None) -> None:
        """With `out`, each step's screen is saved there, in the place of any replay of the same tasks."""
        try:
            if out:
                self._require_free(out)
            await self.each[0].backend.start()
            with self._saving_in(out) if out else nullcontext():
                for replay in self.each:
                    watch(await replay.perform())
        finally:
            await self.each[0].backend.close()

    @property
    def summary(self) -> Summary:
        environment = {"name": self._config.part("env").name, **self.platform.details}
        return Summary(out=self._out, environment=environment, tasks=tuple(one.result for one in self.each))

    def _require_free(self, out: Path) -> None:
        saved = [journal.started() for journal in saved_journals(out)]
        same_tasks = [start.spec.task.id for start in saved] == [one.spec.task.id for one in self.each]
        if saved and not (same_tasks and saved[0].is_replay):
            raise InputError(f"{out} holds a run that is not a replay of these tasks. Choose another --out.")

    @contextmanager
    def _saving_in(self, out: Path) -> Iterator[None]:
        saving = partial(trying_to, f"save the replay in {out}")

        def append(journal: Journal, event: Event) -> None:
            with saving():
                journal.append(event)

        starts = first_events([one.spec for one in self.each], self._config, self.platform, {}, out)
        for folder in ("journals", "audit", "labels"):
            shutil.rmtree(out / folder, ignore_errors=True)
        with open_run(out, [*map(_without_a_search, starts)]) as saved:
            self._out = out
            for replay, journal in zip(self.each, saved, strict=True):
                replay.emit = partial(append, journal)
            try:
                yield
            finally:
                with saving():
                    write_whole(out / "summary.json", f"{self.summary.model_dump_json(indent=2)}\n".encode())


def _without_a_search(start: Started) -> Started:
    """No search can resume it, since it names none that exists."""
    declared = start.declared.model_copy(update={"branches": False, "scores_steps": False, "roles": {}})
    config = start.config.model_copy(update={"search": "replay"})
    return start.model_copy(update={"declared": declared, "config": config})


def replays_of_actions(sources: Sequence[str | Path], actions_file: Path | None, config: Config) -> Replays:
    """The same pyautogui lines for every task, one step each."""
    config, backend, specs = select_tasks(sources, config.model_copy(update=ONE_AT_A_TIME))
    screens = {spec.screen or config.screen for spec in specs}
    steps = {screen: read_script(actions_file, screen, config) if actions_file else [] for screen in screens}
    require_effect([config])
    return Replays([Replay(backend, spec, steps[spec.screen or config.screen]) for spec in specs], config)


def replays_of_run(folder: Path, overrides: dict[str, object]) -> Replays:
    """Each task's chosen path, under the run's own settings. Any secret has to be in `overrides`."""
    config = saved_environment(journals(folder)[0].started(), overrides, ONE_AT_A_TIME)
    backend = config.build("env")
    return Replays([replay_to(h.chosen, h, folder, backend, config) for h in read_run(folder)], config)


def replay_to(node: Node | None, history: History, run: Path, backend: Backend, config: Config) -> Replay:
    """The path to a node of a saved run."""
    require_secrets(history.started, config)
    spec = history.started.located(run)
    if history.damage:
        return Replay(backend, spec, (), obstacle=history.damage)
    if not spec.branching:
        return Replay(backend, spec, (), obstacle=NOT_TWICE)
    if not node:
        return Replay(backend, spec, (), obstacle="the run chose no path for this task")
    return Replay(backend, spec, [step.proposal for step in node.path.steps], node.path)
