"""The operations that every strategy shares: select a node, grow its children, compare whole paths."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from alpha.search.agent import Agent, permitted, verdicts_of
from alpha.search.budget import Budget
from alpha.search.calls import Call, Called, CallKey, Role, no_wait
from alpha.search.copies import Copies
from alpha.search.course import carried_over, on_course
from alpha.search.duplicates import Chunks, deduplicate, first_duplicate, merge
from alpha.search.events import Child, Compared, Dropped, Expanded, Lost, SearchEvent
from alpha.search.node import ChunkId, Node
from alpha.search.protocols import Fault, Pool, Unreachable, take
from alpha.search.records import Path, Proposal, Reflection, Step, Task, Verdict
from alpha.search.resume import ResumeLog
from alpha.search.selection import Selection, select
from alpha.search.settings import SearchSettings
from alpha.search.stopwatch import Activity, Stopwatch
from alpha.search.together import together
from alpha.search.tree import Tree

T = TypeVar("T")
_UNJUDGED = Verdict(score=None)


class BudgetSpent(Exception):
    """Ends a strategy that asks for more than the budget allows. The tree's best node is then submitted."""


@dataclass
class _Chunk:
    """A chunk while it is being run."""

    proposal: Proposal
    """The latest, which was not taken if there is a `failure`."""
    steps: list[Step] = field(default_factory=list)
    failure: Unreachable | Fault | None = None

    @property
    def problem(self) -> str:
        """A fault's own message may hold a secret. The pool has journaled a redacted copy."""
        return "a second desktop failed at it too" if isinstance(self.failure, Fault) else str(self.failure)


@dataclass(frozen=True)
class Search:
    """One task's search, as a strategy sees it.

    When the budget is spent, `expand` and `advance` raise an exception that ends the strategy, and
    `tree.best` is submitted. Do not catch their exceptions.
    """

    task: Task
    """The instruction. It holds no evaluator."""
    settings: SearchSettings
    """The shared settings, such as `width`, `chunk`, `max_steps` and `seed`."""
    agent: Agent
    selection: Selection
    pool: Pool
    tree: Tree
    """The nodes so far. At the start it has only its root."""
    # Applies an event to the tree, and journals it.
    emit: Callable[[SearchEvent], None]
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    log: ResumeLog = field(default_factory=ResumeLog)
    # Raises if the run may make no more model calls.
    admit: Callable[[], None] = lambda: None
    # Waits until every event so far is on disk.
    flush: Callable[[], Awaitable[None]] = no_wait
    # Whether new desktops have already been tried for this iteration's faults, and cannot be again.
    last_try: Callable[[], bool] = lambda: False

    @cached_property
    def budget(self) -> Budget:
        return Budget(self.settings, self.tree.spent)

    def select(self) -> Node:
        """The node that the run's selection rule would expand next. Call it only while `tree.root.open`."""
        return select(self.tree, self.selection)

    def confirmed(self, node: Node) -> bool:
        """Whether the path to `node` has ended with a score of at least the setting `confirm`."""
        return node.finished(self.settings.confirm)

    def affordable(self, width: int, node: Node | None = None) -> int:
        """The widest expansion, up to `width`, that the budget pays for. It is 0 once the budget is spent.

        Args:
            width: The most proposals.
            node: The node to expand, if that is known. Some need no reflection.
        """
        settings, left = self.settings, 0 if self.budget.ended else self.budget.calls_left
        reflecting = self._reflects(node)

        def calls(samples: int) -> int:
            candidates = [settings.chunk] * samples + [0] * settings.anchor
            return reflecting + samples * settings.chunk + self.agent.judge.calls(candidates)

        return next((samples for samples in range(width, 0, -1) if calls(samples) <= left), 0)

    async def expand(self, node: Node, width: int | None = None) -> list[Node]:
        """Reflect, sample, drop duplicates, run the chunks, judge them and back up. This is one iteration.

        Args:
            node: Any node whose path has not ended or reached `max_steps`. Expand one node at a time.
            width: The proposals to sample; by default, the setting. The last of the budget may buy fewer.

        Returns:
            The new children. There may be none.
        """
        width = self.affordable(width or self.settings.width, node)
        if (earlier := self._begin(node, within_budget=width > 0)) is not None:
            return earlier
        self._keep_candidates(node, ())
        self.pool.on_expand(node, width)
        reflection = await self._reflect(node)
        samples = await self._sample(node, width, reflection)
        distinct, duplicates = await deduplicate(self.agent, node, samples)
        self._keep_candidates(node, distinct.values())
        self.pool.on_proposed([proposal.inputs for proposal in distinct.values() if proposal.inputs])
        chunks, dropped = await self._run_chunks(node, distinct, reflection)
        if self.settings.merge:
            chunks, duplicates = merge(self.agent, node, chunks, duplicates)
        children, anchor = await self._judge(node, chunks)
        outcome = Expanded(
            node=node.id,
            reflection=reflection,
            children=children,
            anchor=anchor,
            duplicates=tuple(duplicates),
            dropped=dropped,
        )
        return await self._conclude(node, outcome)

    async def advance(self, node: Node) -> list[Node]:
        """Take one chunk from `node` with no judge. This is one iteration. Returns the child, or none."""
        if (earlier := self._begin(node, within_budget=not self.budget.ended)) is not None:
            return earlier
        proposal = await self._propose(self._call(node, "policy"), node.path, None)
        chunks, dropped = await self._run_chunks(node, {0: proposal} if proposal else {}, None)
        children = tuple(Child(sample=0, steps=steps, verdict=_UNJUDGED) for steps in chunks.values())
        return await self._conclude(node, Expanded(node=node.id, children=children, dropped=dropped))

    async def compare(self, nodes: Sequence[Node]) -> Node:
        """Have the judge score the whole paths to `nodes` together, and return the best. No value changes.

        Ties and unreadable verdicts favour the first. If every path is a fail that the judge rejects, the
        result is the parent of the best one.
        """
        if not (compared := self.log.comparison(self.tree, nodes)):
            call = self._call(self.tree.root, "judge").for_comparison()
            verdicts = await self._verdicts(call, self.tree.root, nodes)
            self.emit(compared := Compared(nodes=tuple(node.id for node in nodes), verdicts=tuple(verdicts)))
        scores = {node: verdict.score or 0 for node, verdict in zip(nodes, compared.verdicts, strict=True)}
        best = max(nodes, key=lambda node: (not node.rejected_fail(scores[node]), scores[node]))
        return best.parent if best.parent and best.rejected_fail(scores[best]) else best

    def _begin(self, node: Node, *, within_budget: bool) -> list[Node] | None:
        """Check an iteration. Returns its children if it was done before the task was resumed."""
        if not within_budget:
            raise BudgetSpent
        if node.ending or node.depth >= self.settings.max_steps:
            raise ValueError(f"node {node.id} cannot be expanded: its path has ended, or reached max_steps")
        if (earlier := self.log.children(self.tree, node)) is None:
            self.admit()
        return earlier

    async def _conclude(self, node: Node, event: Expanded) -> list[Node]:
        self.emit(self.stopwatch.read())
        self.emit(event)
        if event.dropped and not node.children:
            self.emit(Lost(node=node.id))
        await self.flush()
        return node.children[len(node.children) - len(event.children) :]

    def _reflects(self, node: Node | None) -> bool:
        needless = node and not self.settings.reflect_on_course and on_course(self.tree, node)
        return bool(self.agent.reflector and self.tree.root.children and not needless)

    async def _reflect(self, node: Node) -> Reflection | None:
        if (reflector := self.agent.reflector) is None or not self._reflects(node):
            return carried_over(node)
        call = self._call(node, "reflector")
        return await self._ask("reflecting", reflector.reflect(call, self.tree, node))

    async def _sample(self, node: Node, width: int, reflection: Reflection | None) -> dict[int, Proposal]:
        """When a node is widened, every sample is told what has been tried from it."""
        tried = tuple(child.steps[0].proposal for child in node.children)
        samples: dict[int, Proposal | None] = {}

        async def draw(sample: int, told: tuple[Proposal, ...] | None) -> None:
            call = self._call(node, "policy", told, sample=sample)
            proposal = await self._propose(call, node.path, reflection)
            earlier, samples[sample] = [*tried, *filter(None, samples.values())], proposal
            # Only the first step starts early. A later sample may still show it to be a duplicate.
            early = self.pool.looks_ahead and len(samples) < width and proposal and proposal.inputs
            if early and proposal and await first_duplicate(self.agent, proposal, earlier) is None:
                self.pool.step_early(proposal.inputs)

        if self.settings.tell_siblings:
            for sample in range(width):
                await draw(sample, (*tried, *filter(None, samples.values())))
        else:
            await together(draw(sample, tried or None) for sample in range(width))
        return {sample: proposal for sample in range(width) if (proposal := samples[sample])}

    def _keep_candidates(self, node: Node, proposals: Iterable[Proposal]) -> None:
        """Keep the desktops of paths that may be submitted, since a replay might not reproduce them."""
        ends_here = any(not proposal.inputs for proposal in proposals)
        best = self.tree.best
        endings = [best] * (best is not node) + [node] * ends_here
        self.pool.pin(sorted(endings, key=lambda ending: -ending.estimate))

    async def _run_chunks(
        self, node: Node, proposals: dict[int, Proposal], reflection: Reflection | None
    ) -> tuple[Chunks, tuple[Dropped, ...]]:
        """The steps that each sample took, if it took any, and the proposals that could not be taken."""
        chunks = {sample: _Chunk(first) for sample, first in proposals.items()}
        await together(self._run_chunk(node, sample, chunk, reflection) for sample, chunk in chunks.items())
        faults = [chunk.failure for chunk in chunks.values() if isinstance(chunk.failure, Fault)]
        # One step may kill its desktop. When all do, the task is first resumed on other desktops.
        all_died = faults and len(faults) == sum(bool(first.inputs) for first in proposals.values())
        has_a_path = self.tree.root.children or any(chunk.steps for chunk in chunks.values())
        if all_died and not (has_a_path and self.last_try()):
            raise faults[0]
        failed = {sample: chunk for sample, chunk in chunks.items() if chunk.failure}
        dropped = tuple(Dropped(sample=n, proposal=c.proposal, problem=c.problem) for n, c in failed.items())
        return {sample: tuple(chunk.steps) for sample, chunk in chunks.items() if chunk.steps}, dropped

    async def _run_chunk(self, node: Node, sample: int, chunk: _Chunk, reflection: Reflection | None) -> None:
        steps, before = chunk.steps, node.observation
        if not chunk.proposal.inputs:
            steps.append(Step(proposal=chunk.proposal, observation=before))
            return
        rounds = min(self.settings.chunk, self.settings.max_steps - node.depth)
        id = ChunkId(node.id, node.expansions, sample)
        try:
            async with self.pool.at(node, chunk.proposal.inputs, id) as environment:
                while True:
                    steps.append(step := await take(environment, chunk.proposal, before))
                    no_effect = step.observation == before and not step.outputs
                    if chunk.proposal.ending or no_effect or len(steps) == rounds:
                        return
                    call = self._call(node, "policy", sample=sample, round=len(steps))
                    if not (following := await self._propose(call, node.path.then(steps), reflection)):
                        return
                    chunk.proposal, before = following, step.observation
        except (Unreachable, Fault) as failure:
            chunk.failure = failure

    async def _judge(self, node: Node, chunks: Chunks) -> tuple[tuple[Child, ...], Verdict | None]:
        if not chunks:
            return (), None
        # Until they have been judged they have no ids, so a restore of one is recorded under its parent's.
        candidates = [node.child(node.id, sample, steps) for sample, steps in chunks.items()]
        verdicts = await self._verdicts(
            self._call(node, "judge"), node, candidates + [node] * self.settings.anchor
        )
        judged = zip(chunks, verdicts, strict=False)
        children = tuple(Child(sample=n, steps=chunks[n], verdict=verdict) for n, verdict in judged)
        return children, verdicts[-1] if self.settings.anchor else None

    async def _propose(self, call: Call, path: Path, reflection: Reflection | None) -> Proposal | None:
        proposal = await self._ask("proposing", self.agent.policy.propose(call, path, reflection))
        return proposal and permitted(proposal, self.settings)

    async def _verdicts(self, call: Call, parent: Node, candidates: Sequence[Node]) -> list[Verdict]:
        copies = Copies(self.pool, self.settings, candidates, self.tree.best)
        call = replace(call, desktop=copies.desktop if self.pool.branching else None)
        chunks = [node.steps_below(parent) for node in candidates]
        verdicts = await self._ask("judging", verdicts_of(self.agent.judge, call, parent.path, chunks))
        return copies.with_steps(verdicts)

    async def _ask(self, activity: Activity, question: Awaitable[T]) -> T:
        with self.stopwatch.during(activity):
            answer = await question
            # A paid reply is on disk before anything acts on it. A free one can be asked for again.
            if self.tree.spent.tokens or self.tree.spent.dollars:
                await self.flush()
        return answer

    def _call(self, node: Node, role: Role, told: tuple[Proposal, ...] | None = None, **place: int) -> Call:
        """`place` holds the key's `sample` and `round`, where they are not 0."""
        task, seed = self.task, self.settings.seed
        key = CallKey(task=task.id, seed=seed, node=node.id, role=role, expansion=node.expansions, **place)
        return Call(task, key, self._record, told, self._claim, self.log.recall, self.flush, node)

    def _claim(self) -> bool:
        self.admit()
        return self.budget.claim_call()

    def _record(self, called: Called) -> None:
        self.budget.release_call()
        if not self.log.repeats(called):
            self.emit(called)
