"""Sample proposals from a node, and run each as a chunk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from alpha.search.agent import Agent
from alpha.search.chunk import Chunk
from alpha.search.duplicates import Chunks, first_duplicate
from alpha.search.events import Dropped
from alpha.search.node import Node
from alpha.search.protocols import Fault, Pool
from alpha.search.questions import Questions
from alpha.search.records import Proposal, Reflection
from alpha.search.settings import SearchSettings
from alpha.search.together import together
from alpha.search.tree import Tree


@dataclass(frozen=True)
class Sampler:
    """Its other fields are those of `Search`."""

    questions: Questions
    settings: SearchSettings
    agent: Agent
    pool: Pool
    tree: Tree
    last_try: Callable[[], bool]

    async def sample(
        self, node: Node, width: int, reflection: Reflection | None, *, thrifty: bool
    ) -> list[Chunk]:
        """When a node is widened, every sample is told what has been tried from it."""
        tried = tuple(child.steps[0].proposal for child in node.children)
        drawn: list[Chunk] = []

        def known() -> tuple[Proposal, ...]:
            return (*tried, *(chunk.first for chunk in drawn if chunk.first))

        async def draw(sample: int, told: tuple[Proposal, ...] | None) -> None:
            chunk = await self.draw(Chunk(self.pool, node, sample, thrifty), told, reflection)
            earlier, proposal = known(), chunk.first
            drawn.append(chunk)
            # Only the first step starts early. A later sample may still show it to be a duplicate.
            # A policy that acts needs the desktops itself.
            early = self.pool.looks_ahead and len(drawn) < width and not self.agent.policy.acts
            if (
                early
                and proposal
                and proposal.inputs
                and await first_duplicate(self.agent, proposal, earlier) is None
            ):
                self.pool.step_early(proposal.inputs)

        if self.settings.tell_siblings:
            for sample in range(width):
                await draw(sample, known())
        else:
            await together(draw(sample, tried or None) for sample in range(width))
        return sorted((chunk for chunk in drawn if chunk.first), key=lambda chunk: chunk.sample)

    async def draw(
        self, chunk: Chunk, told: tuple[Proposal, ...] | None, reflection: Reflection | None
    ) -> Chunk:
        """A sample's first proposal. If the policy has acted already, the whole chunk is run at once."""
        async with chunk.running():
            chunk.proposal = await self.questions.propose(chunk, told, reflection)
            if chunk.begun:
                await self._run_chunk(chunk, reflection)
        return chunk

    async def run_chunks(
        self, chunks: Sequence[Chunk], reflection: Reflection | None
    ) -> tuple[Chunks, tuple[Dropped, ...]]:
        """The steps that each sample took, if it took any, and the proposals that could not be taken."""

        async def run(chunk: Chunk) -> None:
            async with chunk.running():
                await self._run_chunk(chunk, reflection)

        acting = sum(bool(chunk.first and chunk.first.inputs) for chunk in chunks)
        await together(run(chunk) for chunk in chunks if not chunk.has_run)
        faults = [chunk.failure for chunk in chunks if isinstance(chunk.failure, Fault)]
        # One step may kill its desktop. When all do, the task is first resumed on other desktops.
        has_a_path = self.tree.root.children or any(chunk.steps for chunk in chunks)
        if faults and len(faults) >= acting and not (has_a_path and self.last_try()):
            raise faults[0]
        dropped = tuple(chunk.dropped for chunk in chunks if chunk.dropped)
        return {chunk.sample: tuple(chunk.steps) for chunk in chunks if chunk.steps}, dropped

    async def _run_chunk(self, chunk: Chunk, reflection: Reflection | None) -> None:
        rounds = min(self.settings.chunk, self.settings.max_steps - chunk.parent.depth)
        proposal = chunk.proposal
        while proposal and await chunk.take(proposal) and not proposal.ending and len(chunk.steps) < rounds:
            proposal = await self.questions.propose(chunk, None, reflection)
