"""Take a run's unfinished tasks, several at a time, and save all that happens."""

import asyncio
import errno
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from alpha.envs.backend import Backend
from alpha.envs.threads import in_event_loop
from alpha.errors import Halt, InputError
from alpha.redaction import describe
from alpha.runs.config import Config
from alpha.runs.outcome import conclude
from alpha.runs.plan import Plan, Sources, planned
from alpha.runs.resume import budget_changes, matching, require_secrets
from alpha.runs.session import TaskSession
from alpha.search.calls import Called, Cancelled
from alpha.search.events import Setback
from alpha.search.protocols import Fault
from alpha.store.folder import add_tasks, open_run, saved_journals
from alpha.store.history import Ended, Event, History, Started, Status
from alpha.store.journal import Journal, write_whole
from alpha.store.summary import Summary, TaskResult
from alpha.store.writer import JournalWriter

# When this many attempts end in a fault at the same iteration, the task is an error.
MAX_FAULTS = 3

Watcher = Callable[[History, Event], None]


def run(tasks: Sources, config: Config | None = None, *, watch: Watcher | None = None) -> Summary:
    """Search and score tasks, as `alpha run` does. If `config.out` already holds this run, it is resumed.

    Tasks that it does not hold yet are added to it.

    Args:
        tasks: A task file, a folder, an OSWorld index or a suite such as `"starter"`; a task as a dict;
            or a list of those.
        config: The settings. By default, `Config()`.
        watch: Is called with a task's `History` and each journal event, which that history includes.

    Raises:
        InputError: For bad input, before any work starts.
        RuntimeError: Inside an event loop, such as a notebook's, which needs `run_async`.
    """
    if in_event_loop():
        raise RuntimeError(
            "An event loop is running here, as in a notebook. Use `await alpha.run_async(...)`."
        )
    return asyncio.run(run_async(tasks, config, watch=watch))


async def run_async(tasks: Sources, config: Config | None = None, *, watch: Watcher | None = None) -> Summary:
    """`run` with the same arguments, for code that is already in an event loop, such as a notebook."""
    async with planned(tasks, config or Config()) as plan:
        return await run_saved(plan, watch or (lambda history, event: None))


async def run_saved(plan: Plan, watch: Watcher) -> Summary:
    if not saved_journals(plan.out):
        # If environments cannot start, a new run should leave no folder behind.
        async with plan.machines.lease(plan.platform) as backend:
            await backend.start()
    with open_run(plan.out, plan.starts) as journals:
        saved = matching(plan.out, journals, plan.starts, plan.config)
        saved |= add_tasks(plan.out, [start for start in plan.starts if start.spec.task.id not in saved])
        runner = _Runner(plan, saved, watch)
        try:
            await runner.run()
        finally:
            summary = runner.save_summary()
    return summary


async def run_unsaved(plan: Plan, progress: Path | None = None) -> Summary:
    """Run simulated tasks with no journal, since their seeds can repeat them at no cost.

    Each task's figures are added to the file `progress`, from which a second call resumes.
    """
    results = _saved_progress(progress) if progress else []
    with (progress or Path(os.devnull)).open("ab", buffering=0) as file:
        async with plan.machines.lease(plan.platform) as backend:
            await backend.start()
            for history in map(History, plan.starts[len(results) :]):
                session = TaskSession(plan, history.started, history, history.apply)
                await conclude(session.solve(backend), history.apply)
                results.append(result := TaskResult.of(history))
                file.write(f"{result.model_dump_json()}\n".encode())
    return Summary.of(plan.starts, results, None)


def _saved_progress(file: Path) -> list[TaskResult]:
    """A line that was cut short is dropped, from the file too."""
    results = []
    with suppress(FileNotFoundError, ValueError):
        for line in file.read_bytes().splitlines():
            results.append(TaskResult.model_validate_json(line))
    write_whole(file, "".join(f"{result.model_dump_json()}\n" for result in results).encode())
    return results


class _Runner:
    """Only the figures of a task that is not being searched are held in memory."""

    def __init__(self, plan: Plan, journals: dict[str, Journal], watch: Watcher) -> None:
        self._plan = plan
        self._journals = journals
        self._watch = watch
        self._given = {start.spec.task.id: start for start in plan.starts}
        self._starts: dict[str, Started] = {}
        self._results: dict[str, TaskResult] = {}
        self._faults: Counter[tuple[str, int]] = Counter()
        self._waiting: asyncio.PriorityQueue[tuple[int, str]] = asyncio.PriorityQueue()
        for number, (id, journal) in enumerate(journals.items()):
            history = journal.read(screens=False)
            require_secrets(history.started, plan.config)
            for called in history.paid:
                plan.limiter.count(called)
                if plan.cache:
                    plan.cache.remember(called, plan.config)
            for cancelled in history.cancelled:
                plan.limiter.count(cancelled)
            self._note(id, history)
            status = history.ended.status
            if status == "interrupted" or (status == "error" and plan.config.retry_errors):
                # The tasks that cannot run come first, so that they are named up front.
                self._waiting.put_nowait((-1 if id in plan.skipped else number, id))
                watch(history, history.started)
        if self._waiting.empty():
            self._require_its_own_budget()

    async def run(self) -> None:
        with suppress(Halt):
            self._update_exports()
        try:
            async with asyncio.TaskGroup() as group:
                workers = [group.create_task(self._work()) for _ in range(self._plan.concurrent_tasks)]
                await self._waiting.join()
                # Some may still be waiting for a machine.
                for worker in workers:
                    worker.cancel()
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    def save_summary(self) -> Summary:
        out, limiter = self._plan.out, self._plan.limiter
        summary = Summary.of([*self._starts.values()], self._results.values(), out)
        with suppress(Halt), self._saving():
            text = summary.model_copy(update={"stopped": limiter.halted}).model_dump_json(indent=2)
            write_whole(out / "summary.json", f"{text}\n".encode())
        # A failure to save the summary halts the run too.
        return summary.model_copy(update={"stopped": limiter.halted})

    def _require_its_own_budget(self) -> None:
        """A finished run's score must not pass for that of a budget which none of its tasks had."""
        ids = [id for id, start in self._given.items() if start.spec.branching] or self._given
        changes = [budget_changes(self._starts[id].config, self._given[id].config) for id in ids]
        if all(changes):
            raise InputError(
                f"The run in {self._plan.out} is finished, so a new budget would change nothing: "
                f"{', '.join(changes[0])}. For a new run, choose another --out."
            )

    def _update_exports(self) -> None:
        for id, journal in self._journals.items():
            task, exporters = self._given[id].spec.task, self._plan.exporters
            if any(exporter.lacks(task) for exporter in exporters):
                self._export(journal.read())
            with self._saving():
                for exporter in exporters:
                    exporter.correct_score(task, self._results[id].score)

    async def _work(self) -> None:
        """A task waits for no particular machine: it is taken only by a worker that has one."""
        while not self._waiting.empty():
            async with self._plan.machines.lease(self._plan.platform) as backend:
                await backend.start()
                while not self._waiting.empty() and await self._take_next(backend):
                    pass

    async def _take_next(self, backend: Backend) -> bool:
        """Attempt the next task. Returns False after a fault, for which the machine may be to blame."""
        place, id = self._waiting.get_nowait()
        again = False
        with suppress(Halt):
            self._plan.limiter.admit()
            if again := await self._attempt(id, backend) == "interrupted":
                self._waiting.put_nowait((place, id))
        self._waiting.task_done()
        return not again

    async def _attempt(self, id: str, backend: Backend) -> Status:
        limiter, journal = self._plan.limiter, self._journals[id]
        if (history := journal.read()).damage and not self._plan.config.retry_errors:
            self._note(id, history)
            self._watch(history, history.ended)
            return history.ended.status
        with self._saving():
            if history.damage:
                journal.salvage(self._given[id])
            journal.repair()
        if history.damage:
            history = journal.read()

        def last_try() -> bool:
            return (
                self._faults[id, history.tree.iterations] == MAX_FAULTS - 1 and history.started.spec.branching
            )

        def announce(event: Event) -> None:
            history.apply(event)
            self._watch(history, event)

        def emit(event: Event) -> None:
            if isinstance(event, Called | Cancelled):
                limiter.count(event)
            writer.append(event)

        def end(ended: Ended) -> None:
            writer.close()
            history.apply(ended)
            if ended.status != "interrupted":
                self._export(history)
            # A task is over once its journal says so, and so that comes last.
            with self._saving():
                journal.append(ended)
            self._watch(history, ended)

        writer = JournalWriter(journal, announce, self._saving)
        session = TaskSession(self._plan, self._given[id], history, emit, writer.flush, last_try)
        try:
            await conclude(self._solve(session, history, emit, backend), end)
        finally:
            self._note(id, journal.read(screens=False) if limiter.halted else history)
        return history.ended.status

    async def _solve(
        self, session: TaskSession, history: History, emit: Callable[[Event], None], backend: Backend
    ) -> float | None:
        """The task's score, or None after a fault from which the task is to be resumed."""
        spec = history.started.spec
        try:
            return await session.solve(backend)
        except Fault as fault:
            self._faults[place := (spec.task.id, history.tree.iterations)] += 1
            if self._faults[place] == MAX_FAULTS or not spec.branching:
                raise
            emit(Setback(what="desktop", problem=describe(fault)))
            return None
        except Halt as halt:
            raise self._plan.limiter.halt(str(halt)) from None
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise self._plan.limiter.halt(f"a disk is full ({describe(error)})") from None
            raise

    def _export(self, history: History) -> None:
        with self._saving():
            for exporter in self._plan.exporters:
                exporter.write(history)

    def _note(self, id: str, history: History) -> None:
        self._results[id] = TaskResult.of(history)
        # Each journal's settings are an object of their own, which would add up over thousands of tasks.
        unchanged = history.started.same_as(self._given[id])
        self._starts[id] = self._given[id] if unchanged else history.started

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._plan.limiter.halt(f"it could not be saved ({describe(error)})") from None
