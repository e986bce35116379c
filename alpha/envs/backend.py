"""What a kind of environment provides. This side knows the answers, so no search is given it."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Protocol

from pydantic import Field, JsonValue, StringConstraints

from alpha.actions import Action, Done, Fail, Size
from alpha.parts import Part
from alpha.record import Record
from alpha.search.events import Match
from alpha.search.records import Observation, Output, Task

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]
"""An id or an instruction in a task file."""
Restore = Literal["fork", "snapshot", "replay"]


class TaskSpec(Record):
    """A task, with the set-up and evaluator that only its backend reads."""

    task: Task
    """What the search is told."""
    definition: dict[str, JsonValue]
    """Whatever the backend needs to set the task up and score it. It is saved with the run."""
    env: str | None = Field(None, exclude=True)
    """The name of the only environment that it runs in, if there is one."""
    screen: Size | None = Field(None, exclude=True)
    """The size of its screenshots, if the settings do not decide that."""
    group: str | None = None
    """The group of domains in which it is reported."""
    branching: bool = True
    """False if some of its state is outside the environment, where no reset can restore it."""
    source: str = Field("", exclude=True)
    """Where it was read from, for messages. Its solutions are beside that file."""
    folder: Path | None = Field(None, exclude=True)
    """The absolute path of that file's folder, if the task needs other files from there."""
    files: dict[str, str] = {}
    """The SHA-256 of each of its input files, by name. If one changes, it is another task."""

    @property
    def content(self) -> object:
        # Two tasks with one id are the same task only if these are equal.
        return self.task.instruction, self.task.images, self.definition, self.files


class Platform(Record):
    """An environment's timings and abilities on this machine."""

    details: dict[str, str] = {}
    """Versions and the like. The summary records them, and they may not change when a run is resumed."""
    context: str = ""
    """The `context` of each task that has none of its own."""
    restore: Restore = "replay"
    """How a node is restored. For `fork` and `snapshot`, its environments must be `Forkable`."""
    no_fork: str = ""
    """Why that is not `fork`, if a fork was expected."""
    check_untouched: bool = False
    """Whether to refuse tasks that pass before any action, as those written for another machine may."""
    reads_answer: bool = True
    """False if `evaluate` ignores the answer that comes with a done."""
    viewable: bool = False
    """Whether its environments are `Viewable`."""
    reset_seconds: float = 5
    """For the dry run: how long a reset takes. If it is 0, no environment is restored ahead of need."""
    step_seconds: float = 1
    """For the dry run: how long a step takes."""
    scoring_seconds: float = 0
    """For the dry run: how long scoring takes."""


def describe_restore(restore: Restore, no_fork: str) -> str:
    return f"{restore}, since {no_fork}" if no_fork else restore


class Environment(Protocol):
    """One desktop, browser or other world, set up for one task. A search may run several at once."""

    @abstractmethod
    async def reset(self) -> Sequence[str] | None:
        """Go to the task's first state, starting the environment if need be.

        It may return warnings for the run to save, if the task can go on but was not set up as it asks.
        """

    @abstractmethod
    async def act(
        self, actions: Sequence[Action], seen: Observation | None = None
    ) -> Sequence[Output] | None:
        """Perform one step, and return when the screen has settled.

        If its backend `runs_code`, it returns an `Output` for each `Code` among the actions.

        Args:
            actions: The step's actions, in order. They never include done or fail.
            seen: In a replay, the state in which they were first performed. A slow desktop waits for it.
        """

    @abstractmethod
    async def observe(self) -> Observation:
        """The present state."""

    async def compare(self, recorded: Observation, upcoming: Sequence[Action] = ()) -> Match:
        """Check a restore. Returns `exact`, `equivalent` or `diverged`; by default, only equal states pass.

        Args:
            recorded: The state that the environment should now be in.
            upcoming: The next actions, whose targets matter most.
        """
        return "exact" if await self.observe() == recorded else "diverged"

    @abstractmethod
    async def evaluate(self, ending: Done | Fail | None) -> float:
        """The task's true score, from 0 to 1. This may change the state: a reset comes before any other use.

        Args:
            ending: How the path ended, or None if it was cut short.
        """

    async def close(self) -> None:
        """Release everything. This may be called at any time, and twice. A reset may follow."""
        return


class Checkpoint(Protocol):
    """A saved state of a `Forkable` environment."""

    @property
    def size(self) -> int:
        """The bytes that it takes on this machine's disk, or its share of what several have in common."""

    async def discard(self) -> None:
        """Delete it."""


class Forkable(Protocol):
    """What an `Environment` adds in order to be restored without a replay."""

    async def checkpoint(self) -> Checkpoint:
        """Save the whole state, running programs included, and carry on."""

    async def restore(self, checkpoint: Any) -> None:
        """Go to the state in `checkpoint`, starting the environment if need be.

        Under `fork` it may be any environment's checkpoint. Under `snapshot` it is this one's own.
        """


class Backend(Part):
    """A kind of environment, as `--env` names it. It reads tasks and creates an `Environment` for each."""

    # Its figures are labelled, it takes no model, and a comparison saves no journals.
    simulated: ClassVar[bool] = False
    # For a simulator: what takes the place of each policy, judge or reflector that calls a model.
    substitutes: ClassVar[Mapping[type, type]] = {}
    implied_by: ClassVar[str | None] = None
    """One of its settings. If it has an entry point, giving that setting chooses this environment."""
    runs_code: ClassVar[bool] = False
    """Whether its environments perform `Code` actions, isolated from this machine. `allow_code` needs it."""
    refuses_search: str | None = None
    """The reason to refuse a search of a task that cannot branch. With None, that task gets one rollout."""

    @abstractmethod
    def load(self, path: Path) -> list[TaskSpec]:
        """The tasks in `path`, a file or folder that the user named. Raise `InputError` for a bad one."""

    @abstractmethod
    def create(self, spec: TaskSpec, *, accessibility: bool) -> Environment:
        """An environment that has not started yet.

        Args:
            spec: Its task.
            accessibility: Whether its observations need to hold `elements`.
        """

    def obstacles(self, spec: TaskSpec) -> list[str]:
        """The reasons, if any, why the task `spec` cannot run here."""
        return []

    def check(self) -> Platform:
        """Raise `InputError` unless this machine can start an environment. Leave nothing running."""
        return Platform()

    async def start(self) -> None:
        """Prepare what its environments share, which a dry run skips. Raise `InputError` if that fails.

        This is called after `check` and before `create`, and may be called again.
        """

    async def close(self) -> None:
        """Release what its environments shared. This is called after the last of them has been closed."""

    def default_tasks(self) -> Path | None:
        """What to load if the user names no tasks."""
        return None

    def sample_task(self) -> TaskSpec | None:
        """A task that `alpha doctor` can start."""
        return None

    def diagnostics(self) -> Mapping[str, Callable[[], Awaitable[str]]]:
        """Further checks for `alpha doctor`, by name. Each returns what it found, or raises."""
        return {}

    def node_variables(self) -> Sequence[str]:
        """Prefixes of the secret variables that a Ray node needs. Raise `InputError` to refuse `--ray`."""
        return ()
