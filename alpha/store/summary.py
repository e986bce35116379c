"""The figures of a run, which are all derived from its journals."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import computed_field

from alpha.envs.backend import Restore
from alpha.envs.inspection import Check
from alpha.record import Record
from alpha.search.calls import Called, Role, Usage
from alpha.search.events import Compared, Expanded, Stop
from alpha.search.settings import Budgets
from alpha.search.stopwatch import Activity
from alpha.store.history import FORMAT, History, RolePart, Started, Status, representative
from alpha.store.statistics import Rate

Protocol = Literal[
    "search with resets",
    "search with resets and code actions",
    "a single attempt",
    "a single attempt with code actions",
    "replay",
]


class Spend(Usage):
    """What one role used."""

    calls: int
    unusable_replies: int
    failed_calls: int = 0
    """Requests that got no reply: they were refused, or timed out."""
    estimated_calls: int = 0
    """Calls with no usage, which counted against budgets and caps at an estimate."""
    safety_checks: int
    cost_usd: float | None

    @classmethod
    def of(cls, calls: Sequence[Called]) -> "Spend":
        used = [call.usage for call in calls if call.usage]
        return cls(
            calls=len(calls),
            unusable_replies=sum(call.problem is not None and not call.failed for call in calls),
            failed_calls=sum(call.failed for call in calls),
            estimated_calls=sum(call.usage is None and not call.free for call in calls),
            safety_checks=sum(len(call.safety_checks) for call in calls),
            cost_usd=total_cost(call.cost_usd for call in calls),
            **{tokens: sum(getattr(usage, tokens) for usage in used) for tokens in Usage.model_fields},
        )


class TaskResult(Record):
    """One task's outcome. Its attributes are the keys of a task in `alpha run --json`."""

    id: str
    domain: str
    group: str | None = None
    branching: bool = True
    status: Status
    score: float | None = None
    error: str | None = None
    seconds: float = 0
    stop: Stop | None = None
    steps: int = 0
    nodes: int = 0
    iterations: int = 0
    unscored: int = 0
    lost: int = 0
    dropped: int = 0
    """Proposals that were never taken, because no desktop was restored for them or survived them."""
    model_calls: int = 0
    cached_calls: int = 0
    cost_usd: float | None = 0
    cancelled_calls: int = 0
    """Requests that were in flight when the task was interrupted. They are in no other figure."""
    roles: dict[Role, Spend] = {}
    models: dict[Role, tuple[str, ...]] = {}
    """The models that each role called."""
    resets: int = 0
    replayed_steps: int = 0
    extra_steps: int = 0
    """Steps that desktops performed beyond the chosen path's: on other branches, in replays and in checks."""
    check_steps: int = 0
    """The steps that the judge took on copies of the desktop."""
    forks: int = 0
    diverged: int = 0
    setbacks: tuple[str, ...] = ()
    """Why checkpoints, forks, looking ahead or desktops failed. Each reason is given once."""
    warnings: tuple[str, ...] = ()
    """How the task's set-up fell short, although the task went on."""
    checks: tuple[Check, ...] = ()
    """In a replay: what the evaluator expected and found."""
    first_unusable: str | None = None
    """What was wrong with the first reply that could not be used."""
    first_failure: str | None = None
    """Why the first request that failed did."""
    failed_samples: int = 0
    """Samples in which the user's own agent raised, hung, ended or gave no action."""
    first_failed_sample: str | None = None
    resumes: int = 0
    restarts: int = 0
    """The resumes that had to give up the tree. Its calls and resets are still counted."""
    time: dict[Activity, float] = {}
    """Where the seconds went. What is missing from their sum went to the framework itself."""

    @classmethod
    def of(cls, history: History) -> "TaskResult":
        task, nodes, calls = history.started.spec.task, history.tree.nodes, history.paid
        roles = sorted({call.key.role for call in calls})
        judged, travels = history.started.declared.scores_steps, history.travels
        replayed = sum(travel.replayed_steps for travel in travels)
        outcomes = [event for event in history.events if isinstance(event, Expanded | Compared)]
        discarded = sum(event.discarded_steps for event in outcomes)
        beside = set(nodes) - set(history.chosen.lineage() if history.chosen else ())
        return cls(
            id=task.id,
            domain=task.domain,
            **history.started.spec.model_dump(include={"group", "branching"}),
            **history.ended.model_dump(include={"status", "score", "error"}),
            seconds=history.timed.seconds,
            stop=history.stop,
            steps=history.chosen.depth if history.chosen else 0,
            nodes=len(nodes),
            iterations=history.tree.iterations,
            unscored=sum(node.verdict.score is None for node in nodes[1:]) if judged else 0,
            lost=sum(node.lost for node in nodes),
            dropped=sum(len(expansion.dropped) for expansion in history.expansions),
            model_calls=len(calls),
            cached_calls=sum(call.cached for call in calls),
            cost_usd=task_cost(history),
            cancelled_calls=len(history.cancelled),
            roles={role: Spend.of([call for call in calls if call.key.role == role]) for role in roles},
            models={role: tuple(sorted({c.model for c in calls if c.key.role == role})) for role in roles},
            # A root is observed after a reset, too.
            resets=history.trees + sum(travel.reset for travel in travels),
            replayed_steps=replayed,
            extra_steps=replayed + discarded + sum(bool(s.proposal.inputs) for n in beside for s in n.steps),
            check_steps=sum(event.check_steps for event in outcomes),
            forks=sum(travel.forked for travel in travels),
            diverged=sum(restore.match == "diverged" for restore in history.restores),
            setbacks=tuple(dict.fromkeys(f"{each.what}: {each.problem}" for each in history.setbacks)),
            warnings=tuple(history.warnings),
            checks=history.checks,
            first_unusable=next((c.problem for c in calls if c.problem is not None and not c.failed), None),
            first_failure=next((call.problem for call in calls if call.failed), None),
            failed_samples=len(history.failures),
            first_failed_sample=next((each.problem for each in history.failures), None),
            resumes=history.resumes,
            restarts=max(history.trees - 1, 0),
            time=history.timed.time,
        )


class Summary(Record):
    """The outcome of a run or a replay. Its attributes are the keys of `alpha run --json`."""

    format: int = FORMAT
    out: Path | None = None
    """The folder that holds the run."""
    protocol: Protocol = "replay"
    """What kind of result this is. A search's is not comparable with that of a single attempt."""
    environment: dict[str, str] = {}
    restore: Restore = "replay"
    no_fork: str = ""
    """Why `restore` is not a fork, if one was expected."""
    models: dict[Role, str] = {}
    mixed_budgets: tuple[str, ...] = ()
    """The budgets that were changed partway, so that some tasks had more than others."""
    mixed_versions: tuple[str, ...] = ()
    """The versions of agent-alpha that ran its tasks, if there were several."""
    mixed_code: tuple[str, ...] = ()
    """The user's own parts that were edited partway, so that its tasks ran different code."""
    stopped: str | None = None
    """Why the run halted before its end."""
    tasks: tuple[TaskResult, ...]

    @classmethod
    def of(cls, starts: Sequence[Started], tasks: Iterable[TaskResult], out: Path | None) -> "Summary":
        started, tasks = representative(starts), tuple(tasks)
        configs = [start.config for start in starts if start.spec.branching]
        mixed = (name for name in Budgets.model_fields if len({getattr(c, name) for c in configs}) > 1)
        versions = sorted({start.version for start in starts})
        code = Counter(name for name, _ in {part for start in starts for part in start.code.items()})
        return cls(
            out=out,
            protocol=_protocol(started),
            environment={"name": started.config.env, **started.platform},
            restore=started.restore,
            no_fork=started.no_fork,
            models={role: _model(role, part, tasks) for role, part in started.declared.roles.items()},
            mixed_budgets=tuple(mixed),
            mixed_versions=tuple(versions) if len(versions) > 1 else (),
            mixed_code=tuple(sorted(name for name, editions in code.items() if editions > 1)),
            tasks=tasks,
        )

    @property
    def simulated(self) -> bool:
        return self.environment.get("figures") == "simulated"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def success_rate(self) -> float:
        """The mean score over all selected tasks. One that was not scored counts as 0."""
        return _rate(self.tasks).success_rate

    @computed_field  # type: ignore[prop-decorator]
    @property
    def interval(self) -> tuple[float, float]:
        return _rate(self.tasks).interval

    @computed_field  # type: ignore[prop-decorator]
    @property
    def domains(self) -> dict[str, Rate]:
        names = sorted({task.domain for task in self.tasks})
        return {name: _rate(task for task in self.tasks if task.domain == name) for name in names}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def groups(self) -> dict[str, Rate]:
        names = sorted({task.group for task in self.tasks if task.group})
        return {name: _rate(task for task in self.tasks if task.group == name) for name in names}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def extra_steps(self) -> int:
        return sum(task.extra_steps for task in self.tasks)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def extra_resets(self) -> int:
        """Beyond the one that any attempt at a task needs."""
        return sum(max(task.resets - 1, 0) for task in self.tasks)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def distinct_children(self) -> float | None:
        """The mean number of children that an expansion gave, once duplicates were dropped."""
        expansions = sum(task.iterations for task in self.tasks)
        return sum(max(task.nodes - 1, 0) for task in self.tasks) / expansions if expansions else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def cost_usd(self) -> float | None:
        return total_cost(task.cost_usd for task in self.tasks)


def _protocol(started: Started) -> Protocol:
    if started.is_replay:
        return "replay"
    if started.declared.branches:
        return "search with resets and code actions" if started.config.allow_code else "search with resets"
    return "a single attempt with code actions" if started.config.allow_code else "a single attempt"


def _model(role: Role, part: RolePart, tasks: Sequence[TaskResult]) -> str:
    """A user's own part may call any model or none, so it goes by the calls that it recorded, or its name."""
    called = sorted({model for task in tasks for model in task.models.get(role, ())})
    known = part.records_cost and part.model != part.part
    return part.model if known else " and ".join(called) or part.part


def task_cost(history: History) -> float | None:
    """The cost of a task's calls. It is unknown if a user's own part was used and recorded no call."""
    unsure = {role for role, part in history.started.declared.roles.items() if not part.records_cost}
    if history.tree.iterations and unsure - history.callers:
        return None
    return total_cost([history.cost_usd])


def _rate(tasks: Iterable[TaskResult]) -> Rate:
    return Rate.of([task.score or 0 for task in tasks])


def total_cost(costs: Iterable[float | None]) -> float | None:
    """The sum, which is unknown if any part is."""
    each = list(costs)
    return None if None in each else round(math.fsum(filter(None, each)), 10)


def dollars(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"
