"""The judge `local`: it scores what a path changed in the accessibility tree, on the model judges' scale."""

import asyncio
from collections.abc import Sequence

from alpha.actions import Done
from alpha.models.resources import Resources
from alpha.models.settings import LOCAL
from alpha.policies.local.agenda import Agenda
from alpha.search.agent import Judge
from alpha.search.calls import Call, Called
from alpha.search.records import Path, Step, Verdict

AFTER_A_STRAY = 0.7  # Each stray step leaves this share of a path's score.
STEP_COST = 0.005


class LocalJudge(Judge):
    uses_model = False
    reads_elements = True

    def __init__(self, resources: Resources) -> None:
        self._embedder = resources.embedder

    async def judge(self, call: Call, path: Path, chunks: Sequence[Sequence[Step]]) -> list[Verdict]:
        verdicts = [await asyncio.to_thread(self._verdict, call, path.then(chunk)) for chunk in chunks]
        reply = " ".join(str(verdict.score) for verdict in verdicts)
        call.record(Called(key=call.key, model=LOCAL, reply=reply, cost_usd=0))
        return verdicts

    def _verdict(self, call: Call, path: Path) -> Verdict:
        agenda = Agenda(path, call.task.instruction, self._embedder)
        parts = len(agenda.met) + len(agenda.pending)
        if path.ending:
            # Only a close fit ends the search. And that no label fits is no evidence of an infeasible task.
            finished = isinstance(path.ending, Done) and not agenda.pending
            score = 0.5 + 0.5 * sum(agenda.met) / max(parts, 1) if finished else 0
        else:
            met = sum(0.7 + 0.3 * fit for fit in agenda.met)
            lead = 0.6 * max(map(agenda.promise, agenda.widgets), default=0)
            score = max(0.1 + 0.7 * (met + lead) / max(parts, 1) - STEP_COST * len(path.steps), 0)
        reason = f"Clauses met: {len(agenda.met)} of {parts}. Stray steps: {agenda.strays}."
        return Verdict(score=round(score * AFTER_A_STRAY**agenda.strays, 3), reason=reason)
