"""Score the nodes of a saved run with their task's evaluator. The search is over, and learns nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from alpha.envs.backend import Backend
from alpha.errors import ELSEWHERE, trying_to
from alpha.pool.fleet import Fleet
from alpha.pool.pool import Pool
from alpha.redaction import describe
from alpha.rescore.environment import saved_environment
from alpha.runs.config import Config
from alpha.runs.resume import require_secrets
from alpha.runs.tasks import require_runnable
from alpha.search.node import Node
from alpha.search.protocols import Unreachable
from alpha.search.together import until_one_fails
from alpha.store.findings import SUCCESS, ends
from alpha.store.history import Audited, History
from alpha.store.journal import Journal, journals, undamaged

Watcher = Callable[[History, Audited], None]


@dataclass(frozen=True)
class Audit:
    """The work that is left. Each score is saved as it is found, so a second audit resumes the first."""

    backend: Backend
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
        pending, starts = {}, []
        for journal, history in undamaged(saved := journals(run, outputs)):
            # Replaying a task that cannot branch would change things outside its desktop.
            if not history.started.spec.branching or (only_failed and (history.ended.score or 0) >= SUCCESS):
                continue
            wanted = history.tree.nodes if every_node else ends(history)
            scored = {id for id, audited in history.audit.items() if audited.score is not None}
            if ids := [node.id for node in wanted if node.id not in scored]:
                pending[journal] = ids
                starts.append(history.started)
        config = saved_environment(
            starts[0] if starts else saved[0].started(), overrides, {"restore": "replay"}
        )
        for start in starts:
            require_secrets(start, config)
        backend = config.build("env")
        if starts:
            require_runnable([start.located(run) for start in starts], backend)
        return cls(backend, config, pending, run)

    async def perform(self, watch: Watcher) -> None:
        try:
            for journal in [*self.pending][:1]:
                with trying_to("save the audit", ELSEWHERE):
                    journal.open_audit()
                await self.backend.start()
            for journal, ids in self.pending.items():
                await self._audit_task(journal, ids, watch)
        finally:
            await self.backend.close()

    async def _audit_task(self, journal: Journal, ids: list[int], watch: Watcher) -> None:
        history = journal.read()
        spec, seen = history.started.located(self.run), history.tree.root.observation

        async def audit(node: Node) -> None:
            audited = await _score(pool, node)
            with trying_to("save the audit", ELSEWHERE):
                journal.append_audit(audited)
            watch(history, audited)

        create = partial(self.backend.create, spec, accessibility=bool(seen.elements))
        async with Pool(Fleet(create, self.config.envs), lambda restored: None) as pool:
            await until_one_fails(audit(history.tree.nodes[id]) for id in ids)


async def _score(pool: Pool, node: Node) -> Audited:
    try:
        return Audited(node=node.id, score=await pool.evaluate(node))
    except Unreachable:
        return Audited(node=node.id)
    except Exception as error:  # noqa: BLE001 - One node's crash must not cost the others their labels.
        return Audited(node=node.id, error=f"{type(error).__name__}: {describe(error)}")
