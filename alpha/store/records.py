"""Saved runs as flat records, which `pandas.DataFrame` takes as they are."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alpha.actions import render
from alpha.search.calls import Usage
from alpha.store.findings import rollout_values, true_scores
from alpha.store.history import History
from alpha.store.runs import journals, require_runs
from alpha.store.summary import TaskResult
from alpha.store.variant_names import variant_of

Row = dict[str, Any]


def task_records(folder: str | Path) -> list[Row]:
    """A record for each task, with the fields of its `TaskResult` that are single values.

    Args:
        folder: A run, or a folder of runs such as a comparison. Every record begins with the `run`, which is
            its path in that folder, its `variant`, the `seed` and the `task`.
    """
    rows = []
    for key, history in _histories(folder):
        fields = TaskResult.of(history).model_dump(exclude={"id"})
        rows.append(key | {name: each for name, each in fields.items() if not isinstance(each, dict | tuple)})
    return rows


def node_records(folder: str | Path) -> list[Row]:
    """A record for each node: its place, its steps, the judge's verdict, and any true score or label.

    Args:
        folder: As for `task_records`.
    """
    rows = []
    for key, history in _histories(folder):
        chosen = {*history.chosen.lineage()} if history.chosen else set()
        scores, values = true_scores(history), rollout_values(history)
        rows += [
            key
            | {"node": node.id, "parent": node.parent and node.parent.id}
            | {
                name: getattr(node, name)
                for name in ("depth", "iteration", "score", "value", "visits", "lost")
            }
            | {
                "code": render(action for step in node.steps for action in step.proposal.actions),
                "intent": "; ".join(step.proposal.intent for step in node.steps),
                "reason": node.verdict.reason,
                "ending": node.ending and node.ending.kind,
                "on_chosen_path": node in chosen,
                "true_score": history.ended.score if node is history.chosen else scores.get(node),
                "rollout_value": values[node].value if node in values else None,
            }
            for node in history.tree.nodes
        ]
    return rows


def call_records(folder: str | Path) -> list[Row]:
    """A record for each model call: its key, model, reply, tokens, cost and seconds.

    Args:
        folder: As for `task_records`.
    """
    own = {"model", "attempt", "reply", "problem", "failed", "cached", "cost_usd", "seconds"}
    return [
        key
        | call.key.model_dump()
        | call.model_dump(include=own)
        | (call.usage.model_dump() if call.usage else dict.fromkeys(Usage.model_fields))
        for key, history in _histories(folder)
        for call in history.paid
    ]


def _histories(folder: str | Path) -> Iterator[tuple[Row, History]]:
    folder = Path(folder)
    for run in require_runs(folder):
        variant = variant_of(run)
        for history in (journal.read(screens=False) for journal in journals(run)):
            started, name = history.started, run.relative_to(folder).as_posix()
            yield (
                {"run": name, "variant": variant, "seed": started.config.seed, "task": started.spec.task.id},
                history,
            )
