"""Success against budget, from saved runs: one run takes the place of a sweep."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any, get_args

from alpha.comparisons.plots import plot
from alpha.envs.threads import run_anywhere
from alpha.errors import InputError, unknown
from alpha.experiments.auditing import runs_and_outputs
from alpha.experiments.budgets import reach
from alpha.record import Record
from alpha.rescore.audit import Audit
from alpha.rescore.submissions import Measure, NotRecorded, Spending, submitted
from alpha.runs.config import restricted
from alpha.search.node import Node
from alpha.store.history import History, representative
from alpha.store.runs import journals
from alpha.store.statistics import Rate
from alpha.store.variant_names import variant_of

# The id of no node, for a budget at which the journal cannot say what would have been submitted.
UNKNOWN = -1
NARROWER = (
    "A real run spends its last few calls on a narrower expansion, which this one never made. So by calls, "
    "the curve is for a search that stops before them, and may be too low. By iterations it is exact."
)


class CurvePoint(Record):
    run: str
    budget: float
    success_rate: float
    interval: tuple[float, float]
    tasks: int


class Curve(Record):
    """The outcome of `curve`. Its attributes are the keys of `alpha curve --json`."""

    by: Measure
    simulated: bool
    exact: bool
    """Whether real runs with these budgets, given the same replies, would have scored the same."""
    points: tuple[CurvePoint, ...]
    notes: tuple[str, ...]

    @property
    def records(self) -> list[dict[str, Any]]:
        """The points, with each interval as `low` and `high`."""
        return [
            p.model_dump(exclude={"interval"}) | {"low": p.interval[0], "high": p.interval[1]}
            for p in self.points
        ]

    def _repr_png_(self) -> bytes:
        by_run = groupby(self.points, lambda point: point.run)
        lines = {run: [(p.budget, p.success_rate, p.interval) for p in points] for run, points in by_run}
        tasks = " or ".join(f"{count:,}" for count in sorted({point.tasks for point in self.points}))
        return plot(
            {f"budget for one task, in {self.by}": lines}, f"{tasks} {'simulated ' * self.simulated}tasks"
        )


class _NoCurve(Exception):
    """The message says why."""


@dataclass(frozen=True)
class _Run:
    folder: Path
    outputs: Path | None
    nodes: dict[str, dict[float, int | None]]
    """For each task and budget, the node that is submitted. None stands for the run's own outcome."""


@dataclass(frozen=True)
class CurvePlan:
    by: Measure
    lines: dict[str, list[_Run]]
    """Each has a run for each seed."""
    audits: list[Audit]
    """They score the nodes that have no score yet."""
    notes: list[str]

    @classmethod
    async def of(
        cls,
        folders: Sequence[Path],
        by: Measure,
        budgets: Sequence[float],
        settings: dict[str, Any],
        out: Path | None,
    ) -> "CurvePlan":
        if by not in get_args(Measure):
            raise unknown("budget", by, get_args(Measure))
        if not all(0 < budget < math.inf and (by == "dollars" or budget % 1 == 0) for budget in budgets):
            raise InputError(f"Budgets in {by} must be {'whole ' * (by != 'dollars')}numbers above 0.")
        lines, audits, notes = {}, [], []
        for name, runs in _by_line(folders, out).items():
            limit, usual = reach((history for run in runs for history in _histories(run, None)), by)
            within = sorted({budget for budget in budgets if budget <= limit}) if budgets else usual
            if len(within) < len({*budgets}):
                notes.append(
                    f"{name} stops at {limit:g} {by}, since its own budget cut some task short there."
                )
            try:
                lines[name] = [await _submissions(run, outputs, by, within) for run, outputs in runs.items()]
            except _NoCurve as reason:
                notes.append(f"{name} has no curve: {reason}")
                continue
            audits += [_audit(run, settings) for run in lines[name]]
        if not any(budgets for runs in lines.values() for budgets in runs[0].nodes.values()):
            raise InputError(" ".join(notes) or f"These runs spent no {by}.")
        return cls(by, lines, audits, notes)

    def curve(self) -> Curve:
        points, doubts, simulated, searched = [], Counter[str](), False, False
        for name, runs in self.lines.items():
            scores: dict[float, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
            for run, history in ((one, each) for one in runs for each in _histories(one.folder, one.outputs)):
                started = history.started
                simulated, searched = (
                    simulated or started.simulated,
                    searched or started.declared.branches,
                )
                own = {
                    budget: _score(history, node) for budget, node in run.nodes[started.spec.task.id].items()
                }
                doubts[name] += None in own.values()
                for budget, score in own.items():
                    scores[budget][started.spec.task.id].append(score or 0)
            for budget, by_task in scores.items():
                points.append(
                    CurvePoint(run=name, budget=budget, **dict(Rate.of([*map(fmean, by_task.values())])))
                )
        inexact = [NARROWER] * (self.by == "calls" and searched) + [
            f"In {name}, tasks that count as 0 at some budgets: {count:,}. They ended in an error or are "
            "unfinished, or the node there could not be found, restored or scored."
            for name, count in doubts.items()
            if count
        ]
        notes = [*self.notes, *inexact]
        if len({frozenset(runs[0].nodes) for runs in self.lines.values()}) > 1:
            notes.append("These lines are not for the same tasks, so they cannot be compared.")
        return Curve(
            by=self.by,
            simulated=simulated,
            exact=not inexact,
            points=tuple(points),
            notes=tuple(notes),
        )


def curve(
    runs: str | Path | Sequence[str | Path],
    by: Measure = "iterations",
    budgets: Sequence[float] = (),
    **settings: Any,
) -> Curve:
    """Success against budget from saved runs, as `alpha curve` gives it. A notebook shows it as a plot.

    Args:
        runs: Runs, or comparisons. A comparison has a line for each variant.
        by: `iterations`, `calls` or `dollars`.
        budgets: By default, evenly spaced ones, as far as the run reaches.
        **settings: Those that the command takes, such as `envs`.
    """
    folders = [Path(each) for each in ([runs] if isinstance(runs, str | Path) else runs)]
    plan = run_anywhere(CurvePlan.of(folders, by, [*map(float, budgets)], settings, None))
    for audit in plan.audits:
        run_anywhere(audit.perform(lambda history, audited: None))
    return plan.curve()


def _by_line(folders: Sequence[Path], out: Path | None) -> dict[str, dict[Path, Path | None]]:
    """The seeds of a comparison's variant make one line. Several folders each get a numbered one in `out`."""
    lines: dict[str, dict[Path, Path | None]] = defaultdict(dict)
    for number, folder in enumerate(folders, 1):
        own = out / str(number) if out and len(folders) > 1 else out
        for run, outputs in runs_and_outputs(folder, own).items():
            of_variant = run != folder and run.name.startswith("seed-")
            name = str(run.parent if of_variant else run)
            if of_variant and (variant := variant_of(run)):
                name = variant if len(folders) == 1 else f"{run.parent.parent}: {variant}"
            lines[name][run] = outputs
    return lines


def _histories(run: Path, outputs: Path | None) -> Iterator[History]:
    return (journal.read(screens=False) for journal in journals(run, outputs))


async def _submissions(run: Path, outputs: Path | None, by: Measure, budgets: Sequence[float]) -> _Run:
    started = representative(journal.started() for journal in journals(run))
    if started.is_replay:
        raise InputError(f"{run} is a replay, and had no budget.")
    config, nodes = restricted(dict(started.config), ["search", "select", "env"], {}), {}
    for history in _histories(run, None):
        spending, last = Spending(history, by), history.tree.iterations
        found: dict[int, int | None] = {}
        for iterations in {*map(spending.iterations_for, budgets)} - {last}:
            try:
                found[iterations] = (await submitted(history, iterations, config)).id
            except NotRecorded:
                if _ran_straight_through(history):
                    raise _NoCurve(
                        f"under a smaller budget, {started.config.search} does what this "
                        "run never did, such as asking the judge to choose among fewer rollouts. "
                        "Only separate runs can show it, as with `alpha compare --vary max-calls=A,B`."
                    ) from None
                found[iterations] = UNKNOWN
        nodes[history.started.spec.task.id] = {
            budget: found.get(spending.iterations_for(budget)) for budget in budgets
        }
    return _Run(run, outputs, nodes)


def _ran_straight_through(history: History) -> bool:
    """If not, its journal may differ from what its strategy would do, through no fault of the strategy."""
    mishaps = history.damage or history.resumes or any(node.lost for node in history.tree.nodes)
    return history.started.spec.branching and not mishaps


def _audit(run: _Run, settings: dict[str, Any]) -> Audit:
    def wanted(history: History) -> list[Node]:
        ids = {*run.nodes[history.started.spec.task.id].values()}
        scored = history.chosen if history.ended.score is not None else None
        return [node for node in history.tree.nodes if node.id in ids and node is not scored]

    return Audit.of_nodes(run.folder, settings, wanted, run.outputs)


def _score(history: History, node: int | None) -> float | None:
    if node is None or (history.chosen and history.chosen.id == node and history.ended.score is not None):
        return history.ended.score
    return history.audit[node].score if node in history.audit else None
