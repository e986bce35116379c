"""Save a comparison as JSON, CSV, tables and plots."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from alpha.comparisons.comparison import Comparison
from alpha.comparisons.plots import spend_plot, sweep_plot
from alpha.comparisons.tables import as_latex, as_markdown
from alpha.errors import InputError, explain
from alpha.store.outputs import OutputFolder

SAVED = "comparison.json"
NAMES = (
    SAVED,
    "variants.csv",
    "differences.csv",
    "tasks.csv",
    "runs.csv",
    "results.md",
    "results.tex",
    "spend.png",
    "sweep.png",
)


def require_replaceable(out: Path) -> None:
    """Raise `InputError` if `save` would replace a file that alpha did not write, or an edited one."""
    if conflict := OutputFolder(out, out).conflict(NAMES):
        raise InputError(f"{conflict}, and would be replaced. Move it away, or choose another --out.")


def save(comparison: Comparison, out: Path) -> None:
    variants, label = comparison.variants, {"simulated": comparison.simulated}
    looks = {"earlier_looks": len(comparison.earlier_looks)}
    figures = (
        variant.model_dump(exclude={"settings", "scores", "domains", "groups"}) for variant in variants
    )
    scores = ({"task": id, "variant": v.name, "score": v.scores[id]} for v in variants for id in v.scores)
    with OutputFolder(out, out).updating(indexes=()) as folder:
        (folder / SAVED).write_text(comparison.model_dump_json(indent=2) + "\n", encoding="utf-8")
        _write_csv(folder / "variants.csv", ({"name": row["name"], **row, **label} for row in figures))
        _write_csv(
            folder / "differences.csv",
            (each.model_dump(exclude={"power"}) | looks | label for each in comparison.differences),
        )
        _write_csv(folder / "tasks.csv", scores)
        _write_csv(folder / "runs.csv", comparison.runs)
        for name, write in {"results.md": as_markdown, "results.tex": as_latex}.items():
            (folder / name).write_text(write(comparison), encoding="utf-8")
        (folder / "spend.png").write_bytes(spend_plot(comparison))
        if sweep := sweep_plot(comparison):
            (folder / "sweep.png").write_bytes(sweep)


def load(out: Path) -> Comparison | None:
    """The comparison that was saved there last, if one was."""
    try:
        return Comparison.model_validate_json((out / SAVED).read_bytes()) if (out / SAVED).exists() else None
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {out / SAVED}: {explain(error)}") from None


def _write_csv(file: Path, rows: Iterable[dict[str, Any]]) -> None:
    table = [dict(_cells(row)) for row in rows]
    with file.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, table[0])
        writer.writeheader()
        writer.writerows(table)


def _cells(row: dict[str, Any]) -> Iterable[tuple[str, Any]]:
    for name, value in row.items():
        if name == "interval":
            yield from zip(("low", "high"), value, strict=True)
        elif isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")):
            yield name, f"'{value}"  # Without the quote, a spreadsheet would read it as a formula.
        else:
            yield name, value
