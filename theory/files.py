"""A report as JSON, and its plots with their data."""

import csv
from collections.abc import Iterable
from pathlib import Path

from matplotlib import rc_context

from theory.checks import Point, Report
from theory.plots import FIGURES, STYLE, plot


def save(report: Report, out: str | Path) -> None:
    """Write a report's verdicts as checks.json, and each of its plots as PNG, PDF and CSV.

    Args:
        report: What was measured.
        out: The folder, which is created if need be. Files of the same names are replaced.
    """
    out = Path(out)
    out.mkdir(parents=True, exist_ok=True)
    (out / "checks.json").write_text(as_json(report) + "\n", encoding="utf-8")
    measured = {point.panel for point in report.points}
    for name, possible in FIGURES.items():
        if not (panels := {key: panel for key, panel in possible.items() if key in measured}):
            continue
        _write_csv(out / f"{name}.csv", (point for point in report.points if point.panel in panels))
        with rc_context(STYLE):
            figure = plot(report, panels)
            figure.savefig(out / f"{name}.png", dpi=200)
            figure.savefig(out / f"{name}.pdf", metadata={"CreationDate": None})


def as_json(report: Report) -> str:
    return report.model_dump_json(indent=2, exclude={"points"})


def _write_csv(file: Path, points: Iterable[Point]) -> None:
    with file.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(("panel", "series", "x", "value", "low", "high", "bound", "paper", "simulated"))
        for p in points:
            value, low, high = p.measured.value, p.measured.low, p.measured.high
            writer.writerow((p.panel, p.series, p.x, value, low, high, p.bound, p.paper, True))
