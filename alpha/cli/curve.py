"""`alpha curve`."""

import asyncio
import json
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, cast

from typer import Argument, Option

from alpha.cli.audit import perform_audits
from alpha.cli.options import Json, given, with_settings
from alpha.cli.output import note, percentages, say, show, stdout, table
from alpha.errors import ELSEWHERE, InputError, trying_to
from alpha.experiments.curves import Curve, CurvePlan
from alpha.report.pages import free_folder
from alpha.rescore.submissions import Measure
from alpha.runs.assembly import changeable
from alpha.runs.registry import installed
from alpha.store.folder import new_folder


@with_settings("envs", "restore", *changeable(installed("env")))
def curve(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Runs, or comparisons.", show_default=False)],
    by: Annotated[str, Option(metavar="NAME", help="iterations, calls or dollars.")] = "iterations",
    budgets: Annotated[
        str | None, Option(metavar="A,B", help="The budgets. By default, evenly spaced.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the nodes to score, and start nothing.")
    ] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Save here, and not in the run's folder.")] = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Plot success against budget, by scoring what each search would have submitted at each."""
    try:
        wanted = [float(word) for word in budgets.split(",")] if budgets else []
    except ValueError:
        raise InputError("Write --budgets as numbers with commas between them, as in 10,20,40.") from None
    plan = asyncio.run(CurvePlan.of(runs, cast(Measure, by), wanted, given(flags), out))
    perform_audits(plan.audits, dry_run=dry_run, as_json=as_json)
    if dry_run:
        if as_json:
            print(json.dumps({"nodes": sum(audit.nodes for audit in plan.audits)}))
        return
    show(result := plan.curve(), _print, as_json=as_json)
    parent = out or (runs[0] if len(runs) == 1 else new_folder())
    with trying_to(f"save the curve in {parent}", ELSEWHERE):
        folder = free_folder(parent, parent, ["curve.png", "curve.json"], f"curve-{by}")
        with folder.updating(indexes=()) as staging:
            (staging / "curve.png").write_bytes(result._repr_png_())
            (staging / "curve.json").write_text(f"{result.model_dump_json(indent=2)}\n", encoding="utf-8")
    note(f"The plot is {folder.path / 'curve.png'}")


def _print(curve: Curve) -> None:
    for run, points in groupby(curve.points, lambda point: point.run):
        rows = ([f"{p.budget:g}", f"{p.success_rate:.1%}", percentages(p.interval)] for p in points)
        say(f"{run}{', simulated' * curve.simulated}")
        stdout.print(table((curve.by, "success", "95% interval"), rows, words=0), "")
    say(*curve.notes)
