"""Walk a task's solution on a real environment, and try mistakes beside each of its steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from random import Random

from alpha.actions import Action, Done, Fail
from alpha.benchmark.cases import Candidate, Case, Question, Shown, split_of
from alpha.benchmark.mistakes import Mistake, mistakes, reordered
from alpha.pool.lease import SlotLease
from alpha.pool.pool import Pool
from alpha.search.events import Child, Expanded, Rooted
from alpha.search.node import ChunkId, Node
from alpha.search.protocols import Fault, Unreachable, take
from alpha.search.records import Ending, Proposal, Step, Task, Verdict
from alpha.search.settings import SearchSettings
from alpha.search.tree import Tree
from alpha.store.findings import SUCCESS

MISTAKES_PER_STEP = 2
# A mistake this near the end is also shown with all that follows it, the done included.
MAX_WHOLE_ENDING = 3
WRONG_SOLUTION = "wrong solution"


class BadSolution(Exception):
    """The task's solution does not score 1, so no step of it is known to be right."""


@dataclass
class Planting:
    """A step is worse than the right one if the solution scores 0 with that step in its place."""

    task: Task
    pool: Pool
    right: Sequence[Action]
    """With its done or fail."""
    wrong: Sequence[Sequence[Action]]

    async def questions(self) -> list[Question]:
        nodes, found = await self._walk(), []
        if (score := await self.pool.evaluate(nodes[-1])) < SUCCESS:
            raise BadSolution(f"its solution scores {score:g}")
        for depth, node in enumerate(nodes[:-1]):
            right = [step for later in nodes[depth + 1 :] for step in later.steps]
            parting = [wrong[depth:] for wrong in self.wrong if _shared(wrong, self.right) == depth]
            # Beside each wrong solution's first wrong step, its whole ending is set against the right one.
            for rest in (rest for rest in parting if len(rest) > 1):
                if steps := await self._failing(node, rest, seen=len(rest)):
                    better, worse = _equally_long(right, steps)
                    found.append(self._question(node, better, worse, WRONG_SOLUTION))
            planted = mistakes(self.right[depth:], node.observation, Random(f"{self.task.id} {depth}"))
            own = [(WRONG_SOLUTION, rest[0]) for rest in parting if not isinstance(rest[0], Done | Fail)]
            found += await self._plant(node, right, [*own, *planted])
        return found

    async def _walk(self) -> list[Node]:
        tree = Tree(SearchSettings())
        tree.apply(Rooted(observation=await self.pool.start()))
        for action in self.right:
            node, proposal = tree.nodes[-1], Proposal(actions=(action,))
            step = Step(proposal=proposal, observation=node.observation)
            if proposal.inputs:
                async with self.pool.at(node, proposal.inputs, ChunkId(node.id, 0, 0)) as lease:
                    step = await lease.step(proposal)
            child = Child(sample=0, steps=(step,), verdict=Verdict(score=None))
            tree.apply(Expanded(node=node.id, children=(child,)))
            await self.pool.keep(tree.nodes[-1])
        return tree.nodes

    async def _plant(
        self, node: Node, right: Sequence[Step], candidates: Sequence[Mistake]
    ) -> list[Question]:
        """`right` is the rest of the solution."""
        found, kinds, shown_whole = [], set[str](), len(right) <= MAX_WHOLE_ENDING
        for kind, action in candidates:
            # A done and a fail count as one kind, since they are the easiest to see through.
            group = "ending" if (ends := isinstance(action, Done | Fail)) else kind
            if len(kinds) == MISTAKES_PER_STEP or group in kinds or action == self.right[node.depth]:
                continue
            actions = [action, *(() if ends else self.right[node.depth + 1 :])]
            # Where the order of two steps does not matter, taking the later one first is no mistake.
            other_order = None if ends else reordered(action, self.right[node.depth :], node.observation)
            if other_order and not await self._failing(node, other_order, seen=1):
                continue
            steps = await self._failing(node, actions, seen=len(actions) if shown_whole else 1)
            # If the two screens are the same, then what goes wrong later may not be this step's fault.
            if steps and (ends or steps[0].observation.screenshot != right[0].observation.screenshot):
                kinds.add(group)
                found.append(self._question(node, right[:1], steps[:1], kind))
                if len(steps) > 1 and kind != WRONG_SOLUTION:
                    found.append(self._question(node, right, steps, "DONE after a mistake"))
        return found

    async def _failing(self, node: Node, actions: Sequence[Action], seen: int) -> list[Step]:
        """The first `seen` steps of a whole ending from the node, if that scores 0."""
        steps: list[Step] = []

        async def roll_out(lease: SlotLease) -> Ending:
            state = node.observation
            for proposal in (Proposal(actions=(action,)) for action in actions[:seen]):
                steps.append(await take(lease, proposal, state))
                state = steps[-1].observation
            for action in actions[seen:-1]:
                await lease.act([action])
            return Proposal(actions=(actions[-1],)).ending

        for _ in range(2):
            try:
                return steps if await self.pool.evaluate_rollout(node, roll_out) == 0 else []
            except Fault:
                steps.clear()
            except Unreachable:
                # The task is then left out, and is not cached with fewer sets than another machine finds.
                raise
            except Exception:  # noqa: BLE001 - A mistake at which the evaluator crashes has no label.
                break
        return []

    def _question(self, node: Node, right: Sequence[Step], wrong: Sequence[Step], kind: str) -> Question:
        candidates = []
        for index, (steps, better) in enumerate(((right, True), (wrong, False))):
            ending = steps[-1].proposal.ending
            candidates.append(
                Candidate(
                    node=index,
                    ends=bool(ending),
                    gives_up=isinstance(ending, Fail),
                    succeeds=better if better or ending else None,
                    better=better,
                    mistake=None if better else kind,
                )
            )
        id, shown = self.task.id, Shown(task=self.task, path=node.path, chunks=(tuple(right), tuple(wrong)))
        case = Case(
            task=id,
            parent=node.depth,
            source="",
            labelled_by="solution",
            split=split_of(id),
            candidates=tuple(candidates),
        )
        return Question(case, (len(right), len(wrong)), lambda: shown, elements=True)


def _shared(first: Sequence[Action], second: Sequence[Action]) -> int | None:
    """How many steps they begin with in common. None if they are the same."""
    return next((n for n, (one, other) in enumerate(zip_longest(first, second)) if one != other), None)


def _equally_long(right: Sequence[Step], wrong: Sequence[Step]) -> list[list[Step]]:
    """The longer one's first steps become one step, so that the number of steps gives nothing away."""
    chunks, length = [], min(len(right), len(wrong))
    for steps in (right, wrong):
        merged = steps[: len(steps) - length + 1]
        proposal = Proposal(actions=tuple(action for step in merged for action in step.proposal.actions))
        chunks.append([Step(proposal=proposal, observation=merged[-1].observation), *steps[len(merged) :]])
    return chunks
