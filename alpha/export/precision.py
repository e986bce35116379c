"""The precision of the judge's filter before true scores overrule it, measured against an audit."""

from dataclasses import dataclass, field

from alpha.export.filters import ByJudge
from alpha.export.truth import Truth
from alpha.record import Record
from alpha.store.findings import SUCCESS, was_audited
from alpha.store.history import History
from alpha.store.share import Share

# A record's task, and whether its label was right, if that is known.
Outcome = tuple[str, bool | None]


class Precision(Record):
    passed: int
    """How many paths or pairs passed the judge's filter."""
    checked: int
    """How many of those the audit shows to be right or wrong."""
    right: int
    precision: float | None
    interval: tuple[float, float] | None


@dataclass
class PrecisionCounter:
    """Holds the outcome of each path and each pair that passed."""

    judge: ByJudge
    paths: list[Outcome] = field(default_factory=list)
    pairs: list[Outcome] = field(default_factory=list)

    def add(self, history: History, truth: Truth) -> None:
        # Without an audit only the chosen path has a true score, which would overstate the precision.
        scores, outcomes = (truth.scores, truth.outcomes) if was_audited(history) else ({}, {})
        task = history.started.spec.task.id
        for node in self.judge.accepted_paths(history):
            self.paths.append((task, scores[node] >= SUCCESS if node in scores else None))
        for pair in self.judge.accepted_pairs(history):
            wins = [outcomes[node] >= SUCCESS for node in pair if node in outcomes]
            # If both succeeded or both failed, either order is as good.
            self.pairs.append((task, wins[0] if sorted(wins) == [False, True] else None))


def precision(outcomes: list[Outcome]) -> Precision:
    known = [(task, right) for task, right in outcomes if right is not None]
    share = Share.of(known)
    return Precision(
        passed=len(outcomes),
        checked=len(known),
        right=sum(right for _, right in known),
        precision=share.value if share else None,
        interval=share.interval if share else None,
    )
