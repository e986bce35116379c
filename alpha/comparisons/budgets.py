"""Budgets that are fair to every variant."""

from collections.abc import Collection, Iterator

from alpha.errors import InputError
from alpha.runs.config import Config
from alpha.runs.estimate import WorkEstimate
from alpha.runs.plan import Plan
from alpha.runs.resume import budget_changes
from alpha.search.settings import BUDGETS, PAPER_CALLS
from alpha.store.runs import is_run, journals

FEW_EXPANSIONS = 10


def equal_budget(configs: Collection[Config]) -> dict[str, int]:
    """The limits for variants that were given none, if their strategies or their default budgets differ."""
    kinds = {(config.search, *(getattr(config, name) for name in BUDGETS)) for config in configs}
    given = {name for config in configs for name in config.given}
    longest, limits = max(configs, key=lambda config: config.max_steps), {"max_calls": PAPER_CALLS}
    if "max_steps" not in given and any(config.max_steps < longest.max_steps for config in configs):
        limits = {"max_steps": longest.max_steps, "max_calls": longest.max_calls or PAPER_CALLS}
    if len(kinds) == 1 or given & {*BUDGETS}:
        del limits["max_calls"]
    return limits


def few_expansions(name: str, plan: Plan) -> Iterator[str]:
    """A note, if a variant's calls end its search before it has had a chance."""
    calls = plan.config.max_calls
    each = WorkEstimate(plan.config, plan.config, plan.strategy, plan.agent).calls_per_iteration
    if calls and calls < FEW_EXPANSIONS * each:
        yield (
            f"{name} takes up to {each:,} calls for an expansion, so {calls:,} calls may buy only "
            f"{max(calls // each, 1)}. Raise --max-calls to see what it can do with more."
        )


def require_same_budget(plan: Plan) -> None:
    """A single run may be resumed with a new budget. Here the earlier variants would keep the old one."""
    given = {start.spec.task.id: start.config for start in plan.starts}
    for journal in journals(plan.out) if is_run(plan.out) else ():
        started = journal.read(screens=False).started
        if changes := budget_changes(started.config, given[started.spec.task.id]):
            raise InputError(
                f"{plan.out} was run with another budget: {', '.join(changes)}. "
                "A comparison cannot change its budgets. For a new one, choose another --out."
            )
