"""`alpha report`."""

import json
import time
from pathlib import Path
from typing import Annotated

import typer

from alpha.cli.options import Json, Outputs, Runs
from alpha.cli.output import note, say
from alpha.errors import InputError
from alpha.experiments.auditing import runs_and_outputs
from alpha.report.pages import Report
from alpha.store.folder import outputs_of
from alpha.store.runs import is_run, runs_in

Watch = Annotated[bool, typer.Option("--watch", help="Keep the pages up to date until the run ends.")]

# The watcher rests for this many times as long as an update took, to leave the processor to the run.
REST = 4
WATCHING = "Watching the run."
WAITING = "The run has stopped. Its own command resumes it, and the pages then follow it again."


def report(run: Runs, out: Outputs = None, watch: Watch = False, as_json: Json = False) -> None:
    """Write pages that show each task's search. They open from disk, and the run may be unfinished."""
    if is_run(run) or not (runs_in(run) or (run / "comparison.json").exists()):
        pages = Report(run, outputs_of(run, out))
        _announce(page := pages.write(watching=watch), as_json)
        if watch:
            _watch(pages, page, as_json)
    elif watch:
        example = "".join(f", such as {each}" for each in runs_in(run)[:1])
        raise InputError(
            f"--watch follows one run, and {run} is a comparison. Name one of its runs{example}."
        )
    else:
        # Matplotlib and SciPy take a second to import.
        from alpha.report.comparison_page import write_comparison_report

        runs = runs_and_outputs(run, out) if runs_in(run) else {}
        _announce(write_comparison_report(run, runs, out), as_json)


def _watch(pages: Report, page: Path, as_json: bool) -> None:
    took, running = 0.0, None
    try:
        while not pages.finished:
            if running != (running := pages.running):
                note(
                    f"{WATCHING if running else WAITING} Ctrl-C stops watching, and does not affect the run."
                )
            time.sleep(max(1, REST * took))
            started = time.monotonic()
            # The report moves to another folder if the user edits one of its files.
            if pages.outdated and page != (page := pages.write(watching=True)):
                _announce(page, as_json)
            took = time.monotonic() - started
    except KeyboardInterrupt:
        pages.write()
    else:
        note("Every task has ended.")


def _announce(page: Path, as_json: bool) -> None:
    if as_json:
        print(json.dumps({"path": str(page.resolve())}), flush=True)
    else:
        say(invitation(page))


def invitation(page: Path) -> str:
    return f"Open the report in a browser: {page.resolve()}"
