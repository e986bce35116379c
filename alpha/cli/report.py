"""`alpha report`."""

import json
from pathlib import Path

from alpha.cli.options import Json, Outputs, Runs
from alpha.cli.output import say
from alpha.experiments.auditing import runs_and_outputs
from alpha.report.pages import write_report
from alpha.store.folder import outputs_of
from alpha.store.journal import is_run, runs_in


def report(run: Runs, out: Outputs = None, as_json: Json = False) -> None:
    """Write pages that show each task's search. They open from disk, and the run may be unfinished."""
    if not is_run(run) and (runs_in(run) or (run / "comparison.json").exists()):
        # Matplotlib and SciPy take a second to import.
        from alpha.report.comparison_page import write_comparison_report

        page = write_comparison_report(run, runs_and_outputs(run, out) if runs_in(run) else {}, out)
    else:
        page = write_report(run, outputs_of(run, out))
    if as_json:
        print(json.dumps({"path": str(page.resolve())}))
    else:
        say(invitation(page))


def invitation(page: Path) -> str:
    return f"Open the report in a browser: {page.resolve()}"
