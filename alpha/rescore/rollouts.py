"""Label one task's siblings: continue each with a policy and no judge, and score where it ends."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, count, islice

from alpha.errors import Halt, InputError
from alpha.models.rate_limiter import RateLimiter
from alpha.pool.pool import Pool
from alpha.redaction import describe
from alpha.search.agent import Policy, permitted
from alpha.search.calls import Call, Called, CallKey, Cancelled
from alpha.search.node import Node
from alpha.search.protocols import Lease, take
from alpha.search.records import Ending, Path, Proposal
from alpha.search.together import together
from alpha.store.findings import SUCCESS
from alpha.store.history import History
from alpha.store.labels import Rollout, Value

# Four are the fewest with which two siblings' intervals can lie apart.
FIRST_ROUND, NEXT_ROUND = 4, 2
# A step for which the policy gives no usable proposal is asked for again, as in a search.
TRIES = 2


class NoProposal(Exception):
    """The rollout says nothing about its node, since the policy could not be asked or understood."""


@dataclass
class SiblingRollouts:
    history: History
    pool: Pool
    policy: Policy
    limiter: RateLimiter
    max_steps: int
    most: int
    """The most rollouts from one node."""
    save: Callable[[Called | Cancelled | Rollout], None]

    def __post_init__(self) -> None:
        saved = self.history.labels
        self._scores: dict[int, dict[int, float]] = {}
        for rollout in (each for each in saved if isinstance(each, Rollout)):
            self._note(rollout)
        # A rollout that ended for want of a usable reply would only end in the same way again.
        errors = {(each.node, each.number) for each in saved if isinstance(each, Rollout) and each.error}
        calls = (each for each in saved if isinstance(each, Called) and not each.failed)
        replies = (c for c in calls if not (c.problem and (c.key.node, c.key.sample) in errors))
        self._replies = {(each.key, each.attempt, each.wording): each for each in replies}
        self._failed: set[Node] = set()

    async def label(self, siblings: Sequence[Node]) -> None:
        """Take rollouts in rounds, each time from the siblings whose order is still in doubt."""
        if self._next_round(siblings):
            await self._keep(siblings[0].parent)
            await together(self._keep(node) for node in siblings if not node.ending)
        while wanted := self._next_round(siblings):
            await together(self._roll_out(node, number) for node, number in wanted)

    async def _keep(self, node: Node | None) -> None:
        # If it cannot be restored, its first rollout says so.
        with suppress(Exception):
            if node:
                await self.pool.keep(node)

    def _next_round(self, siblings: Sequence[Node]) -> list[tuple[Node, int]]:
        scores = {node: self._scores.get(node.id, {}) for node in siblings if node not in self._failed}
        limits = {node: 1 if node.ending else self.most for node in scores}
        wanted = {node: min(FIRST_ROUND, limits[node]) - len(scores[node]) for node in scores}
        if max(wanted.values(), default=0) <= 0:
            values = {
                node: Value.of(sum(s >= SUCCESS for s in own.values()), len(own), ended=bool(node.ending))
                for node, own in scores.items()
            }
            doubtful = {
                n for a, b in combinations(values, 2) if values[a].in_doubt(values[b]) for n in (a, b)
            }
            wanted = {n: min(NEXT_ROUND, limits[n] - len(scores[n])) for n in scores if n in doubtful}
        return [
            (node, number)
            for node, more in wanted.items()
            for number in islice((n for n in count() if n not in scores[node]), max(more, 0))
        ]

    async def _roll_out(self, node: Node, number: int) -> None:
        path = node.path

        async def roll_out(lease: Lease) -> Ending:
            nonlocal path
            while not path.ending and len(path.steps) < self.max_steps:
                proposal = await self._propose(node, number, path)
                path = path.then([await take(lease, proposal, path.observation)])
            return path.ending

        self.limiter.admit()
        score = error = None
        try:
            score = await self.pool.evaluate_rollout(node, roll_out)
        except (Halt, InputError):
            raise
        except Exception as failure:  # noqa: BLE001 - One node's crash must not cost the others their labels.
            error = f"{type(failure).__name__}: {describe(failure)}"
            self._failed.add(node)
        rollout = Rollout(
            node=node.id, number=number, steps=len(path.steps) - node.depth, score=score, error=error
        )
        self._note(rollout)
        self.save(rollout)

    async def _propose(self, node: Node, number: int, path: Path) -> Proposal:
        started, problem = self.history.started, "it proposed nothing"

        def record(called: Called) -> None:
            nonlocal problem
            problem = called.problem or problem
            self.limiter.count(called)
            self.save(called)

        for attempt in range(TRIES):
            # With another seed, no rollout repeats a sample of the search.
            key = CallKey(
                task=started.spec.task.id,
                seed=~started.config.seed,
                node=node.id,
                role="policy",
                expansion=attempt,
                sample=number,
                round=len(path.steps) - node.depth,
            )
            call = Call(
                started.spec.task,
                key,
                record,
                claim=self._claim,
                recall=lambda *asked: self._replies.get(asked),
                cancel=self.save,
            )
            if proposal := await self.policy.propose(call, path, None):
                return permitted(proposal, started.config)
        raise NoProposal(f"the policy gave no usable step: {problem}")

    def _claim(self) -> bool:
        self.limiter.admit()
        return True

    def _note(self, rollout: Rollout) -> None:
        if rollout.score is not None:
            self._scores.setdefault(rollout.node, {})[rollout.number] = rollout.score
