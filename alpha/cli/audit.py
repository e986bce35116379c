"""`alpha audit`."""

import asyncio
from collections import Counter
from typing import Annotated, Any

import typer
from typer import Option

from alpha.cli.options import Json, Outputs, Run, given, with_settings
from alpha.cli.output import INTERRUPTED, say, stderr, stdout, table
from alpha.cli.progress import counting
from alpha.rescore.audit import Audit
from alpha.runs.assembly import changeable
from alpha.runs.registry import installed
from alpha.store.findings import DESCRIPTIONS, Findings, TaskAudit
from alpha.store.folder import outputs_of
from alpha.store.history import Audited, History
from alpha.store.journal import journals


@with_settings("envs", "restore", *changeable(installed("env")))
def audit(
    run: Run,
    every_node: Annotated[bool, Option("--all", help="Score every node, not only the leaves.")] = False,
    failed: Annotated[bool, Option("--failed", help="Leave out the tasks that were solved.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Count the nodes, and start nothing.")] = False,
    out: Outputs = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Score a run's other paths with the evaluator, to see why tasks failed. Its score does not change."""
    outputs = outputs_of(run, out)
    work = Audit.of(run, given(flags), every_node=every_node, only_failed=failed, outputs=outputs)
    nodes, interrupted = sum(map(len, work.pending.values())), False
    stderr.print(
        f"Nodes to score, at one {'fork' if work.platform.restore == 'fork' else 'reset'} each: {nodes:,}."
    )

    def watch(history: History, audited: Audited) -> None:
        outcome = audited.error or ("not restored" if audited.score is None else f"{audited.score:.2f}")
        advance(f"{history.started.spec.task.id} #{audited.node}: {outcome}")

    if not dry_run:
        try:
            with counting(nodes) as advance:
                asyncio.run(work.perform(watch))
        except KeyboardInterrupt:
            interrupted = True
    findings = Findings.of(TaskAudit.of(journal.read(screens=False)) for journal in journals(run, outputs))
    if as_json:
        print(findings.model_dump_json(indent=2))
    elif not dry_run:
        _print(findings)
    raise typer.Exit(INTERRUPTED if interrupted else any(task.errors for task in findings.tasks))


def _print(findings: Findings) -> None:
    headings = ("task", "finding", "score", "upper bound", "audited", "succeed", "not restored")
    stdout.print(table(headings, map(_row, findings.tasks), words=2), "")
    counts = Counter(task.finding for task in findings.tasks)
    say(*(f"{words.capitalize()}: {counts[name]}." for name, words in DESCRIPTIONS.items() if counts[name]))
    say(f"The run's success rate is {findings.success_rate:.1%}.")
    say(f"Upper bound, had the evaluator chosen the path: {findings.upper_bound:.1%}. That is no result.")
    say(*(f"{task.id}: {error}" for task in findings.tasks for error in task.errors))


def _row(task: TaskAudit) -> list[str]:
    score = "-" if task.score is None else f"{task.score:.2f}"
    counts = task.audited, len(task.successes), task.unrestored
    return [task.id, DESCRIPTIONS[task.finding], score, f"{task.upper_bound:.2f}", *map(str, counts)]
