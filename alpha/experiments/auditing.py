"""Audit a run, or each run of a comparison."""

from pathlib import Path
from typing import Any

from alpha.envs.threads import run_anywhere
from alpha.errors import InputError
from alpha.rescore.audit import Audit
from alpha.store.findings import Findings, TaskAudit
from alpha.store.folder import outputs_of
from alpha.store.runs import journals, require_runs


def audit(
    run: str | Path, *, every_node: bool = False, only_failed: bool = False, **settings: Any
) -> Findings:
    """Score a run's other paths with the evaluator, as `alpha audit` does, and return why its tasks failed.

    Args:
        run: One run's folder.
        every_node: Score every node, and not only the leaves.
        only_failed: Leave out the tasks that were solved.
        **settings: Those that the command takes, such as `envs`.
    """
    if (runs := require_runs(Path(run))) != [Path(run)]:
        raise InputError(f"{run} holds several runs. Audit them one at a time, such as {runs[0]}.")
    work = Audit.of(Path(run), settings, every_node=every_node, only_failed=only_failed)
    run_anywhere(work.perform(lambda history, audited: None))
    return findings_of(Path(run), None)


def findings_of(run: Path, outputs: Path | None) -> Findings:
    return Findings.of(TaskAudit.of(journal.read(screens=False)) for journal in journals(run, outputs))


def runs_and_outputs(folder: Path, out: Path | None) -> dict[Path, Path | None]:
    """A run, or the runs of a comparison, each with the folder for its outputs if that is not its own."""
    return {run: outputs_of(run, out and out / run.relative_to(folder)) for run in require_runs(folder)}
