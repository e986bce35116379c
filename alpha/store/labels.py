"""The rollouts that `alpha label` saves beside a journal, and the order that they give siblings."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, TypeAdapter

from alpha.record import Record
from alpha.redaction import Redacted
from alpha.search.calls import Called, Cancelled
from alpha.store.statistics import wilson

# Two siblings whose intervals both lie within this much are taken to be tied.
TIE = 0.35


class LabelSettings(Record):
    """The first line of a task's labels. A node's value means something only for one policy and horizon."""

    event: Literal["settings"] = "settings"
    settings: dict[str, JsonValue]


class Rollout(Record):
    event: Literal["rollout"] = "rollout"
    node: int
    number: int
    steps: int = 0
    score: float | None = Field(None, ge=0, le=1)
    """None after an `error`. Such a rollout is no failure, and is tried again by the next command."""
    error: Redacted | None = None


LabelEvent = Annotated[LabelSettings | Called | Cancelled | Rollout, Field(discriminator="event")]
LABEL_EVENT: TypeAdapter[LabelEvent] = TypeAdapter(LabelEvent)


class Value(Record):
    """The share of the rollouts from a node that succeeded."""

    successes: int
    rollouts: int
    value: float
    interval: tuple[float, float]
    """95%. For a path that has ended, it is the value itself."""

    @classmethod
    def of(cls, successes: int, rollouts: int, *, ended: bool) -> Self:
        value = successes / rollouts
        interval = (value, value) if ended else wilson(value, rollouts)
        return cls(successes=successes, rollouts=rollouts, value=value, interval=interval)

    def beats(self, other: "Value") -> bool:
        return self.interval[0] > other.interval[1]

    def in_doubt(self, other: "Value") -> bool:
        """Whether neither is known to be better, nor are they known to be close."""
        bounds = (*self.interval, *other.interval)
        return not (self.beats(other) or other.beats(self)) and max(bounds) - min(bounds) > TIE


def known_order(values: Sequence[Value | None]) -> list[bool | None]:
    """For each sibling: False if another beats it, or else True if it beats another, or else None."""
    known = [*filter(None, values)]

    def better(value: Value) -> bool | None:
        if any(other.beats(value) for other in known):
            return False
        return any(value.beats(other) for other in known) or None

    return [better(value) if value else None for value in values]
