"""Put a question to the policy, judge or reflector, with its key, its budget and its record."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from alpha.search.agent import Agent, Reflector, permitted, verdicts_of
from alpha.search.budget import Budget
from alpha.search.calls import Call, Called, CallKey, Cancelled, Role
from alpha.search.chunk import Chunk
from alpha.search.copies import Copies
from alpha.search.events import SearchEvent
from alpha.search.node import Node
from alpha.search.protocols import Pool
from alpha.search.records import Proposal, Reflection, Task, Verdict
from alpha.search.resume import ResumeLog
from alpha.search.settings import SearchSettings
from alpha.search.stopwatch import Activity, Stopwatch
from alpha.search.tree import Tree

T = TypeVar("T")


class UnfinishedStep(Exception):
    """It makes the task an error. A second attempt from a reset would flatter a baseline."""


@dataclass(frozen=True)
class Questions:
    """Its fields are those of `Search`."""

    task: Task
    settings: SearchSettings
    agent: Agent
    pool: Pool
    tree: Tree
    budget: Budget
    emit: Callable[[SearchEvent], None]
    stopwatch: Stopwatch
    log: ResumeLog
    admit: Callable[[], None]
    flush: Callable[[], Awaitable[None]]

    async def propose(
        self, chunk: Chunk, told: tuple[Proposal, ...] | None, reflection: Reflection | None
    ) -> Proposal | None:
        node = chunk.parent
        call = self.call(node, "policy", told, sample=chunk.sample, round=len(chunk.steps))
        call = replace(call, act=chunk.begin, thrifty=chunk.thrifty, fail=self.emit)
        path = node.path.then(chunk.steps) if chunk.steps else node.path
        proposal = await self.ask("proposing", self.agent.policy.propose(call, path, reflection))
        if chunk.begun and not (proposal or self.pool.branching):
            raise UnfinishedStep("the agent failed after it had acted, and a single attempt cannot undo that")
        return proposal and permitted(proposal, self.settings)

    async def verdicts(self, call: Call, parent: Node, candidates: Sequence[Node]) -> list[Verdict]:
        copies = Copies(self.pool, self.settings, candidates, self.tree.best)
        call = replace(call, desktop=copies.desktop if self.pool.branching else None)
        chunks = [node.steps_below(parent) for node in candidates]
        verdicts = await self.ask("judging", verdicts_of(self.agent.judge, call, parent.path, chunks))
        return copies.with_steps(verdicts)

    async def reflect(self, reflector: Reflector, node: Node) -> Reflection | None:
        return await self.ask("reflecting", reflector.reflect(self.call(node, "reflector"), self.tree, node))

    async def ask(self, activity: Activity, question: Awaitable[T]) -> T:
        with self.stopwatch.during(activity):
            answer = await question
            # A paid reply is on disk before anything acts on it. A free one can be asked for again.
            if self.tree.spent.tokens or self.tree.spent.dollars:
                await self.flush()
        return answer

    def call(self, node: Node, role: Role, told: tuple[Proposal, ...] | None = None, **place: int) -> Call:
        """`place` holds the key's `sample` and `round`, where they are not 0."""
        task, seed = self.task, self.settings.seed
        key = CallKey(task=task.id, seed=seed, node=node.id, role=role, expansion=node.expansions, **place)
        hooks = self._claim, self.log.recall, self.flush
        return Call(task, key, self._record, told, *hooks, node, cancel=self._cancel)

    def _claim(self) -> bool:
        self.admit()
        return self.budget.claim_call()

    def _cancel(self, cancelled: Cancelled) -> None:
        self.budget.release_call()
        self.emit(cancelled)

    def _record(self, called: Called) -> None:
        self.budget.release_call()
        if not self.log.repeats(called):
            self.emit(called)
