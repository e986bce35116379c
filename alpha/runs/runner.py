"""Search each task, score the one path that the search chose, and save it all."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from alpha.envs.checkpoints import Checkpoints
from alpha.envs.fleet import Fleet
from alpha.envs.planner import Planner
from alpha.envs.pool import Pool
from alpha.envs.sim.settings import SIM
from alpha.errors import InputError
from alpha.models.chat import ModelError
from alpha.models.settings import LOCAL
from alpha.runs.config import Config
from alpha.runs.history import Chosen, Event, History, Timed
from alpha.runs.journal import Journal, Scribe
from alpha.runs.outcome import conclude
from alpha.runs.plan import Plan, Sources, planned
from alpha.runs.summary import Summary, TaskResult
from alpha.search.events import Lost, Rooted
from alpha.search.expansion import Search
from alpha.search.protocols import Unreachable
from alpha.search.selection import likely
from alpha.search.stopwatch import Stopwatch

# When this many of the best paths cannot be restored, the desktop is at fault and the task is an error.
MAX_CHOICES = 3
MAX_REFUSALS = 3

Watcher = Callable[[History, Event], None]


class NotAttempted(Exception):
    """A task that counts as an error although it never started."""


def run(tasks: Sources, config: Config | None = None, *, watch: Watcher | None = None) -> Summary:
    """Search and score tasks: files, folders, indexes or suites. Bad input raises `InputError` first.

    `watch` is called with each event, and the task's history up to and including it.
    """
    return asyncio.run(run_async(tasks, config, watch=watch))


async def run_async(tasks: Sources, config: Config | None = None, *, watch: Watcher | None = None) -> Summary:
    """`run`, for code that is already in an event loop, such as a notebook."""
    async with planned(tasks, config or Config()) as plan:
        return await run_saved(plan, watch or (lambda history, event: None))


async def run_saved(plan: Plan, watch: Watcher) -> Summary:
    def emit(scribe: Scribe, history: History, event: Event) -> None:
        scribe.append(event)
        history.apply(event)
        watch(history, event)

    # Every task has its journal from the outset, so that an unfinished run still knows its denominator.
    try:
        journals = [Journal.create(plan.out, number, start) for number, start in enumerate(plan.starts, 1)]
    except OSError as error:
        raise InputError(f"Cannot save the run in {plan.out}: {error.strerror}.") from None
    results = [TaskResult.of(History(start)) for start in plan.starts]
    for start in plan.starts:
        watch(History(start), start)
    # The tasks that cannot run come first, so that they are named up front.
    order = sorted(range(len(results)), key=lambda index: results[index].id not in plan.skipped)
    try:
        for index in order:
            history, scribe = History(plan.starts[index]), Scribe(journals[index])
            record = partial(emit, scribe, history)
            try:
                await conclude(_solve(plan, history, record, results), record)
            finally:
                scribe.close()
                results[index] = TaskResult.of(history)
            if plan.export:
                plan.export(history)
    finally:
        summary = Summary.of(plan.starts, results, plan.out)
        (plan.out / "summary.json").write_text(summary.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return summary


async def run_unsaved(plan: Plan) -> Summary:
    """With no journal, for simulated tasks, which their seed repeats at no cost."""
    results: list[TaskResult] = []
    for history in map(History, plan.starts):
        await conclude(_solve(plan, history, history.apply, ()), history.apply)
        results.append(TaskResult.of(history))
    return Summary.of(plan.starts, results, None)


async def _solve(
    plan: Plan, history: History, emit: Callable[[Event], None], results: Sequence[TaskResult]
) -> float:
    config, spec, tree = history.started.config, history.started.spec, history.tree
    if reason := plan.skipped.get(spec.task.id):
        raise NotAttempted(reason)
    if _hopeless([result for result in results if result.id not in plan.skipped]):
        raise NotAttempted(f"the first {MAX_REFUSALS} tasks all ended in a provider's error")
    stopwatch = Stopwatch()
    try:
        async with _pool(plan, history, emit, stopwatch) as pool:
            emit(Rooted(observation=await pool.start()))
            search = Search(spec.task, config, plan.agent, pool, tree, emit, stopwatch)
            for _ in range(MAX_CHOICES):
                # After a path is lost, the search goes on with what is left of its budget.
                node, stop = await plan.strategies[config.search](search)
                if node.lost:
                    break
                emit(Chosen(node=node.id, stop=stop))
                try:
                    return await pool.evaluate(node)
                except Unreachable:
                    emit(Lost(node=node.id))
    finally:
        emit(Timed(seconds={activity: round(seconds, 2) for activity, seconds in stopwatch.seconds.items()}))
    raise Unreachable("no path could be scored, because the desktop does not repeat itself after a reset")


def _pool(plan: Plan, history: History, emit: Callable[[Event], None], stopwatch: Stopwatch) -> Pool:
    config, branching = history.started.config, history.started.config.search != "greedy"
    # The local model reads nothing but the accessibility tree.
    local = LOCAL in (config.casting("policy").model, config.casting("judge").model)
    accessibility = local or config.observation != "screenshot"
    create = partial(plan.backend.create, history.started.spec, accessibility=accessibility)
    checkpoints = None
    if branching and plan.platform.restore != "replay":
        portable, budget = plan.platform.restore == "fork", config.checkpoint_gb * 1e9
        checkpoints = Checkpoints(
            portable=portable,
            budget=budget,
            likely=partial(likely, history.tree, config.exploration),
            emit=emit,
        )
    fleet = Fleet(create, config.envs, checkpoints)
    # A simulator has no wait to hide. A budget of steps would go on guesses, and its end depend on timing.
    looking = config.look_ahead and config.env != SIM and not config.max_total_steps
    planner = Planner(fleet, emit, config.max_resets) if looking else None
    return Pool(fleet, emit, planner=planner, stopwatch=stopwatch, branching=branching)


def _hopeless(results: Sequence[TaskResult]) -> bool:
    """A setting that a provider refuses would otherwise be paid for again in every task."""
    refused = [(result.error or "").startswith(ModelError.__name__) for result in results[:MAX_REFUSALS]]
    return sum(refused) == MAX_REFUSALS
