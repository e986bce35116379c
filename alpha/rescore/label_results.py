"""What `alpha label` reports."""

from collections.abc import Iterable

from alpha.record import Record
from alpha.rescore.label import judged_sets
from alpha.search.calls import Called, Cancelled
from alpha.store.findings import rollout_values
from alpha.store.history import History
from alpha.store.labels import Rollout, Value, known_order
from alpha.store.summary import total_cost


class Sibling(Value):
    node: int
    better: bool | None
    """False if another sibling is known to be better, and otherwise True if this one is. None if neither."""


class LabelledSet(Record):
    parent: int
    siblings: tuple[Sibling, ...]

    @property
    def ordered(self) -> bool:
        return any(sibling.better for sibling in self.siblings)


class TaskLabels(Record):
    id: str
    sets: tuple[LabelledSet, ...]
    rollouts: int
    model_calls: int
    cancelled_calls: int
    cost_usd: float | None
    errors: tuple[str, ...]
    """Those of the rollouts that have not been taken successfully since."""

    @classmethod
    def of(cls, history: History) -> "TaskLabels":
        values, sets = rollout_values(history), []
        for nodes in judged_sets(history):
            if known := [node for node in nodes if node in values]:
                order = zip(known, known_order([values[node] for node in known]), strict=True)
                siblings = tuple(Sibling(node=n.id, better=better, **dict(values[n])) for n, better in order)
                sets.append(LabelledSet(parent=(nodes[0].parent or nodes[0]).id, siblings=siblings))
        calls = [each for each in history.labels if isinstance(each, Called)]
        latest = {(each.node, each.number): each for each in history.labels if isinstance(each, Rollout)}
        return cls(
            id=history.started.spec.task.id,
            sets=tuple(sets),
            rollouts=sum(value.rollouts for value in values.values()),
            model_calls=len(calls),
            cancelled_calls=sum(isinstance(each, Cancelled) for each in history.labels),
            cost_usd=total_cost(call.cost_usd for call in calls),
            errors=tuple(sorted({each.error for each in latest.values() if each.error})),
        )


class Labels(Record):
    simulated: bool
    tasks: tuple[TaskLabels, ...]
    stopped: str | None = None
    """Why the labelling halted before its end."""

    @classmethod
    def of(cls, histories: Iterable[History], stopped: str | None) -> "Labels":
        labelled = [(each.started.simulated, TaskLabels.of(each)) for each in histories if each.labels]
        simulated = any(simulated for simulated, _ in labelled)
        return cls(simulated=simulated, tasks=tuple(task for _, task in labelled), stopped=stopped)
