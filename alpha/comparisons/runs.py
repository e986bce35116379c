"""Check, forecast and perform the runs of a comparison."""

import hashlib
import multiprocessing
import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from alpha.comparisons.budgets import few_expansions, require_same_budget
from alpha.comparisons.variants import Variant
from alpha.envs.threads import run_anywhere
from alpha.errors import Halt, trying_to
from alpha.runs.config import Config, require_effect
from alpha.runs.forecast import Forecast
from alpha.runs.plan import Plan, Shared, planned
from alpha.runs.resume import first_start
from alpha.runs.runner import Watcher, run_saved, run_unsaved
from alpha.runs.tasks import Source
from alpha.search.budget import Spent
from alpha.store.outputs import BOOKKEEPING
from alpha.store.runs import is_run
from alpha.store.summary import Summary

Watching = Callable[[str], AbstractContextManager[Watcher]]
"""Given a run's title, returns a context that yields that run's watcher."""


class Runs:
    """The runs of a comparison. Every variant is checked when this is made, before the first one starts."""

    def __init__(self, tasks: Sequence[Source], made: Sequence[Variant], out: Path, *, cache: bool) -> None:
        self._tasks, self._variants, self._out = tasks, made, out
        self._progress = out / BOOKKEEPING / "progress"
        # A shared reply arrives at once, which would favour later variants under a budget of seconds.
        sharing = cache and not any(variant.configs[0].max_seconds for variant in made)
        begun = [start for variant in made for config in variant.configs for start in first_start(config)]
        self._shared = Shared({} if sharing else None, begun)
        # One cap covers the whole comparison.
        self._spent = Spent()
        self.forecasts: list[Forecast] = []
        """One for each run."""
        plans = {variant.name: run_anywhere(self._check(variant)) for variant in made}
        self.task_ids = [start.spec.task.id for start in plans[made[0].name].starts]
        configs = [plan.config for plan in plans.values()]
        require_effect(configs)
        # A simulated run is repeated by its seed at no cost, so it needs no journal.
        self.simulated = all(config.part("env").cls.simulated and not config.ray for config in configs)
        strategies = {(type(plan.strategy), repr(plan.strategy.settings)) for plan in plans.values()}
        self.notes = [note for item in plans.items() for note in few_expansions(*item) if len(strategies) > 1]

    def perform(self, watching: Watching) -> list[list[Summary]]:
        """Each variant's summaries, one for each seed."""
        runs = [(variant, config) for variant in self._variants for config in variant.configs]
        if self.simulated:
            jobs = [(self._tasks, config, self._progress, self._shared.warnings) for _, config in runs]
            with trying_to(f"save the comparison in {self._out}"):
                self._progress.mkdir(parents=True, exist_ok=True)
                with multiprocessing.Pool(min(len(runs), os.cpu_count() or 1), _follow_parent) as pool:
                    summaries: Iterator[Summary] = iter(pool.starmap(_simulate, jobs, chunksize=1))
        else:
            # The runs that exist come first, so that the others find the replies that those have paid for.
            order = sorted(range(len(runs)), key=lambda index: not _exists(runs[index][1]))
            done = {index: run_anywhere(self._run(*runs[index], watching)) for index in order}
            summaries = (done[index] for index in range(len(runs)))
        return [[next(summaries) for _ in variant.configs] for variant in self._variants]

    def forget_progress(self) -> None:
        """Once it is saved, a simulated comparison is run anew, since a plug-in's code may have changed."""
        shutil.rmtree(self._progress, ignore_errors=True)

    async def _check(self, variant: Variant) -> Plan:
        """Check its first seed, and any other that has been started."""
        first, *others = variant.configs
        started = [config for config in others if _exists(config)]
        for config in (*started, first):
            async with planned(self._tasks, config, self._shared) as plan:
                require_same_budget(plan)
                self.forecasts.append(Forecast.of(plan))
        self.forecasts += [Forecast.of(plan, resuming=False)] * (len(others) - len(started))
        return plan

    async def _run(self, variant: Variant, config: Config, watching: Watching) -> Summary:
        async with planned(self._tasks, config, self._shared) as plan:
            plan.limiter.spent = self._spent
            with watching(f"{variant.name}, seed {config.seed}") as watch:
                summary = await run_saved(plan, watch)
        if summary.stopped:
            raise Halt(summary.stopped)
        return summary


def _exists(config: Config) -> bool:
    return bool(config.out and is_run(config.out))


def _simulate(tasks: Sequence[Source], config: Config, progress: Path, warned: set[str]) -> Summary:
    async def run() -> Summary:
        async with planned(tasks, config, Shared(None, warnings=warned)) as plan:
            identity = (
                plan.starts[0].model_dump_json(),
                [start.spec.model_dump_json() for start in plan.starts],
            )
            return await run_unsaved(
                plan, progress / hashlib.sha256(repr((identity, plan.out.parent.name)).encode()).hexdigest()
            )

    return run_anywhere(run())


def _follow_parent() -> None:
    """In a worker process. The parent handles Ctrl-C and terminates its workers, unless it is killed."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def end_with(parent: Any) -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=end_with, args=[multiprocessing.parent_process()], daemon=True).start()
