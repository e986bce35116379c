"""`alpha compare`."""

import math
import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from alpha.cli.options import ConfigFile, Json, Tasks, all_settings, given, with_settings
from alpha.cli.output import note, percentages, protect_stdout, say, show, stdout, table
from alpha.cli.progress import run_progress
from alpha.cli.run_output import halted
from alpha.comparisons.comparison import Comparison
from alpha.comparisons.forecast import ComparisonForecast
from alpha.comparisons.pairs import swept
from alpha.comparisons.results import VariantResult
from alpha.comparisons.variants import axis, variants
from alpha.comparisons.verdicts import verdicts
from alpha.errors import Halt, InputError
from alpha.experiments.comparing import Study, compare_runs
from alpha.read_once import reading_once
from alpha.store.folder import new_folder
from alpha.store.summary import dollars

MAX_ROWS = 40


@with_settings(*all_settings())
def compare(
    tasks: Tasks = None,
    vary: Annotated[
        list[str] | None, Option(metavar="KEY=A,B", help="A setting and its values. Repeat it for more.")
    ] = None,
    seeds: Annotated[int, Option(min=1, metavar="N", help="Runs of each variant, from --seed on.")] = 1,
    cache: Annotated[bool, Option(help="Let variants share the replies to identical prompts.")] = True,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder, or a smaller comparison's to extend.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate the cost and the power, and start nothing.")
    ] = False,
    config: ConfigFile = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Run variants on the same tasks and test their differences. Given runs' folders, compare those."""
    sources, out, results = tasks or [], out or new_folder(), sys.stdout

    def present(comparison: Comparison) -> None:
        with redirect_stdout(results):
            show(comparison, _print, as_json=as_json)

    if not vary:
        if len(sources) > 1 and (given(flags) or config or seeds > 1 or dry_run):
            raise InputError(
                "Settings and --dry-run need --vary KEY=A,B. Saved runs are compared as they are."
            )
        compare_runs(sources, out, present)
        return note(f"Saved in {out}")
    with reading_once():
        with protect_stdout(as_json=as_json):
            study = Study.of(
                sources, variants(map(axis, vary), seeds, config, given(flags)), out, cache=cache
            )
        if dry_run:
            return show(study.forecast(), _print_forecast, as_json=as_json)
        for remark in study.runs.notes:
            note(remark)
        try:
            with protect_stdout(as_json=as_json):
                comparison = study.perform(run_progress, present)
        except Halt as halt:
            note(f"{halted(str(halt))} It is in {out}", "red")
            raise typer.Exit(1) from None
        except KeyboardInterrupt:
            note(f"To resume, run the same command with --out {shlex.quote(str(out))}")
            raise
    note(f"Saved in {out}")
    raise typer.Exit(any(variant.errors for variant in comparison.variants))


def _print_forecast(forecast: ComparisonForecast) -> None:
    bound, power = "at most" if forecast.ceiling else "about", forecast.power
    as_pilot = forecast.cost_as_pilot_usd
    grid = f"Tasks: {forecast.tasks:,}. Variants: {len(forecast.variants):,}. Seeds: {forecast.seeds}."
    basis = (
        "That is from the variance of the comparison already in --out."
        if power.spread.measured
        else "That assumes that two variants disagree on one task in five. A pilot in --out would measure it."
    )
    say(
        f"The checks passed. {grid}"
        + f" Attempts finished already: {forecast.finished:,}." * bool(forecast.finished),
        f"If the {forecast.attempts:,} attempts left used their whole budgets, and shared no replies:",
        f"  model calls  {bound} {forecast.model_calls:,}",
        f"  resets       {bound} {forecast.resets:,}",
        f"  hours        about {forecast.hours:,.1f} ({forecast.env_hours:,.1f} VM hours)",
        f"  model cost   {'about ' * bool(forecast.cost_usd)}{dollars(forecast.cost_usd)}",
        "A task ends early once a path is confirmed. Hours and cost are guesses.",
        *[f"At the pilot's cost for an attempt, they would cost {dollars(as_pilot)}."] * bool(as_pilot),
        power.description,
        basis,
        *forecast.notes,
    )


def _print(comparison: Comparison) -> None:
    every, first = comparison.variants, comparison.variants[0]
    listed = every[:: math.ceil(len(every) / MAX_ROWS)]
    headings = ("variant", "success", "95% interval", "calls", "cost", "all steps", "time")
    stdout.print(table(headings, map(_row, listed)), "")
    if len(listed) < len(every):
        best = max(every, key=lambda variant: variant.success_rate)
        say(
            f"That is {len(listed)} of {len(every):,} variants. "
            f"The highest is {best.name}, at {best.success_rate:.1%}."
        )
    seeds = " or ".join(map(str, sorted({variant.seeds for variant in every})))
    say(f"Tasks: {first.tasks}{', simulated' * comparison.simulated}. Seeds: {seeds}.")
    say("Calls, cost, steps and time are means for one task.")
    for key, values in swept([variant.settings for variant in every]).items():
        say(f"sweep.png has the curve over {key}. Each of its values is tested only against {values[0]}.")
    say(*verdicts(comparison), *comparison.notes)


def _row(variant: VariantResult) -> list[str]:
    success = f"{variant.success_rate:.1%}", percentages(variant.interval)
    spent = f"{variant.model_calls:.1f}", dollars(variant.cost_usd), f"{variant.total_steps:.1f}"
    seconds = "unknown" if variant.seconds is None else f"{variant.seconds:.1f} s"
    return [variant.name, *success, *spent, seconds]
