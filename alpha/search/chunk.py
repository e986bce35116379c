"""One sample's chunk while it is proposed and run. It leases a desktop only when it first needs one."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from alpha.search.events import Dropped
from alpha.search.node import Node
from alpha.search.protocols import Fault, Lease, Pool, Unreachable
from alpha.search.records import Proposal, Step


@dataclass
class Chunk:
    pool: Pool
    parent: Node
    sample: int
    thrifty: bool = False
    """Whether the budget has no second call for each of its proposals."""
    proposal: Proposal | None = None
    """The latest, which was not taken if there is a `failure`."""
    steps: list[Step] = field(default_factory=list)
    failure: Unreachable | Fault | None = None
    begun: bool = False
    """Whether the policy has acted on the desktop while it proposes the next step."""
    _lease: Lease | None = None
    _stack: AsyncExitStack = field(default_factory=AsyncExitStack)

    @property
    def first(self) -> Proposal | None:
        return self.steps[0].proposal if self.steps else self.proposal

    @property
    def has_run(self) -> bool:
        return bool(self.steps or self.failure)

    @property
    def dropped(self) -> Dropped | None:
        """A fault's own message may hold a secret. The pool has journaled a redacted copy."""
        if not (self.failure and self.proposal):
            return None
        problem = (
            "a second desktop failed at it too" if isinstance(self.failure, Fault) else str(self.failure)
        )
        return Dropped(sample=self.sample, proposal=self.proposal, problem=problem)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Around whatever may act. It gives the desktop back, and keeps a failure instead of raising it."""
        try:
            async with self._stack:
                yield
        except (Unreachable, Fault) as failure:
            self.failure = failure
        finally:
            self._lease = None

    async def begin(self, part: Proposal) -> Step:
        self.proposal, self.begun = part, True
        return await (await self._leased(None)).begin(part)

    async def take(self, proposal: Proposal) -> bool:
        """Take a step, and return whether it had any effect that can be seen."""
        self.proposal = proposal
        before = self.steps[-1].observation if self.steps else self.parent.observation
        if proposal.inputs or self.begun:
            step = await (await self._leased(proposal)).step(proposal)
        else:
            step = Step(proposal=proposal, observation=before)
        self.steps.append(step)
        self.begun = False
        return step.observation != before or bool(step.outputs)

    async def _leased(self, upcoming: Proposal | None) -> Lease:
        if not self._lease:
            id = self.parent.chunk_id(self.sample)
            lease = self.pool.at(self.parent, upcoming.inputs if upcoming else (), id)
            self._lease = await self._stack.enter_async_context(lease)
        return self._lease
