"""Interpret an audit's scores: which nodes lead to success, and why a task failed."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Literal

from pydantic import computed_field

from alpha.record import Record
from alpha.search.node import Node
from alpha.store.history import History
from alpha.store.labels import Rollout, Value

# Some evaluators measure similarity, and score a correct result slightly below 1.
SUCCESS = 0.9

Finding = Literal[
    "solved", "not_found", "passed_over", "wrongly_confirmed", "bad_restore", "unfinished", "not_audited"
]
DESCRIPTIONS: dict[Finding, str] = {
    "solved": "solved",
    "not_found": "policy: no explored path succeeded",
    "passed_over": "judge: a path succeeded, and was passed over",
    "wrongly_confirmed": "judge: it confirmed a path that fails, which ended the search",
    "bad_restore": "restore: a desktop did not repeat its path",
    "unfinished": "the search did not finish",
    "not_audited": "not audited",
}
Cause = Literal["policy", "judge", "restore"]
CAUSES: dict[Finding, Cause] = {
    "not_found": "policy",
    "passed_over": "judge",
    "wrongly_confirmed": "judge",
    "bad_restore": "restore",
}


def ends(history: History) -> list[Node]:
    """The nodes that an audit scores unless it is asked for all: the chosen one, and every leaf."""
    leaves = (node for node in history.tree.nodes if not node.children and node is not history.chosen)
    return [*filter(None, [history.chosen]), *leaves]


def was_audited(history: History) -> bool:
    """A curve saves scores too, but only of the nodes that the judge preferred, which is a biased sample."""
    return bool(history.audit) and all(node.id in history.audit for node in ends(history))


def true_scores(history: History) -> dict[Node, float]:
    return {history.tree.nodes[id]: a.score for id, a in history.audit.items() if a.score is not None}


def labels(history: History) -> dict[Node, bool]:
    """Whether a node leads to success, where that is known.

    Only a path that has ended is known to fail. Any other might have been continued to success.
    """
    scores = true_scores(history)
    known = {node: False for node in scores if node.ending}
    for node in (node for node, score in scores.items() if score >= SUCCESS):
        known |= dict.fromkeys(node.lineage(), True)
    return known


def rollout_values(history: History) -> dict[Node, Value]:
    """The value of each node that `alpha label` has continued."""
    outcomes: dict[int, dict[int, bool]] = defaultdict(dict)
    for each in history.labels:
        if isinstance(each, Rollout) and each.score is not None:
            outcomes[each.node][each.number] = each.score >= SUCCESS
    tried = ((node, outcomes[node.id].values()) for node in history.tree.nodes if node.id in outcomes)
    return {node: Value.of(sum(all_of), len(all_of), ended=bool(node.ending)) for node, all_of in tried}


class TaskAudit(Record):
    id: str
    score: float | None
    """The score that the run itself got."""
    upper_bound: float
    """The best true score of any node, which the search had no way to know."""
    finding: Finding
    chosen: int | None
    successes: tuple[int, ...]
    audited: int
    unrestored: int
    """The nodes that the audit could not restore. Any of them might have succeeded."""
    errors: tuple[str, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def cause(self) -> Cause | None:
        """The part to look at, for a task that failed."""
        return CAUSES.get(self.finding)

    @property
    def description(self) -> str:
        leaves = f"{self.unrestored} {'leaf' if self.unrestored == 1 else 'leaves'}"
        unknown = f", but {leaves} could not be restored" * bool(
            self.unrestored and self.finding == "not_found"
        )
        return DESCRIPTIONS[self.finding] + unknown

    @classmethod
    def of(cls, history: History) -> "TaskAudit":
        scores, audits = true_scores(history), history.audit.values()
        successes = [node for node, score in scores.items() if score >= SUCCESS]
        return cls(
            id=history.started.spec.task.id,
            score=history.ended.score,
            upper_bound=max([history.ended.score or 0, *scores.values()]),
            finding=_finding(history, successes),
            chosen=history.chosen.id if history.chosen else None,
            successes=tuple(sorted(node.id for node in successes)),
            audited=len(scores),
            unrestored=sum(audited.score is None and not audited.error for audited in audits),
            errors=tuple(sorted({audited.error for audited in audits if audited.error})),
        )


def _finding(history: History, successes: list[Node]) -> Finding:
    ended, chosen = history.ended, history.chosen
    if ended.score is None or chosen is None:
        return "bad_restore" if ended.unreachable else "unfinished"
    if ended.score >= SUCCESS:
        return "solved"
    if chosen in successes or (successes and all(node.lost for node in successes)):
        return "bad_restore"
    if successes:
        return "passed_over"
    if any(node.id not in history.audit or history.audit[node.id].error for node in ends(history)):
        return "not_audited"
    if history.audit[chosen.id].score is None:
        return "bad_restore"
    return "wrongly_confirmed" if history.stop == "confirmed" else "not_found"


class Findings(Record):
    """The outcome of `audit`. Its attributes are the keys of `alpha audit --json`."""

    success_rate: float
    """The success rate that the run itself got. An audit never changes it."""
    upper_bound: float
    """The success rate if the best audited node had always been chosen. The search did not achieve it."""
    tasks: tuple[TaskAudit, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def causes(self) -> dict[Cause, int]:
        """The number of tasks that failed for each cause."""
        return {cause: sum(task.cause == cause for task in self.tasks) for cause in CAUSES.values()}

    @property
    def description(self) -> str:
        counts = ", ".join(f"{cause} {count}" for cause, count in self.causes.items())
        unsure = sum(task.cause == "policy" and task.unrestored > 0 for task in self.tasks)
        doubt = f" In {unsure} of the policy's, some leaves could not be restored, and might have succeeded."
        return f"Failed tasks by cause: {counts}.{doubt * bool(unsure)}"

    @classmethod
    def of(cls, audits: Iterable[TaskAudit]) -> "Findings":
        tasks = tuple(audits)
        rate, bound = fmean(task.score or 0 for task in tasks), fmean(task.upper_bound for task in tasks)
        return cls(success_rate=rate, upper_bound=bound, tasks=tasks)
