"""The events that frame a task's search, and the fold that turns all of its events into its history."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from alpha.envs.backend import TaskSpec
from alpha.record import Record
from alpha.runs.config import Config
from alpha.search.calls import Called, Role
from alpha.search.events import Compared, Expanded, Prepared, Restored, SearchEvent, Setback, Stop
from alpha.search.node import Node
from alpha.search.stopwatch import Activity
from alpha.search.tree import Tree

FORMAT = 1

Status = Literal["scored", "error", "interrupted"]


class Started(Record):
    """The first line of a journal: all that is needed to run the task again."""

    event: Literal["started"] = "started"
    format: int = FORMAT
    version: str
    config: Config
    spec: TaskSpec
    platform: dict[str, str] = Field(default_factory=dict)
    restore: str = "replay"
    """The quickest way back that the run has and, if forks were expected, why it has none."""
    prompts: dict[Role, str] = Field(default_factory=dict)
    """Each role's instructions, the user's or the built-in ones, as they were written."""


class Chosen(Record):
    """The search handed in a path. If that cannot be restored, another of these follows."""

    event: Literal["chosen"] = "chosen"
    node: int
    stop: Stop


class Timed(Record):
    """Where the task's time went."""

    event: Literal["timed"] = "timed"
    seconds: dict[Activity, float]


class Ended(Record):
    event: Literal["ended"] = "ended"
    status: Status
    score: float | None = Field(None, ge=0, le=1)
    error: str | None = None
    traceback: str | None = None
    seconds: float = 0


class Audited(Record):
    """A node's true score, found after the search. It is kept beside the journal, which it never changes."""

    node: int
    score: float | None = Field(None, ge=0, le=1)
    """None if the node could not be restored, or after an `error`."""
    error: str | None = None


Event = Annotated[Started | SearchEvent | Chosen | Timed | Ended, Field(discriminator="event")]


@dataclass
class History:
    """Everything that is known about one task of a run, while it runs or afterwards."""

    started: Started
    tree: Tree = field(init=False)
    calls: list[Called] = field(default_factory=list)
    expansions: list[Expanded] = field(default_factory=list)
    comparisons: list[Compared] = field(default_factory=list)
    restores: list[Restored] = field(default_factory=list)
    preparations: list[Prepared] = field(default_factory=list)
    setbacks: list[Setback] = field(default_factory=list)
    time: dict[Activity, float] = field(default_factory=dict)
    chosen: Node | None = None
    stop: Stop | None = None
    ended: Ended = field(default_factory=lambda: Ended(status="interrupted"))
    audit: dict[int, Audited] = field(default_factory=dict)
    """By node."""

    def __post_init__(self) -> None:
        self.tree = Tree(self.started.config)

    def apply(self, event: Event) -> None:
        match event:
            case Started():
                raise ValueError("a task starts only once")
            case Called():
                self.calls.append(event)
                self.tree.apply(event)
            case Restored():
                self.restores.append(event)
                self.tree.apply(event)
            case Prepared():
                self.preparations.append(event)
                self.tree.apply(event)
            case Setback():
                self.setbacks.append(event)
            case Timed():
                self.time = event.seconds
            case Chosen():
                self.chosen, self.stop = self.tree.nodes[event.node], event.stop
            case Compared():
                self.comparisons.append(event)
            case Ended():
                self.ended = event
            case Expanded():
                self.expansions.append(event)
                self.tree.apply(event)
            case _:
                self.tree.apply(event)
