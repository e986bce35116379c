"""Score the nodes of a saved run with their task's evaluator. The search is over, and learns nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from alpha.envs.backend import Backend, Platform
from alpha.errors import ELSEWHERE, trying_to
from alpha.pool.pool import Pool
from alpha.redaction import describe
from alpha.rescore.environment import forks_where_possible, saved_environment, scoring_pool
from alpha.runs.config import Config
from alpha.runs.resume import require_secrets
from alpha.runs.tasks import require_runnable
from alpha.search.node import Node
from alpha.search.protocols import Unreachable
from alpha.search.together import until_one_fails
from alpha.store.findings import SUCCESS, ends
from alpha.store.history import Audited, History
from alpha.store.journal import Journal
from alpha.store.runs import journals, undamaged

Watcher = Callable[[History, Audited], None]


@dataclass(frozen=True)
class Audit:
    """The work that is left. Each score is saved as it is found, so a second audit resumes the first."""

    backend: Backend
    platform: Platform
    config: Config
    pending: dict[Journal, list[int]]
    run: Path

    @classmethod
    def of(
        cls,
        run: Path,
        overrides: dict[str, object],
        *,
        every_node: bool,
        only_failed: bool,
        outputs: Path | None = None,
    ) -> "Audit":
        def wanted(history: History) -> Iterable[Node]:
            if only_failed and (history.ended.score or 0) >= SUCCESS:
                return ()
            return history.tree.nodes if every_node else ends(history)

        return cls.of_nodes(run, overrides, wanted, outputs)

    @classmethod
    def of_nodes(
        cls,
        run: Path,
        overrides: dict[str, object],
        wanted: Callable[[History], Iterable[Node]],
        outputs: Path | None,
    ) -> "Audit":
        pending, starts = {}, []
        for journal, history in undamaged(saved := journals(run, outputs)):
            # Replaying a task that cannot branch would change things outside its desktop.
            if not history.started.spec.branching:
                continue
            scored = {id for id, audited in history.audit.items() if audited.score is not None}
            if ids := [node.id for node in wanted(history) if node.id not in scored]:
                pending[journal] = ids
                starts.append(history.started)
        first = starts[0] if starts else saved[0].started()
        config = saved_environment(first, forks_where_possible(first, overrides), {})
        for start in starts:
            require_secrets(start, config)
        backend = config.build("env")
        platform = (
            require_runnable([start.located(run) for start in starts], backend) if starts else Platform()
        )
        return cls(backend, platform, config, pending, run)

    @property
    def nodes(self) -> int:
        return sum(map(len, self.pending.values()))

    async def perform(self, watch: Watcher) -> None:
        try:
            for journal, ids in self.pending.items():
                with trying_to("save the audit", ELSEWHERE):
                    journal.audit.open()
                await self.backend.start()
                await self._audit_task(journal, ids, watch)
        finally:
            await self.backend.close()

    async def _audit_task(self, journal: Journal, ids: list[int], watch: Watcher) -> None:
        history = journal.read()
        spec, seen = history.started.located(self.run), history.tree.root.observation

        async def audit(node: Node) -> None:
            audited = await _score(pool, node)
            with trying_to("save the audit", ELSEWHERE):
                journal.audit.append(audited)
            watch(history, audited)

        wanted = [history.tree.nodes[id] for id in ids]
        async with scoring_pool(
            self.backend, self.platform, self.config, spec, elements=bool(seen.elements)
        ) as pool:
            for fork, nodes in _by_fork(wanted) if pool.fleet.forks else [(None, wanted)]:
                if fork:
                    # If it cannot be restored, each node below it finds that out for itself.
                    with suppress(Exception):
                        await pool.keep(fork)
                await until_one_fails(map(audit, nodes))


def _by_fork(wanted: Sequence[Node]) -> Iterator[tuple[Node | None, list[Node]]]:
    """Walk the tree depth first. Yield each node at which paths part, with the nodes to score from it."""
    on_the_way, scored = {above for node in wanted for above in node.lineage()}, {*wanted}
    waiting = [node for node in on_the_way if not node.parent]
    while waiting:
        node = waiting.pop()
        below = [child for child in node.children if child in on_the_way]
        onward = [child for child in below if not on_the_way.isdisjoint(child.children)]
        here = [each for each in (node, *below) if each in scored and each not in onward]
        yield node if len(here) + len(onward) > 1 else None, here
        waiting += reversed(onward)


async def _score(pool: Pool, node: Node) -> Audited:
    try:
        return Audited(node=node.id, score=await pool.evaluate(node))
    except Unreachable:
        return Audited(node=node.id)
    except Exception as error:  # noqa: BLE001 - One node's crash must not cost the others their labels.
        return Audited(node=node.id, error=f"{type(error).__name__}: {describe(error)}")
