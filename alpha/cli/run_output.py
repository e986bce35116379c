"""What a run, a replay or a dry run prints at its end."""

import shlex
from collections.abc import Iterable, Sequence
from typing import NoReturn, get_args

import typer
from rich.text import Text

from alpha.cli.output import CANCELLED, INTERRUPTED, note, percentages, say, show, stdout, table
from alpha.cli.progress import outcome
from alpha.envs.backend import describe_restore
from alpha.runs.forecast import Forecast
from alpha.runs.outcome import NotAttempted
from alpha.search.calls import Role
from alpha.search.stopwatch import Activity
from alpha.store.summary import Summary, TaskResult, dollars, total_cost


def finish(summary: Summary, *, as_json: bool) -> NoReturn:
    """Print the closing figures, and exit with the status that they call for."""
    show(summary, _print_summary, as_json=as_json)
    statuses = {task.status for task in summary.tasks}
    if summary.stopped:
        note(halted(summary.stopped), "red")
        raise typer.Exit(1)
    raise typer.Exit(INTERRUPTED if "interrupted" in statuses else int("error" in statuses))


def halted(reason: str) -> str:
    return (
        f"The run stopped, as {reason}. When that is put right, run it again with the same --out to resume."
    )


def print_forecast(forecast: Forecast) -> None:
    bound = "at most" if forecast.ceiling else "about"
    say(
        *(f"{id} cannot run: {reason}" for id, reason in forecast.skipped.items()),
        *(f"{id} runs without branching." for id in forecast.without_branching),
        *[f"Finished already, and left out below: {_tasks(forecast.finished)}."] * bool(forecast.finished),
        f"The checks passed. If {_tasks(forecast.tasks)} used the whole budget, with no retries or zooms:",
        f"  model calls  {bound} {forecast.model_calls:,}",
        f"  resets       {bound} {forecast.resets:,}",
        f"  VM hours     about {forecast.env_hours:,.1f} ({forecast.envs} for {forecast.hours:,.1f} hours)",
        f"  model cost   {'about ' * bool(forecast.cost_usd)}{dollars(forecast.cost_usd)}",
        "A task ends early once a path is confirmed. Hours and cost are guesses.",
    )


def _print_summary(summary: Summary) -> None:
    tasks = summary.tasks
    headings = ("task", "score", "steps", "nodes", "calls", "resets", "cost", "time")
    stdout.print(table(headings, map(_row, tasks)), "")
    if spending := list(_spending(summary)):
        stdout.print(table(("role", "calls", "tokens in", "cached", "tokens out", "cost"), spending), "")
    if len(summary.domains) > 1:
        stdout.print(table(("domain or group", "tasks", "success", "95% interval"), _rates(summary)), "")
    interval = percentages(summary.interval)
    say(f"Success: {summary.success_rate:.1%} of {_tasks(len(tasks))}. 95% interval: {interval}.")
    say(*_protocol(summary), *_cautions(summary), *_next_steps(summary) if summary.out else ())


def _cautions(summary: Summary) -> Iterable[str]:
    tasks = summary.tasks
    spends = [spend for task in tasks for spend in task.roles.values()]
    cautions = {
        "Unusable model replies": sum(spend.unusable_replies for spend in spends),
        "Model calls that failed": sum(spend.failed_calls for spend in spends),
        "Calls with no usage, which budgets count at an estimate": sum(s.estimated_calls for s in spends),
        CANCELLED: sum(task.cancelled_calls for task in tasks),
        "Providers' safety checks": sum(spend.safety_checks for spend in spends),
        "Unscored nodes": sum(task.unscored for task in tasks),
        "Diverged restores": sum(task.diverged for task in tasks),
        "Nodes that could not be restored": sum(task.lost for task in tasks),
        "Proposals dropped, as no desktop could take them": sum(task.dropped for task in tasks),
        "Samples in which the agent failed": sum(task.failed_samples for task in tasks),
        "Tasks that were resumed": sum(task.resumes > 0 for task in tasks),
        "Of those, searched anew as their tree could not be restored": sum(t.restarts > 0 for t in tasks),
    }
    yield from (f"{what}: {count}." for what, count in cautions.items() if count)
    if first := next((task for task in tasks if task.first_unusable), None):
        yield f"The first unusable reply, in {first.id}: {first.first_unusable}"
    if first := next((task for task in tasks if task.first_failure), None):
        yield f"The first failed call, in {first.id}: {first.first_failure}"
    if first := next((task for task in tasks if task.first_failed_sample), None):
        yield f"The first failed sample, in {first.id}: {first.first_failed_sample}"
    yield from (f"{task.id} continued after a failed {task.setbacks[0]}" for task in tasks if task.setbacks)
    for warning in dict.fromkeys(warning for task in tasks for warning in task.warnings):
        yield f"Warning for {', '.join(task.id for task in tasks if warning in task.warnings)}: {warning}"
    yield from (f"{task.id}: {task.error}" for task in tasks if task.error)
    if summary.cost_usd is None:
        yield (
            "The cost is unknown: a call has no usage, a model needs [prices] in a --config file, "
            "or a part of your own records no calls."
        )
    if summary.mixed_budgets:
        yield f"Not all tasks had the same {' and '.join(summary.mixed_budgets)}."
    if summary.mixed_versions:
        yield f"Its tasks ran under versions {' and '.join(summary.mixed_versions)} of agent-alpha."
    yield from (f"The {part} was edited partway through the run." for part in summary.mixed_code)


def _next_steps(summary: Summary) -> Iterable[str]:
    statuses, out = [task.status for task in summary.tasks], shlex.quote(str(summary.out))
    yield f"To see each step, run: alpha report {out}"
    if summary.protocol == "replay":
        return
    if left := statuses.count("interrupted"):
        yield f"Unfinished, and counted as 0: {_tasks(left)}. To resume, use --out {out}"
    if any(task.error and not task.error.startswith(NotAttempted.__name__) for task in summary.tasks):
        yield f"To retry the errors, use --retry-errors --out {out}"
    yield f"Saved in {summary.out}"


def _row(task: TaskResult) -> list[str | Text]:
    counts = (task.steps, task.nodes, task.model_calls, task.resets)
    return [task.id, outcome(task), *map(str, counts), dollars(task.cost_usd), f"{task.seconds:.0f} s"]


def _spending(summary: Summary) -> Iterable[tuple[str, ...]]:
    for role in get_args(Role):
        spends = [spend for task in summary.tasks for name, spend in task.roles.items() if name == role]
        figures = ("calls", "input_tokens", "cache_read_tokens", "output_tokens")
        totals = [sum(getattr(spend, figure) for spend in spends) for figure in figures]
        if any(totals[1:]):
            yield role, *(f"{total:,}" for total in totals), dollars(total_cost(s.cost_usd for s in spends))


def _protocol(summary: Summary) -> Iterable[str]:
    """What has to be published with a search's success rate."""
    setting = [*summary.environment.values(), *(f"{role} {model}" for role, model in summary.models.items())]
    yield f"This is {summary.protocol} ({', '.join(setting)})."
    if summary.protocol == "replay":
        return
    yield f"Steps beyond the chosen paths: {summary.extra_steps:,}. Extra resets: {summary.extra_resets:,}."
    if checking := sum(task.check_steps for task in summary.tasks):
        yield f"Of those steps, the judge took {checking:,} on copies of the desktop."
    if summary.protocol.startswith("search") and not summary.simulated:
        forks = sum(task.forks for task in summary.tasks)
        loaded = f" Checkpoints loaded: {forks:,}." if forks else ""
        yield f"Restores: by {describe_restore(summary.restore, summary.no_fork)}.{loaded}"
    yield from _time(summary.tasks)
    if summary.distinct_children is not None:
        yield f"Distinct children per expansion: {summary.distinct_children:.1f}."
    if ids := [task.id for task in summary.tasks if not task.branching]:
        yield f"Run without branching, as their state is outside the VM: {', '.join(ids)}."


def _time(tasks: Sequence[TaskResult]) -> Iterable[str]:
    seconds = {name: sum(task.time.get(name, 0) for task in tasks) for name in get_args(Activity)}
    total = sum(task.seconds for task in tasks)
    seconds["other"] = total - sum(seconds.values())
    largest_first = sorted(seconds.items(), key=lambda pair: -pair[1])
    least = max(total / 200, 0.1)
    if shares := [f"{name} {spent / total:.0%}" for name, spent in largest_first if spent > least]:
        yield f"Time: {total:,.0f} s ({', '.join(shares)})."


def _rates(summary: Summary) -> Iterable[tuple[str, ...]]:
    for name, rate in (*summary.domains.items(), *summary.groups.items()):
        yield name, str(rate.tasks), f"{rate.success_rate:.1%}", percentages(rate.interval)


def _tasks(count: int) -> str:
    return f"{count} task{'s' * (count != 1)}"
