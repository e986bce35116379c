"""Search one task, from wherever its journal ends, and score the path that is chosen."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from alpha.envs.backend import Backend
from alpha.models.settings import LOCAL
from alpha.pool.checkpoints import Checkpoints
from alpha.pool.fleet import Fleet
from alpha.pool.pool import Pool
from alpha.pool.prefetcher import Prefetcher
from alpha.runs.outcome import NotAttempted
from alpha.runs.plan import Plan
from alpha.search.calls import Called, no_wait
from alpha.search.events import Expanded, Lost, Rooted, SearchEvent
from alpha.search.expansion import Search
from alpha.search.node import Node
from alpha.search.protocols import Unreachable
from alpha.search.resume import ResumeLog
from alpha.search.stopwatch import Stopwatch
from alpha.search.strategy import run_strategy
from alpha.search.tree import Tree
from alpha.store.history import RENEWED, Chosen, Event, History, Resumed, Started, Warned

# When this many of the best paths cannot be restored, the desktop is at fault and the task is an error.
MAX_CHOICES = 3
# When this many calls to the judge have failed and none has worked, the search would only go on blind.
MIN_REFUSALS = 3
CUT_SHORT = (
    "it was stopped partway, and no reset undoes what it did outside its environment. "
    "Put that back as it was, and then use --retry-errors"
)


class NoUsableReply(Exception):
    """The task was never really attempted, so a score of 0 would say nothing about the search."""


def _never_usable(history: History) -> str | None:
    """Why the search has had nothing to go on, if it has not: no step to take, or no verdict on any."""
    root = history.tree.root
    # A path that was cut short by a crash, or by an outage, is no attempt of the agent's.
    if history.failures and (not root.children or _ended_by_a_failure(history)):
        return f"the agent gave no further step. Its last sample failed: {history.failures[-1].problem}"
    for role in () if root.children else ("policy", "grounder"):
        problems = [call.problem for call in history.calls if call.key.role == role]
        if problems and all(problems):
            return f"none of the {role}'s {len(problems)} replies could be used. The last: {problems[-1]}"
    return _never_judged(history)


def _ended_by_a_failure(history: History) -> bool:
    tree, last, key = history.tree, history.expansions[-1], history.failures[-1].key
    failed_last = (key.node, key.expansion + 1) == (last.node, tree.nodes[last.node].expansions)
    no_way_on = not tree.root.open or last.followed
    return failed_last and no_way_on and not (last.children or last.duplicates or tree.best.ending)


def _never_judged(history: History) -> str | None:
    calls = [call for call in history.calls if call.key.role == "judge"]
    if len(calls) >= MIN_REFUSALS and all(call.failed for call in calls):
        return f"all {len(calls)} calls to the judge failed. The last: {calls[-1].problem}"
    return None


@dataclass
class TaskSession:
    """One attempt at a task. A task that is resumed has had several."""

    _plan: Plan
    _start: Started
    _history: History
    _emit: Callable[[Event], None]
    _flush: Callable[[], Awaitable[None]] = no_wait
    _last_try: Callable[[], bool] = lambda: False
    """Whether another fault in this iteration would make the task an error."""

    def __post_init__(self) -> None:
        self._strategy = self._plan.strategy_for(self._start.spec)
        self._stopwatch = Stopwatch(self._history.timed)
        # The search's own tree. When the task is resumed it is grown again, unlike the history's.
        self._tree = Tree(self._start.config, self._plan.backup.value)
        self._judge_works = self._judge_failed = False
        self._warned = {*self._history.warnings}

    async def solve(self, backend: Backend) -> float:
        plan, start, history = self._plan, self._start, self._history
        # The steps of a task that cannot branch reach outside its desktop, so they are never replayed.
        resumable = history.tree.nodes and start.spec.branching and not history.ended.unreachable
        # Trying again would only read the same replies again.
        resumable = resumable and not (history.ended.error and _never_usable(history))
        earlier = [*history.events] if resumable else []
        cut_short = not history.ended.error and (history.tree.iterations or history.calls)
        if history.events or history.ended.error or not history.started.same_as(start):
            self._emit(Resumed(**{name: getattr(start, name) for name in RENEWED}))
        if reason := plan.skipped.get(start.spec.task.id):
            raise NotAttempted(reason)
        if cut_short and not (start.spec.branching or plan.config.retry_errors):
            raise NotAttempted(CUT_SHORT)
        if plan.platform.check_untouched and (reason := await plan.untouched.obstacle(start, backend)):
            raise NotAttempted(reason)
        try:
            async with self._pool(backend) as pool:
                return await self._search_and_score(pool, await self._open(pool, earlier))
        finally:
            plan.agent.policy.forget(start.spec.task)
            self._emit(self._stopwatch.read())

    async def _open(self, pool: Pool, earlier: list[SearchEvent]) -> ResumeLog:
        """Give the tree its root. An earlier tree is of no use unless its first state can be restored."""
        if earlier:
            self._tree.apply(earlier[0])
            if await pool.resume(self._tree.root):
                return ResumeLog(earlier[1:])
        rooted = Rooted(observation=await pool.start())
        self._tree = Tree(self._start.config, self._plan.backup.value)
        self._record(rooted)
        return ResumeLog()

    async def _search_and_score(self, pool: Pool, log: ResumeLog) -> float:
        plan, start, tree = self._plan, self._start, self._tree
        hooks = self._record, self._stopwatch, log, plan.limiter.admit, self._flush, self._last_try
        search = Search(start.spec.task, start.config, plan.agent, plan.selection, pool, tree, *hooks)
        for _ in range(MAX_CHOICES):
            # After a path is lost, the search continues with what is left of its budget.
            node, stop = await run_strategy(self._strategy, search)
            if log.continued_after(tree, node):
                continue
            if node.lost:
                break
            if cause := _never_usable(self._history):
                raise NoUsableReply(cause)
            self._emit(Chosen(node=node.id, stop=stop))
            await self._flush()
            try:
                return await pool.evaluate(node)
            except Unreachable:
                self._record(Lost(node=node.id))
        raise Unreachable("no path could be scored, because the desktop does not repeat itself after a reset")

    def _record(self, event: SearchEvent) -> None:
        self._tree.apply(event)
        if isinstance(event, Expanded):
            event = event.model_copy(update={"values": self._tree.new_values})
        self._emit(event)
        if isinstance(event, Called) and event.key.role == "judge":
            self._judge_works |= not event.failed
            self._judge_failed |= event.failed
        in_doubt = isinstance(event, Expanded) and self._judge_failed and not self._judge_works
        if in_doubt and (cause := _never_judged(self._history)):
            raise NoUsableReply(cause)

    def _warn(self, warning: str) -> None:
        """Every reset of a task is likely to give the same warning, which is recorded once."""
        if (event := Warned(warning=warning)).warning not in self._warned:
            self._warned.add(event.warning)
            self._emit(event)

    def _likely(self) -> list[Node]:
        tree = self._tree
        return [tree.best, tree.root, *self._strategy.likely(tree, self._plan.selection)]

    def _pool(self, backend: Backend) -> Pool:
        config, platform, agent = self._plan.config, self._plan.platform, self._plan.agent
        # A part that has no chat model may have nothing else to go by.
        modelless = LOCAL in (config.for_role("policy").model, config.for_role("judge").model)
        asked_for = any(part.reads_elements for part in (agent.policy, agent.judge, agent.reflector) if part)
        accessibility = modelless or asked_for or config.observation != "screenshot"
        branching, emit, checkpoints = self._strategy.branches, self._record, None
        if branching and platform.restore != "replay":
            portable, budget = platform.restore == "fork", config.checkpoint_gb * 1e9
            checkpoints = Checkpoints(portable=portable, budget=budget, likely=self._likely, emit=emit)
        create = partial(backend.create, self._start.spec, accessibility=accessibility)
        fleet = Fleet(
            create, self._start.config.envs, checkpoints, self._warn, keeps_xml=agent.policy.reads_xml
        )
        # Wrong guesses would use up a budget of steps, and where the search ended would depend on timing.
        looking = config.look_ahead and platform.reset_seconds and not config.max_total_steps
        prefetcher = Prefetcher(fleet, emit, config.max_resets) if looking else None
        return Pool(fleet, emit, prefetcher=prefetcher, stopwatch=self._stopwatch, branching=branching)
