"""What an experiment finds: verdicts, and the points of its plots."""

from collections.abc import Sequence
from typing import Self

from pydantic import computed_field

from alpha.record import Record
from theory.bandit import Bandit
from theory.estimate import Estimate
from theory.indices import STANDARD_UCT


class Check(Record):
    """A measured value against its bound."""

    name: str
    measured: Estimate
    bound: float
    floor: float | None = None
    """A lower limit that the value must also exceed."""
    should_hold: bool = True
    """False for a control, which breaks an assumption on purpose."""
    remark: str = ""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def holds(self) -> bool | None:
        """Whether the whole interval is within the limits. None if it straddles one of them."""
        floor = float("-inf") if self.floor is None else self.floor
        if floor < self.measured.low and self.measured.high <= self.bound:
            return True
        if self.measured.high <= floor or self.bound < self.measured.low:
            return False
        return None


class Skipped(Record):
    """A check that does not apply to the settings. The settings alone decide that, never a result."""

    name: str
    reason: str


class Point(Record):
    """One measured value in a plot."""

    panel: str
    series: str
    x: float
    measured: Estimate
    bound: float | None = None
    paper: float | None = None


Finding = Check | Skipped | Point


class Report(Record):
    """Everything that `alpha regret` or `examine` measured."""

    simulated: bool = True
    bandit: Bandit
    variance: float
    reach: float
    standard_uct: str = STANDARD_UCT
    """The index whose regret is the denominator of every ratio."""
    own: tuple[str, ...] = ()
    """The flags that named a user's functions, such as "--index my_bandit:index"."""
    checks: tuple[Check, ...]
    skipped: tuple[Skipped, ...]
    points: tuple[Point, ...]

    @classmethod
    def of(cls, bandit: Bandit, variance: float, reach: float, found: Sequence[Finding]) -> Self:
        """Sort findings by their kind, with the claims before the controls."""
        checks = sorted((each for each in found if isinstance(each, Check)), key=lambda c: not c.should_hold)
        return cls(
            bandit=bandit,
            variance=variance,
            reach=reach,
            checks=tuple(checks),
            skipped=tuple(each for each in found if isinstance(each, Skipped)),
            points=tuple(each for each in found if isinstance(each, Point)),
        )

    @property
    def passed(self) -> bool:
        """Whether every claim holds and every control breaks."""
        return all(check.holds == check.should_hold for check in self.checks)
