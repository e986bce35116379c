"""`alpha export`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from alpha.cli.options import Json, Run, given, with_settings
from alpha.cli.output import percentages, say, show
from alpha.errors import InputError
from alpha.export import dataset
from alpha.export.filters import ByJudge, Source
from alpha.export.precision import Precision


@with_settings("observation", "coordinates", "image_size", "policy_prompt")
def export(
    run: Run,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: export/ in the run.")] = None,
    by: Annotated[
        Source, Option(help="The source of the labels. A known true score always overrules the judge.")
    ] = "judge",
    min_confidence: Annotated[
        float, Option(metavar="N", help="The judge's minimum score for a finished path.")
    ] = 0.9,
    min_margin: Annotated[
        float, Option(metavar="N", help="The minimum gap between the judge's scores of a pair.")
    ] = 0.2,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Write a run's successful paths, and pairs of better and worse steps, as training data."""
    if not (0 <= min_confidence <= 1 and 0 < min_margin <= 1):
        raise InputError("--min-confidence runs from 0 to 1, and --min-margin from above 0 to 1.")
    judge = ByJudge(min_confidence, min_margin)
    made = dataset.export(run, out or run / "export", by, judge, given(flags))
    show(made, lambda made: say(*_lines(made)), as_json=as_json)


def _lines(made: dataset.Export) -> Iterator[str]:
    yield f"Trajectories: {made.trajectories:,}, of {made.steps:,} steps. Preference pairs: {made.pairs:,}."
    if made.label_source == "judge":
        yield _labels("trajectories", made.trajectory_labels)
        yield _labels("pairs", made.pair_labels)
    else:
        yield "Their labels are the evaluator's."
    if made.label_source == "judge" and not (made.trajectories or made.trajectory_precision.passed):
        yield f"The judge gave no finished path {made.min_confidence:g}. For true scores, use --by evaluator."
    if not made.pairs:
        yield "No sibling was ranked above another, so there are no preference pairs."
    if not made.audited_tasks:
        yield "The run has no audit, so only its chosen paths have true scores. `alpha audit` finds the rest."
    else:
        yield f"Tasks audited: {made.audited_tasks:,} of {made.tasks:,}."
        if made.audited_tasks < made.tasks:
            yield "If only those that failed were audited, the judge is better than it looks here."
        yield "Before true scores overruled it:"
        yield _precision(f"paths at {made.min_confidence:g} or more", made.trajectory_precision)
        yield _precision(f"pairs {made.min_margin:g} or more apart", made.pair_precision)
    yield f"Saved in {made.path}"


def _labels(what: str, labels: dataset.LabelCounts) -> str:
    line = f"Labels of the {what}: {labels.judge:,} by the judge, {labels.evaluator:,} by the evaluator."
    more = f" Left out: {labels.withheld:,} that the judge passed, against a true score or a failed restore."
    return line + more if labels.withheld else line


def _precision(what: str, found: Precision) -> str:
    heading = f"  Precision of the judge's {found.passed:,} {what}"
    if found.precision is None or found.interval is None:
        return f"{heading}: unknown, since the audit labels none of them."
    basis = f"{found.right:,} of the {found.checked:,} that the audit labels"
    return f"{heading}: {found.precision:.1%} ({basis}; 95% interval {percentages(found.interval)})."
