"""The operations that every strategy shares: select a node, grow its children, compare whole paths."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import islice

from alpha.search.agent import Agent, require_one_each
from alpha.search.budget import Budget
from alpha.search.calls import no_wait
from alpha.search.chunk import Chunk
from alpha.search.course import carried_over, on_course
from alpha.search.duplicates import Chunks, deduplicate, identical, merge
from alpha.search.events import Child, Compared, Expanded, Lost, Reviewed, SearchEvent
from alpha.search.node import Node
from alpha.search.protocols import Pool
from alpha.search.questions import Questions
from alpha.search.records import Proposal, Reflection, Task, Verdict
from alpha.search.resume import ResumeLog
from alpha.search.sampling import Sampler
from alpha.search.selection import Selection, select
from alpha.search.settings import SearchSettings
from alpha.search.stopwatch import Stopwatch
from alpha.search.tree import Tree

# The steps for which a path that is being followed is still shown its last reflection.
ADVICE_LASTS = 12


def _unjudged(chunks: Chunks) -> tuple[Child, ...]:
    return tuple(Child(sample=0, steps=steps, verdict=Verdict(score=None)) for steps in chunks.values())


class BudgetSpent(Exception):
    """Ends a strategy that asks for more than the budget allows. The tree's best node is then submitted."""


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

    @cached_property
    def _questions(self) -> Questions:
        return Questions(**{each.name: getattr(self, each.name) for each in fields(Questions)})

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self._questions, self.settings, self.agent, self.pool, self.tree, self.last_try)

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
        left = 0 if self.budget.ended else self.budget.calls_left
        return next((samples for samples in range(width, 0, -1) if self._calls(samples, node) <= left), 0)

    async def expand(self, node: Node, width: int | None = None) -> list[Node]:
        """Reflect, sample, drop duplicates, run the chunks, judge them and back up. This is one iteration.

        Args:
            node: Any node whose path has not ended or reached `max_steps`. Expand one node at a time.
            width: The proposals to sample; by default, the setting. The last of the budget may buy fewer.

        Returns:
            The new children. There may be none.
        """
        width = self.affordable(width or self.settings.width, node)
        # Decided now, so that it does not depend on which sample is the quickest.
        thrifty = self._calls(width, node) + width * self.settings.chunk > self.budget.calls_left
        if (earlier := self._begin(node, within_budget=width > 0)) is not None:
            return earlier
        self._keep_candidates(node, ())
        self.pool.on_expand(node, width)
        reflection = await self._reflect(node)
        samples = await self._sampler.sample(node, width, reflection, thrifty=thrifty)
        distinct, duplicates = await deduplicate(self.agent, node, samples)
        waiting = [chunk.first for chunk in distinct if chunk.first and not chunk.has_run]
        self._keep_candidates(node, waiting)
        self.pool.on_proposed([proposal.inputs for proposal in waiting if proposal.inputs])
        chunks, dropped = await self._sampler.run_chunks(distinct, reflection)
        if self.settings.merge or len(waiting) < len(distinct):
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
        chunks, dropped = await self._sampler.run_chunks(
            [await self._sampler.draw(Chunk(self.pool, node, 0), None, None)], None
        )
        return await self._conclude(node, Expanded(node=node.id, children=_unjudged(chunks), dropped=dropped))

    async def follow(self, node: Node, *, reflect: bool = False) -> list[Node]:
        """Like `advance`, for a strategy that may soon go back a few steps. Only a done or fail is judged.

        The policy is told what has been tried from `node`. A repeat of that only adds to its `samples`.

        Args:
            node: Any node whose path has not ended or reached `max_steps`.
            reflect: Ask the reflector first. Otherwise recent advice is shown again.
        """
        if (earlier := self._begin(node, within_budget=not self.budget.ended)) is not None:
            return earlier
        self.pool.on_follow(node)
        advice = node.advice or carried_over(node)
        if reflect and self.agent.reflector and self.budget.calls_left > self.settings.chunk:
            advice = await self._questions.reflect(self.agent.reflector, node)
        advice = advice if advice and advice.age < ADVICE_LASTS else None
        sample = await self._sampler.sample(node, 1, advice, thrifty=False)
        # Even without `dedup`, an exact repeat is a vote for the earlier step.
        agent = self.agent if self.agent.duplicates else replace(self.agent, duplicates=identical)
        distinct, duplicates = await deduplicate(agent, node, sample)
        chunks, dropped = await self._sampler.run_chunks(distinct, advice)
        chunks, duplicates = merge(self.agent, node, chunks, duplicates)
        outcome = Expanded(node=node.id, reflection=advice, duplicates=tuple(duplicates), dropped=dropped)
        lengths = [len(steps) for steps in chunks.values() if steps[-1].proposal.ending]
        if lengths and self._affords_verdicts(lengths + [0] * self.settings.anchor):
            children, anchor = await self._judge(node, chunks)
            return await self._conclude(
                node, outcome.model_copy(update={"children": children, "anchor": anchor})
            )
        return await self._conclude(
            node, outcome.model_copy(update={"children": _unjudged(chunks), "followed": True})
        )

    async def review(self, node: Node, length: int) -> dict[Node, Verdict]:
        """Ask the judge whether the path to `node` is still sound. It is no iteration, and changes no value.

        Args:
            node: The end of the stretch to review.
            length: The most chunks in that stretch.

        Returns:
            A verdict on the node before the stretch, and on each of its own, in order. It is empty if
            the calls that are left do not pay for that.
        """
        if self.budget.ended:
            raise BudgetSpent
        first, *stretch = nodes = [*islice(node.lineage(), length + 1)][::-1]
        if not self._affords_verdicts([each.depth - first.depth for each in nodes]):
            return {}
        if not (verdicts := self.log.verdicts(Reviewed, self.tree, nodes)):
            self.admit()
            self.pool.on_follow(self.tree.nodes[-1])
            call, whole = self._questions.call(node, "judge").for_review(self.tree.reviews), node.path
            chunks = [whole.steps[first.depth : each.depth] for each in stretch]
            verdicts = await self._questions.ask(
                "judging", self.agent.judge.review(call, whole.until(first.depth), chunks)
            )
            require_one_each(verdicts, nodes)
            self.emit(Reviewed(nodes=tuple(each.id for each in nodes), verdicts=tuple(verdicts)))
        return dict(zip(nodes, verdicts, strict=True))

    async def compare(self, nodes: Sequence[Node]) -> Node:
        """Have the judge score the whole paths to `nodes` together, and return the best. No value changes.

        Ties and unreadable verdicts favour the first. If every path is a fail that the judge rejects, the
        result is the parent of the best one.
        """
        if not (verdicts := self.log.verdicts(Compared, self.tree, nodes)):
            call = self._questions.call(self.tree.root, "judge").for_comparison()
            verdicts = await self._questions.verdicts(call, self.tree.root, nodes)
            self.emit(Compared(nodes=tuple(node.id for node in nodes), verdicts=tuple(verdicts)))
        scores = {node: verdict.score or 0 for node, verdict in zip(nodes, verdicts, strict=True)}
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
        if event.dropped and (event.followed or not node.children):
            self.emit(Lost(node=node.id))
        await self.flush()
        return node.children[len(node.children) - len(event.children) :]

    def _calls(self, width: int, node: Node | None) -> int:
        """What an expansion takes, at one call for each proposal."""
        candidates = [self.settings.chunk] * width + [0] * self.settings.anchor
        return self._reflects(node) + width * self.settings.chunk + self.agent.judge.calls(candidates)

    def _affords_verdicts(self, lengths: list[int]) -> bool:
        return self.agent.judge.calls(lengths) <= self.budget.calls_left

    def _reflects(self, node: Node | None) -> bool:
        needless = node and not self.settings.reflect_on_course and on_course(self.tree, node)
        return bool(self.agent.reflector and self.tree.root.children and not needless)

    async def _reflect(self, node: Node) -> Reflection | None:
        if (reflector := self.agent.reflector) is None or not self._reflects(node):
            return carried_over(node)
        return await self._questions.reflect(reflector, node)

    def _keep_candidates(self, node: Node, proposals: Iterable[Proposal]) -> None:
        """Keep the desktops of paths that may be submitted, since a replay might not reproduce them."""
        ends_here = any(not proposal.inputs for proposal in proposals)
        best = self.tree.best
        endings = [best] * (best is not node) + [node] * ends_here
        self.pool.pin(sorted(endings, key=lambda ending: -ending.estimate))

    async def _judge(self, node: Node, chunks: Chunks) -> tuple[tuple[Child, ...], Verdict | None]:
        if not chunks:
            return (), None
        # Until they have been judged they have no ids, so a restore of one is recorded under its parent's.
        candidates = [node.child(node.id, sample, steps) for sample, steps in chunks.items()]
        verdicts = await self._questions.verdicts(
            self._questions.call(node, "judge"), node, candidates + [node] * self.settings.anchor
        )
        judged = zip(chunks, verdicts, strict=False)
        children = tuple(Child(sample=n, steps=chunks[n], verdict=verdict) for n, verdict in judged)
        return children, verdicts[-1] if self.settings.anchor else None
