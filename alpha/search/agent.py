"""The agent's parts: a policy proposes steps, a judge scores them, and a reflector gives advice."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from alpha.errors import InputError
from alpha.parts import Part
from alpha.search.calls import Call
from alpha.search.node import Node
from alpha.search.records import Observation, Path, Proposal, Reflection, Step, Task, Verdict
from alpha.search.settings import SearchSettings
from alpha.search.tree import Tree


class AgentPart(Part):
    """The base of `Policy`, `Judge` and `Reflector`.

    Args:
        resources: The run's `Resources`.
    """

    uses_model: ClassVar[bool | None] = None
    """False if it is free. True if it calls a model, any model, and records every call. With None, its cost
    is unknown unless it records some call."""
    reads_elements: bool = False
    """Whether it needs the accessibility tree, whatever `observation` is set to."""
    extra_tokens: ClassVar[int] = 0
    """For the dry run's cost: the tokens in a typical call beyond an ordinary prompt and its screens."""

    def __init__(self, resources: Any) -> None:
        super().__init__(resources.settings)

    def screens_per_call(self, width: int) -> int:
        """For the dry run's cost: how many screens a typical call shows, with `width` siblings."""
        return 1


class Policy(AgentPart):
    """Proposes the next step."""

    calls_per_step: ClassVar[int] = 1
    """The most model calls for one proposal, not counting retries."""
    # Whether it calls models of its own, whose number and prices nobody knows beforehand.
    own_models: ClassVar[bool] = False
    # Whether its actions are programs for a guest.
    needs_guest: ClassVar[bool] = False
    # Whether it may use `call.act`.
    acts: bool = False
    # Whether it needs each observation's `packed_xml`.
    reads_xml: bool = False
    # One of its settings. If it has an entry point, giving that setting chooses this policy.
    implied_by: ClassVar[str | None] = None

    def code_hashes(self) -> dict[str, str]:
        # Those of the user's code that it runs in another process, once the run's resources are checked.
        return {}

    def forget(self, task: Task) -> None:
        # Release whatever it holds for a task whose search has stopped.
        return

    @abstractmethod
    async def propose(self, call: Call, path: Path, reflection: Reflection | None) -> Proposal | None:
        """Sample one step. Returns None if there is no usable one.

        Args:
            call: The task, this sample's key, and the accounting for model calls.
            path: The steps so far.
            reflection: The reflector's advice, if there is any.
        """


class Judge(AgentPart):
    """Scores sibling chunks."""

    compares: ClassVar[bool] = True
    """False if it judges each chunk by itself. A trial then has no need to ask it in a second order."""
    uses_desktop: ClassVar[bool] = False
    """True if it acts on `call.desktop`. A trial, which has none to lend, then says so."""
    calls_for_endings: int = 0
    """The most calls beyond `calls` that it makes when some chunk ends in done or fail."""

    @abstractmethod
    async def judge(self, call: Call, path: Path, chunks: Sequence[Sequence[Step]]) -> Sequence[Verdict]:
        """Give a verdict on each chunk, in order.

        Args:
            call: The task, this call's key, and the accounting for model calls.
            path: The steps that lead to the chunks' parent.
            chunks: Each sibling's steps. An empty chunk is an anchor, and stands for `path` itself.
        """

    def calls(self, lengths: Sequence[int]) -> int:
        """How many model calls `judge` makes for chunks with these numbers of steps, not counting retries."""
        return 1

    async def review(self, call: Call, path: Path, chunks: Sequence[Sequence[Step]]) -> Sequence[Verdict]:
        """Score whether the path is still sound, at its end and then after each chunk. `long` asks this.

        It looks for a fall in the scores. By default they are those of `judge`, in one question.

        Args:
            call: The task, this call's key, and the accounting for model calls.
            path: The steps before the stretch that is to be reviewed.
            chunks: That stretch. Each begins where `path` ends, and is longer than the one before.
        """
        return await self.judge(call, path, [(), *chunks])

    def screens_per_call(self, width: int) -> int:
        return 1 + width


class Reflector(AgentPart):
    """Reads the whole tree, and advises the policy."""

    @abstractmethod
    async def reflect(self, call: Call, tree: Tree, node: Node) -> Reflection | None:
        """Give advice for one expansion, or None.

        Args:
            call: The task, this call's key, and the accounting for model calls.
            tree: The search so far.
            node: The node that is about to be expanded.
        """

    def screens_per_call(self, width: int) -> int:
        return 3


@dataclass(frozen=True)
class Agent:
    policy: Policy
    judge: Judge
    reflector: Reflector | None
    duplicates: Callable[[Proposal, Proposal], Awaitable[bool]] | None
    merges: Callable[[Observation, Sequence[Step], Sequence[Step]], bool] | None = None
    """Whether two chunks from one state did the same."""


def permitted(proposal: Proposal, settings: SearchSettings) -> Proposal:
    """Raises `InputError` for code that the run does not allow. A model's reply is refused before this."""
    if proposal.runs_code and not settings.allow_code:
        raise InputError("A policy or judge asked to run code, which needs --allow-code.")
    return proposal


async def verdicts_of(
    judge: Judge, call: Call, path: Path, chunks: Sequence[Sequence[Step]]
) -> Sequence[Verdict]:
    verdicts = await judge.judge(call, path, chunks)
    require_one_each(verdicts, chunks)
    return verdicts


def require_one_each(verdicts: Sequence[Verdict], candidates: Sequence[object]) -> None:
    if len(verdicts) != len(candidates):
        raise ValueError(f"the judge gave {len(verdicts)} verdicts on {len(candidates)} candidates")
