"""`alpha audit`."""

import asyncio
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from alpha.cli.options import Json, Outputs, Runs, given, with_settings
from alpha.cli.output import INTERRUPTED, protect_stdout, say, stderr, stdout, table
from alpha.cli.progress import counting
from alpha.experiments.auditing import findings_of, runs_and_outputs
from alpha.rescore.audit import Audit
from alpha.runs.assembly import changeable
from alpha.runs.registry import installed
from alpha.store.findings import CAUSES, DESCRIPTIONS, Findings, TaskAudit
from alpha.store.history import Audited, History
from alpha.store.variant_names import variant_of


@with_settings("envs", "restore", *changeable(installed("env")))
def audit(
    run: Runs,
    every_node: Annotated[bool, Option("--all", help="Score every node, not only the leaves.")] = False,
    failed: Annotated[bool, Option("--failed", help="Leave out the tasks that were solved.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Count the nodes, and start nothing.")] = False,
    out: Outputs = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Score a run's other paths with the evaluator, to see why tasks failed. Its score does not change."""
    runs, interrupted = runs_and_outputs(run, out), False
    wanted = {"every_node": every_node, "only_failed": failed}
    audits = [Audit.of(each, given(flags), **wanted, outputs=outputs) for each, outputs in runs.items()]
    try:
        perform_audits(audits, dry_run=dry_run, as_json=as_json)
    except KeyboardInterrupt:
        interrupted = True
    found = {each.relative_to(run).as_posix(): findings_of(each, outputs) for each, outputs in runs.items()}
    if as_json:
        documents = {name: findings.model_dump(mode="json") for name, findings in found.items()}
        print(json.dumps(documents.get(".") or {"runs": documents}, indent=2))
    elif not dry_run:
        if "." in found:
            _print(found["."])
        else:
            _print_runs(run, found)
        say(
            *(
                f"{task.id}: {error}"
                for each in found.values()
                for task in each.tasks
                for error in task.errors
            )
        )
    errors = any(task.errors for findings in found.values() for task in findings.tasks)
    raise typer.Exit(INTERRUPTED if interrupted else errors)


def perform_audits(audits: Sequence[Audit], *, dry_run: bool, as_json: bool) -> None:
    nodes = sum(each.nodes for each in audits)
    way = "fork" if any(each.platform.restore == "fork" for each in audits) else "reset"
    stderr.print(f"Nodes to score, at one {way} each: {nodes:,}.")

    def watch(history: History, audited: Audited) -> None:
        outcome = audited.error or ("not restored" if audited.score is None else f"{audited.score:.2f}")
        advance(f"{history.started.spec.task.id} #{audited.node}: {outcome}")

    with protect_stdout(as_json=as_json), counting(nodes) as advance:
        for each in () if dry_run else audits:
            asyncio.run(each.perform(watch))


def _print(findings: Findings) -> None:
    headings = ("task", "finding", "score", "upper bound", "audited", "succeed", "not restored")
    stdout.print(table(headings, map(_row, findings.tasks), words=2), "")
    counts = Counter(task.finding for task in findings.tasks if not task.cause)
    say(
        " ".join(
            [
                *(f"{DESCRIPTIONS[name].capitalize()}: {count}." for name, count in counts.items()),
                findings.description,
            ]
        )
    )
    say(f"The run's success rate is {findings.success_rate:.1%}.")
    say(f"Upper bound, had the evaluator chosen the path: {findings.upper_bound:.1%}. That is no result.")


def _row(task: TaskAudit) -> list[str]:
    score = "-" if task.score is None else f"{task.score:.2f}"
    counts = task.audited, len(task.successes), task.unrestored
    return [task.id, task.description, score, f"{task.upper_bound:.2f}", *map(str, counts)]


def _print_runs(folder: Path, found: dict[str, Findings]) -> None:
    def row(name: str, findings: Findings) -> list[str]:
        counts = *findings.causes.values(), sum(task.unrestored for task in findings.tasks)
        variant = variant_of(folder / name)
        name = f"{variant}, {Path(name).name}" if variant else name
        return [name, f"{findings.success_rate:.1%}", f"{findings.upper_bound:.1%}", *map(str, counts)]

    headings = ("run", "success", "upper bound", *CAUSES.values(), "leaves not restored")
    stdout.print(table(headings, map(row, found, found.values())), "")
    say(
        "Each cause counts failed tasks. The upper bound has the evaluator choose the path, and is no result."
    )
