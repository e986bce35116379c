"""One variant's runs, and its figures."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from alpha.store.statistics import Rate
from alpha.store.summary import Summary, TaskResult, total_cost


class VariantRuns(NamedTuple):
    name: str
    settings: dict[str, str]
    runs: Sequence[Summary]
    """One run for each seed."""
    confound: str | None = None
    """Why its runs cannot be treated as one experiment, if they cannot."""
    seeds: Sequence[int] = ()
    """Each run's. By default, they count from 0."""


class VariantResult(Rate):
    """One variant's outcome. Each cost is a mean over tasks and seeds."""

    name: str
    settings: dict[str, str]
    seeds: int
    errors: int
    """Tasks that were not scored, and count as 0."""
    model_calls: float
    tokens: float
    cost_usd: float | None
    total_steps: float
    """Steps taken on all desktops, replays included."""
    resets: float
    seconds: float | None
    """None if the variant used cached replies, since it then did not wait for all its calls."""
    scores: dict[str, float]
    """Each task's score, averaged over the seeds."""
    domains: dict[str, Rate] = {}
    groups: dict[str, Rate] = {}

    @classmethod
    def of_tasks(cls, ids: Sequence[str], variant: VariantRuns) -> "VariantResult":
        by_id = [{task.id: task for task in run.tasks} for run in variant.runs]
        scores = {id: fmean(run[id].score or 0 for run in by_id) for id in ids}
        tasks = [run[id] for run in by_id for id in ids]
        cost = total_cost(task.cost_usd for task in tasks)

        def mean(figure: Callable[[TaskResult], float]) -> float:
            return fmean(map(figure, tasks))

        def rates(heading: Callable[[TaskResult], str | None]) -> dict[str, Rate]:
            under = {id: heading(by_id[0][id]) for id in ids}
            names = sorted({*filter(None, under.values())})
            return {name: Rate.of([scores[id] for id in ids if under[id] == name]) for name in names}

        return cls(
            **Rate.of([*scores.values()]).model_dump(),
            name=variant.name,
            settings=variant.settings,
            seeds=len(by_id),
            errors=sum(task.score is None for task in tasks),
            model_calls=mean(lambda task: task.model_calls),
            tokens=mean(lambda task: sum(spend.tokens for spend in task.roles.values())),
            cost_usd=None if cost is None else cost / len(tasks),
            total_steps=mean(lambda task: task.steps + task.extra_steps),
            resets=mean(lambda task: task.resets),
            seconds=None if any(task.cached_calls for task in tasks) else mean(lambda task: task.seconds),
            scores=scores,
            domains=rates(lambda task: task.domain),
            groups=rates(lambda task: task.group),
        )
