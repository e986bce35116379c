"""Write a run's pages: its table, and a page for each task, so that neither grows with the other."""

import os
import shlex
from collections import Counter
from functools import partial
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import jinja2

from alpha.errors import ELSEWHERE, trying_to
from alpha.report.data import task_data
from alpha.store.findings import Findings, TaskAudit
from alpha.store.history import History, Started, representative
from alpha.store.journal import Journal, journals
from alpha.store.outputs import OutputFolder
from alpha.store.summary import Summary, TaskResult, dollars

INDEX = "index.html"
ASSETS = ("report.css", "elements.js", "suite.js", "tree.js", "node.js", "task.js")

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("alpha.report", "web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"dollars": dollars, "percent": "{:.1%}".format, "thousands": "{:,}".format}


class Row(NamedTuple):
    page: str
    started: Started
    result: TaskResult
    audit: TaskAudit
    state: str
    """In words, for a task that has no score."""


def write_report(run: Path, outputs: Path | None = None) -> Path:
    """Write a run's report in its folder or in `outputs`, and return its first page."""
    pages = {f"{number}.html": journal for number, journal in enumerate(journals(run, outputs), 1)}
    with trying_to(f"write the report in {outputs or run}", ELSEWHERE):
        folder = free_folder(outputs or run, run, [INDEX, *ASSETS, *pages])
        with folder.updating(indexes={INDEX}) as staging:
            way_to = partial(os.path.relpath, start=folder.path.resolve())
            trials = (page for home in {run, outputs or run} for page in home.resolve().glob("trials/*.html"))
            _fill(staging, run, pages, way_to(run.resolve() / "screenshots"), sorted(map(way_to, trials)))
    return folder.path / INDEX


def free_folder(parent: Path, run: Path, names: list[str], stem: str = "report") -> OutputFolder:
    """The first of report, report-2, ... where writing `names` would replace nothing of the user's."""
    folders = (OutputFolder(parent / (stem if n == 1 else f"{stem}-{n}"), run) for n in count(1))
    return next(folder for folder in folders if not folder.conflict(names))


def _fill(folder: Path, run: Path, pages: dict[str, Journal], screenshots: str, trials: list[str]) -> None:
    """`screenshots` is the way from the report to the run's own. `trials` are the ways to their pages."""

    def write(name: str, template: str, **variables: object) -> None:
        page = TEMPLATES.get_template(template).render(variables, run=run.resolve().name)
        (folder / name).write_text(page, encoding="utf-8", errors="replace")

    for name in ASSETS:
        (folder / name).write_bytes(files("alpha.report").joinpath("web", name).read_bytes())
    rows = []
    for number, (page, journal) in enumerate(pages.items(), 1):
        history = journal.read()
        row = Row(page, history.started, TaskResult.of(history), TaskAudit.of(history), _state(history))
        write(
            page,
            "task.html",
            row=row,
            number=number,
            count=len(pages),
            history=history,
            data=task_data(history)
            | {"screenshots": quote(os.fsencode(screenshots)), "open": _opening(history, run)},
        )
        rows.append(row)
    starts, findings = [row.started for row in rows], Findings.of(row.audit for row in rows)
    summary = Summary.of(starts, (row.result for row in rows), run)
    figures = {"summary": summary, "findings": findings, "counts": Counter(row.audit.finding for row in rows)}
    write(INDEX, "suite.html", rows=rows, trials=trials, started=representative(starts), **figures)


def _opening(history: History, run: Path) -> str | None:
    """The command that opens a node, but for the node's number. It names the run as the user did."""
    started = history.started
    if started.simulated or not (started.declared.viewable and started.spec.branching):
        return None
    return shlex.join(["alpha", "open", str(run), "--id", started.spec.task.id, "--node"])


def _state(history: History) -> str:
    """A journal cannot tell a search that is going on from one that was killed."""
    if history.ended.status == "interrupted":
        return "unfinished" if history.tree.nodes else "not started"
    return history.ended.status
