"""`alpha regret`."""

import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError
from rich.text import Text
from typer import Option

from alpha.cli.options import Json
from alpha.cli.output import note, protect_stdout, say, stdout, table
from alpha.errors import InputError, explain, trying_to
from alpha.store.folder import new_folder, require_empty
from theory import files
from theory.bandit import MAX_ARMS, Bandit, require
from theory.checks import Check, Report
from theory.experiments import Study, verify
from theory.loading import load_function, load_rewards
from theory.own import examine

ARMS = 5
VARIANCE = 0.01
FUNCTION = "MODULE:ATTRIBUTE"


def regret(
    arms: Annotated[
        int | None, Option(metavar="K", help="Arms, including the best one.", show_default=str(ARMS))
    ] = None,
    horizon: Annotated[int, Option(metavar="T", help="Rounds in one run.")] = 10_000,
    gaps: Annotated[
        str,
        Option(metavar="A,B", help="How far the worse arms are below the best: one gap, or one each."),
    ] = "0.1",
    variance: Annotated[
        float | None,
        Option(
            metavar="V",
            help="The variance that the predictor leaves. With the built-in rewards, from 0 to 0.25.",
            show_default=str(VARIANCE),
        ),
    ] = None,
    runs: Annotated[int, Option(metavar="N", help="Runs of each simulation.")] = 200,
    seed: Annotated[int, Option(metavar="N", help="Seeds every simulation.")] = 0,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Folder for the plots and data. Default: a new one in runs/.")
    ] = None,
    rewards: Annotated[
        str | None, Option(metavar=FUNCTION, help="Your own reward process. Needs --variance and --reach.")
    ] = None,
    predictor: Annotated[
        str | None, Option(metavar=FUNCTION, help="Your own predictor. Needs --variance and --reach.")
    ] = None,
    index: Annotated[str | None, Option(metavar=FUNCTION, help="Your own index.")] = None,
    reach: Annotated[
        float | None,
        Option(metavar="B", help="The furthest that your score minus its prediction can be from its mean."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Check the regret bound on simulated bandits, and show where it fails."""
    if arms is not None and not 2 <= arms <= MAX_ARMS:
        raise InputError(f"arms must be from 2 to {MAX_ARMS:,}, not {arms}.")
    try:
        bandit = Bandit(gaps=_gaps(gaps, arms), horizon=horizon, runs=runs, seed=seed)
    except ValidationError as error:
        raise InputError(f"Bad setting: {explain(error)}") from None
    if (rewards, predictor) != (None, None) and None in (variance, reach):
        raise InputError("With --rewards or --predictor, give --variance and --reach: the bound needs them.")
    if (rewards, predictor, index) == (None, None, None) and reach is not None:
        raise InputError("--reach applies only with --rewards, --predictor or --index.")
    with protect_stdout(as_json=as_json):
        measure = _experiment(
            bandit, VARIANCE if variance is None else variance, reach, rewards, predictor, index
        )
    out = require_empty(out or new_folder())
    with trying_to(f"save the plots in {out}", "Choose another --out."):
        out.mkdir(parents=True, exist_ok=True)
        with protect_stdout(as_json=as_json):
            report = measure()
        # Check again, since the folder may have been filled meanwhile. If two commands finish together,
        # only one of them can create this file.
        (require_empty(out) / "checks.json").touch(exist_ok=False)
        files.save(report, out)
    if as_json:
        print(files.as_json(report))
    else:
        _print(report)
    note(f"Saved in {out}")
    raise typer.Exit(0 if report.passed else 1)


def _experiment(
    bandit: Bandit,
    variance: float,
    reach: float | None,
    rewards: str | None,
    predictor: str | None,
    index: str | None,
) -> Callable[[], Report]:
    """Check the settings and load a user's functions now, and return what runs the simulations."""
    flags = {"--rewards": rewards, "--predictor": predictor, "--index": index}
    own = tuple(f"{flag} {name}" for flag, name in flags.items() if name is not None)
    if not own:
        study = Study(bandit, variance)
        return lambda: verify(study, lambda title: note(f"Simulating {title}"))
    require("variance", variance)
    reach = math.sqrt(variance) if reach is None else reach
    require("reach", reach)
    process = Study(bandit, variance).rewards if rewards is None else load_rewards(rewards)
    rule = None if index is None else load_function("index", index)
    # The context of the built-in rewards is the perfect prediction. That of a user's could be anything.
    default = (lambda shared: shared) if rewards is None else (lambda _: 0)
    predict = default if predictor is None else load_function("predictor", predictor)

    def measure() -> Report:
        note(f"Simulating {' '.join(own)}")
        report = examine(bandit, process, rule, predict, variance=variance, reach=reach)
        return report.model_copy(update={"own": own})

    return measure


def _gaps(text: str, arms: int | None) -> tuple[float, ...]:
    try:
        gaps = tuple(map(float, text.split(",")))
    except ValueError:
        raise InputError(f"gaps must be numbers separated by commas, not {text!r}.") from None
    if len(gaps) == 1:
        return gaps * ((arms or ARMS) - 1)
    if arms not in (None, len(gaps) + 1):
        raise InputError(f"{len(gaps)} gaps make {len(gaps) + 1} arms, but arms is {arms}.")
    return gaps


def _print(report: Report) -> None:
    for kind, should_hold in (("claim", True), ("control", False)):
        rows = [_row(check) for check in report.checks if check.should_hold == should_hold]
        if rows:
            stdout.print(table((kind, "measured", "99.9% interval", "bound", "verdict"), rows), "")
    bandit = report.bandit
    tally = Counter(None if c.holds is None else c.holds == c.should_hold for c in report.checks)
    say(*(f"{check.name}: {check.remark}." for check in report.checks if check.remark))
    say(*(f"{each.name} does not apply: {each.reason}." for each in report.skipped))
    say(f"Standard UCT is {report.standard_uct}.")
    ratios = (point for point in report.points if point.panel == "ratio by T")
    listed = "; ".join(f"{_number(point.measured.value)} at T = {point.x:,.0f}" for point in ratios)
    say(f"Ratio to its regret: {listed}.")
    say(f"Simulated: K = {bandit.arms}, T = {bandit.horizon:,}, {bandit.runs:,} runs, seed {bandit.seed}.")
    hint = " More runs may decide." if tally[None] else ""
    say(f"As expected: {tally[True]}. Not as expected: {tally[False]}. Undecided: {tally[None]}.{hint}")


def _row(check: Check) -> tuple[str | Text, ...]:
    verdict = {True: "holds", False: "breaks", None: "undecided"}[check.holds]
    measured, colour = check.measured, "green" if check.holds == check.should_hold else "red"
    interval = f"{_number(measured.low)} to {_number(measured.high)}"
    bound = " to ".join(_number(limit) for limit in (check.floor, check.bound) if limit is not None)
    return check.name, _number(measured.value), interval, bound, Text(verdict, colour)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
