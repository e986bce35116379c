"""The events that frame a task's search, and the fold that turns all of its events into its history."""

import os
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import ConfigDict, Field

from alpha.envs.backend import Restore, TaskSpec
from alpha.envs.inspection import Check
from alpha.record import Record
from alpha.redaction import Redacted
from alpha.search.calls import Called, Cancelled, Failed, Role
from alpha.search.display import tree_as_html
from alpha.search.events import Expanded, Restored, Rooted, SearchEvent, Setback, Stop, Travel
from alpha.search.node import Node
from alpha.search.settings import SearchSettings
from alpha.search.stopwatch import Timed
from alpha.search.tree import BackupRule, Tree
from alpha.store.labels import LabelEvent

FORMAT = 1
VERSION = version("agent-alpha")

Status = Literal["scored", "error", "interrupted"]


class SavedSettings(SearchSettings):
    """A run's settings as plain data. All but the search's are read as attributes, unchecked."""

    model_config = ConfigDict(extra="allow")

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class RolePart(Record):
    part: str
    model: str
    """The role's chat model. If the part calls none, its own name or its simulator's."""
    records_cost: bool
    """Whether the part is known to record every call that costs anything."""


class Declared(Record):
    """What a run's parts declared about themselves. It is saved, so that a reader loads none of them."""

    branches: bool
    scores_steps: bool
    reads_answer: bool
    roles: dict[Role, RolePart]
    """The part that plays each role that the run uses."""
    may_change: tuple[str, ...]
    """The settings that may change when the run is resumed."""
    secrets: tuple[str, ...] = ()
    """The secret settings that were given. Their values are never saved."""
    viewable: bool = True
    """False if `alpha open` is known not to work with its environment."""


class Started(Record):
    """The first line of a journal: all that is needed to run the task again."""

    event: Literal["started"] = "started"
    format: int = FORMAT
    version: str
    config: SavedSettings
    declared: Declared
    spec: TaskSpec
    platform: dict[str, str] = {}
    restore: Restore = "replay"
    no_fork: str = ""
    prompts: dict[Role, str] = {}
    """Each role's instructions, the user's or the built-in ones, as they were written."""
    code: dict[str, str] = {}
    """A hash of each of the user's own parts, and of the files that they read."""
    tasks: int | None = None
    """The number of tasks in the run, so that a missing journal is noticed."""
    added: bool = False
    """Whether it joined a run that had begun. `tasks` then counts it and those before it."""
    task_file: tuple[str, ...] = ()
    """For a task that needs files beside its own: its path from the run's folder, and its absolute path."""

    def located(self, run: Path) -> TaskSpec:
        """The task, with the folder that its files are in now, if that can be found."""
        files = (run.absolute() / path for path in self.task_file)
        # Path.is_file would raise in a folder that this user may not read.
        file = next(filter(os.path.isfile, files), None)
        return self.spec.model_copy(update={"folder": file.parent, "source": str(file)} if file else {})

    def same_as(self, other: "Started") -> bool:
        """Whether they differ in nothing but the size of their run."""
        return self.model_dump(exclude={"tasks", "added"}) == other.model_dump(exclude={"tasks", "added"})

    @property
    def is_replay(self) -> bool:
        return not self.declared.roles

    @property
    def simulated(self) -> bool:
        return self.platform.get("figures") == "simulated"


def representative(starts: Iterable[Started]) -> Started:
    """A task that has its run's own settings. One that cannot branch has those of a single rollout."""
    return max(starts, key=lambda start: start.spec.branching)


class Resumed(Record):
    """The task was resumed. These replace the fields that it was started with."""

    event: Literal["resumed"] = "resumed"
    version: str
    config: SavedSettings
    declared: Declared
    restore: Restore
    no_fork: str = ""
    code: dict[str, str] = {}
    task_file: tuple[str, ...] = ()


RENEWED = Resumed.model_fields.keys() - {"event"}


class Warned(Record):
    """The task was not set up quite as it asks, and went on all the same."""

    event: Literal["warned"] = "warned"
    warning: Redacted


class Chosen(Record):
    """The search submitted a path. If that cannot be restored, another of these follows."""

    event: Literal["chosen"] = "chosen"
    node: int
    stop: Stop


class Checked(Record):
    """A replay was scored, and its environment said how."""

    event: Literal["checked"] = "checked"
    checks: tuple[Check, ...]


class Ended(Record):
    event: Literal["ended"] = "ended"
    status: Status
    score: float | None = Field(None, ge=0, le=1)
    error: Redacted | None = None
    traceback: Redacted | None = None
    unreachable: bool = False
    """Whether the error was that no path could be restored."""


class Audited(Record):
    """A node's true score, found after the search. It is kept beside the journal, which it never changes."""

    node: int
    score: float | None = Field(None, ge=0, le=1)
    """None if the node could not be restored, or after an `error`."""
    error: str | None = None


Event = Annotated[
    Started | Resumed | Warned | SearchEvent | Chosen | Checked | Ended, Field(discriminator="event")
]


class History:
    """Everything that is known about one task of a run, while it runs or afterwards."""

    def __init__(self, started: Started, backup: BackupRule | None = None) -> None:
        self.started = started
        """The journal's first event, with the task in `spec.task` and the settings in `config`."""
        self.ended = Ended(status="interrupted")
        """The task's `status`, with its `score` or `error`."""
        self.timed = Timed()
        self.setbacks: list[Setback] = []
        self.warnings: list[str] = []
        self.checks: tuple[Check, ...] = ()
        self.travels: list[Travel] = []
        # Every call, even those of a tree that had to be given up.
        self.paid: list[Called] = []
        self.cancelled: list[Cancelled] = []
        # The cost of `paid`, which is None if that of any is unknown, and the roles that made them.
        self.cost_usd: float | None = 0
        self.callers: set[Role] = set()
        # What is wrong with its saved files, if anything.
        self.damage: str | None = None
        self.trees = 0
        self.resumes = 0
        # Only for a journal that holds no values.
        self.backup = backup
        self._start_tree()

    def _start_tree(self) -> None:
        self.tree = Tree(self.started.config, self.backup)
        """The search's tree."""
        self.events: list[SearchEvent] = []
        self.failures: list[Failed] = []
        self.chosen: Node | None = None
        """The node that was submitted, if the search got that far."""
        self.stop: Stop | None = None
        self.audit: dict[int, Audited] = {}
        """What `alpha audit` found, by node id. Each entry has a `score` or an `error`."""
        # What `alpha label` has saved.
        self.labels: list[LabelEvent] = []

    @property
    def calls(self) -> list[Called]:
        """The model calls that went into the tree."""
        return [event for event in self.events if isinstance(event, Called)]

    @property
    def expansions(self) -> list[Expanded]:
        """The `expanded` events, one for each iteration."""
        return [event for event in self.events if isinstance(event, Expanded)]

    @property
    def restores(self) -> list[Restored]:
        """The `restored` events: one for each time that an environment was checked against a node."""
        return [travel for travel in self.travels if isinstance(travel, Restored)]

    def _repr_html_(self) -> str | None:
        return tree_as_html(self.tree.root, self.chosen or self.tree.root) if self.tree.nodes else None

    def apply(self, event: Event) -> None:
        match event:
            case Started():
                raise ValueError("a task starts only once")
            case Resumed():
                renewed = {name: getattr(event, name) for name in RENEWED}
                self.started = self.started.model_copy(update=renewed)
                self.ended = Ended(status="interrupted")
                self.chosen = self.stop = None
                self.resumes += bool(self.trees)
            case Warned():
                self.warnings.append(event.warning)
            case Chosen():
                self.chosen, self.stop = self.tree.nodes[event.node], event.stop
            case Checked():
                self.checks = event.checks
            case Ended():
                self.ended = event
            case _:
                self._note(event)
                self.events.append(event)
                self.tree.apply(event)

    def _note(self, event: SearchEvent) -> None:
        match event:
            case Rooted():
                self.trees += 1
                self._start_tree()
            case Called():
                self.paid.append(event)
                self.callers.add(event.key.role)
                known = self.cost_usd is not None and event.cost_usd is not None
                self.cost_usd = (self.cost_usd or 0) + (event.cost_usd or 0) if known else None
            case Cancelled():
                self.cancelled.append(event)
            case Failed():
                self.failures.append(event)
            case Travel():
                self.travels.append(event)
            case Setback():
                self.setbacks.append(event)
            case Timed():
                self.timed = event
