"""Write a run's pages: its table, and a page for each task, so that neither grows with the other."""

import hashlib
import json
import os
import shlex
import shutil
from collections import Counter
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import jinja2

from alpha.errors import ELSEWHERE, trying_to
from alpha.report.data import task_data
from alpha.report.timeline import shown
from alpha.store.findings import Findings, TaskAudit
from alpha.store.folder import is_running
from alpha.store.history import History, Started, representative
from alpha.store.journal import Journal
from alpha.store.outputs import OutputFolder
from alpha.store.runs import journals
from alpha.store.summary import Summary, TaskResult, dollars

INDEX = "index.html"
# A page on disk may not fetch a file, but it may load a script. This one says which pages have changed.
VERSIONS = "versions.js"
ASSETS = ("report.css", "address.js", "elements.js", "suite.js", "tree.js", "node.js", "task.js", "watch.js")
OUTCOMES = ("solved", "failed", "error", "unfinished")

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("alpha.report", "web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "dollars": dollars,
    "score": shown,
    "percent": "{:.1%}".format,
    "thousands": "{:,}".format,
}


class Row(NamedTuple):
    page: str
    started: Started
    result: TaskResult
    audit: TaskAudit
    state: str
    """In words, for a task that has no score."""

    @property
    def outcome(self) -> str:
        if self.result.score is None:
            return "error" if self.result.status == "error" else "unfinished"
        return "solved" if self.audit.finding == "solved" else "failed"


def write_report(run: Path, outputs: Path | None = None) -> Path:
    """Write a run's report in its folder or in `outputs`, and return its first page."""
    return Report(run, outputs).write()


def free_folder(parent: Path, run: Path, names: list[str], stem: str = "report") -> OutputFolder:
    """The first of report, report-2, ... where writing `names` would replace nothing of the user's."""
    folders = (OutputFolder(parent / (stem if n == 1 else f"{stem}-{n}"), run) for n in count(1))
    return next(folder for folder in folders if not folder.conflict(names))


class Report:
    """A run's pages. When they are written again, only the tasks that have changed are read."""

    def __init__(self, run: Path, outputs: Path | None = None) -> None:
        self._run, self._outputs = run, outputs
        self.running = False
        """Whether the run was going on when the pages were last written."""
        self._rows: dict[str, Row] = {}
        # The version of the journal that each page shows, and the page's own time on disk.
        self._versions: dict[str, str] = {}
        self._written: dict[Path, int | None] = {}

    @property
    def finished(self) -> bool:
        return all(row.outcome != "unfinished" for row in self._rows.values())

    @property
    def outdated(self) -> bool:
        versions = {page: journal.version for page, journal in self._journals().items()}
        return (self._versions, self.running) != (versions, is_running(self._run))

    def write(self, *, watching: bool = False) -> Path:
        """Return the first page. With `watching`, open pages look for newer ones until the run has ended."""
        run, home, pages = self._run, self._outputs or self._run, self._journals()
        self.running = is_running(run)
        with trying_to(f"write the report in {home}", ELSEWHERE):
            folder = free_folder(home, run, [INDEX, VERSIONS, *ASSETS, *pages])
            with folder.updating(indexes={INDEX, VERSIONS}) as staging:
                for name in ASSETS:
                    (staging / name).write_bytes(files("alpha.report").joinpath("web", name).read_bytes())
                for page, journal in pages.items():
                    version, earlier = journal.version, folder.path / page
                    if self._is_current(earlier, version):
                        shutil.copy2(earlier, staging / page)
                    else:
                        self._write_task(staging / page, journal.read(), version, len(pages), folder.path)
                        self._versions[page] = version
                    self._written[earlier] = _modified(staging / page)
                self._write_index(staging, folder.path, watching and not self.finished)
        return folder.path / INDEX

    def _journals(self) -> dict[str, Journal]:
        return {f"{number}.html": each for number, each in enumerate(journals(self._run, self._outputs), 1)}

    def _is_current(self, page: Path, version: str) -> bool:
        return self._versions.get(page.name) == version and self._written.get(page, 0) == _modified(page)

    def _write_task(self, file: Path, history: History, version: str, tasks: int, home: Path) -> None:
        row = Row(file.name, history.started, TaskResult.of(history), TaskAudit.of(history), _state(history))
        screenshots = quote(os.fsencode(os.path.relpath(self._run.resolve() / "screenshots", home.resolve())))
        data = task_data(history) | {
            "successes": row.audit.successes,
            "screenshots": screenshots,
            "open": _opening(history, self._run),
        }
        place = {"number": int(file.stem), "count": tasks, "version": version}
        self._render(file, "task.html", row=row, history=history, data=data, **place)
        self._rows[file.name] = row

    def _write_index(self, folder: Path, home: Path, watching: bool) -> None:
        rows = [*self._rows.values()]
        starts = [row.started for row in rows]
        homes = {self._run.resolve(), (self._outputs or self._run).resolve()}
        trials = (page for each in homes for page in each.glob("trials/*.html"))
        version = hashlib.sha256(json.dumps(self._versions).encode()).hexdigest()
        self._render(
            folder / INDEX,
            "suite.html",
            rows=rows,
            trials=sorted(os.path.relpath(page, home.resolve()) for page in trials),
            started=representative(starts),
            summary=Summary.of(starts, (row.result for row in rows), self._run),
            findings=Findings.of(row.audit for row in rows),
            outcomes=dict.fromkeys(OUTCOMES, 0) | Counter(row.outcome for row in rows),
            domains=sorted(Counter(row.result.domain for row in rows).items()),
            version=version,
        )
        latest = {
            "watching": watching,
            "running": self.running,
            "versions": self._versions | {INDEX: version},
        }
        (folder / VERSIONS).write_text(f"noticeVersions({json.dumps(latest)});\n", encoding="utf-8")

    def _render(self, file: Path, template: str, **variables: object) -> None:
        page = TEMPLATES.get_template(template).render(variables, run=self._run.resolve().name)
        file.write_text(page, encoding="utf-8", errors="replace")


def _modified(file: Path) -> int | None:
    return file.stat().st_mtime_ns if file.exists() else None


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
