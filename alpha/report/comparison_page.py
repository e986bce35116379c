"""The first page of a comparison's report. Each of its runs has a report of its own."""

import os
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from alpha.comparisons.files import load
from alpha.comparisons.plots import spend_plot, sweep_plot
from alpha.comparisons.verdicts import verdicts
from alpha.errors import ELSEWHERE, trying_to
from alpha.report.pages import INDEX, TEMPLATES, free_folder, write_report
from alpha.store.runs import read_summary
from alpha.store.variant_names import variant_of


def write_comparison_report(folder: Path, runs: Mapping[Path, Path | None], out: Path | None) -> Path:
    """`runs` has the folder for each run's outputs, if not its own. The comparison may be unfinished."""
    comparison = load(folder)
    plots = {"spend.png": spend_plot(comparison), "sweep.png": sweep_plot(comparison)} if comparison else {}
    with trying_to(f"write the report in {out or folder}", ELSEWHERE):
        report = free_folder(out or folder, folder, [INDEX, "report.css", *plots])
        rows = [
            (
                f"{variant}, {run.name}" if (variant := variant_of(run)) else run.relative_to(folder),
                os.path.relpath(write_report(run, outputs), report.path),
                read_summary(run),
            )
            for run, outputs in runs.items()
        ]
        page = TEMPLATES.get_template("comparison.html").render(
            name=folder.resolve().name,
            comparison=comparison,
            verdicts=[*verdicts(comparison)] if comparison else [],
            plots=[name for name, png in plots.items() if png],
            runs=rows,
        )
        with report.updating(indexes={INDEX}) as staging:
            (staging / INDEX).write_text(page, encoding="utf-8", errors="replace")
            (staging / "report.css").write_bytes(
                files("alpha.report").joinpath("web/report.css").read_bytes()
            )
            for name, png in plots.items():
                if png:
                    (staging / name).write_bytes(png)
    return report.path / INDEX
