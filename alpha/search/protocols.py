"""What a search needs from the pool of environments. It can take steps, and cannot score a task."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from alpha.actions import Action
from alpha.search.node import ChunkId, Node
from alpha.search.records import Observation, Proposal, Step


class Lease(Protocol):
    """The sole use of an environment, for a while."""

    async def step(self, proposal: Proposal) -> Step:
        """Perform its inputs, then observe. Raises `Fault` if a second environment fails at it too."""

    async def begin(self, proposal: Proposal) -> Step:
        """Take the first part of a step. The next `step` completes it, and returns all the parts as one."""


async def take(lease: Lease, proposal: Proposal, state: Observation) -> Step:
    """The step from `state`. A bare done or fail leaves that as it is."""
    return await lease.step(proposal) if proposal.inputs else Step(proposal=proposal, observation=state)


class Desktop(Protocol):
    """A throwaway copy of a candidate's state. It is restored at the first step, and is never scored."""

    async def step(self, proposal: Proposal) -> Step:
        """Perform the proposal's actions on the copy. The step is journaled, and counts against the budget.

        Args:
            proposal: It may hold `Code` only if the run allows that.

        Raises:
            Unreachable: If the state cannot be copied, or the copy has died.
        """


class Unreachable(Exception):
    """Every attempt to bring an environment to a node ended in some other state."""


class Fault(Exception):
    """Raise this when an environment has died or hung. It is then replaced, and the search continues."""


class Pool(Protocol):
    @property
    def branching(self) -> bool:
        """False if a state can never be restored, so that there are no copies of one."""

    @property
    def looks_ahead(self) -> bool:
        """Whether there is any point in calling `step_early`."""

    def at(
        self, node: Node, upcoming: Sequence[Action] = (), chunk: ChunkId | None = None
    ) -> AbstractAsyncContextManager[Lease]:
        """An environment in the node's state. Raises `Unreachable` rather than lease one that is not.

        The steps that are taken on it belong to `chunk`. Without one, they lead to no node's state.
        """

    def on_expand(self, node: Node, width: int) -> None:
        """This node is being expanded, and up to `width` steps will be taken from it."""

    def on_follow(self, node: Node) -> None:
        """The search is continuing one path from this node, and may soon go back a few steps."""

    def step_early(self, inputs: tuple[Action, ...]) -> None:
        """This is probably one of those steps, and may be taken now if an environment is ready."""

    def on_proposed(self, steps: Sequence[tuple[Action, ...]]) -> None:
        """These are the steps. Each is about to be asked for, through `at`."""

    def pin(self, nodes: Sequence[Node]) -> None:
        """Keep the environments that are at these nodes there, most important first, until the next call."""
