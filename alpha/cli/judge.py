"""`alpha judge`."""

import asyncio
from typing import Annotated, Any, cast

import typer
from typer import Option

from alpha.benchmark.cases import split_named
from alpha.cli.options import (
    ConfigFile,
    Json,
    Outputs,
    Subcommand,
    environment_settings,
    given,
    with_settings,
)
from alpha.cli.output import INTERRUPTED, note, protect_stdout, say, show
from alpha.cli.progress import counting
from alpha.cli.sets import ResultTasks, SetSources, SplitName
from alpha.cli.trial_output import print_trial
from alpha.errors import Halt, InputError
from alpha.experiments.judging import PreparedTrial, TrialRequest, pop_model, prepared_trial
from alpha.models.settings import CallLimits
from alpha.redaction import describe
from alpha.rescore.saved_models import MODEL
from alpha.runs.assembly import settings_of
from alpha.runs.config_file import read_settings
from alpha.runs.registry import installed
from alpha.store.summary import dollars
from alpha.trial.judges import JudgeChoices
from alpha.trial.rejudge import TrialForecast


@with_settings(
    *(
        *MODEL,
        *CallLimits.model_fields,
        "observation",
        "image_size",
        "confirm",
        "embeddings",
        *settings_of(installed("judge")),
    ),
    *("domain", "id", "envs", "restore", *environment_settings()),
)
def judge(
    context: typer.Context,
    sources: SetSources,
    judges: Annotated[
        list[str] | None, Option("--judge", metavar="NAME", help="A judge to try. Repeat it for more.")
    ] = None,
    prompts: Annotated[
        list[str] | None,
        Option("--judge-prompt", metavar="FILE", help="A prompt, or builtin. Repeatable."),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option("--model", "--judge-model", metavar="NAME", help="A model to try each with. Repeatable."),
    ] = None,
    sets: Annotated[
        int | None, Option(min=1, metavar="N", help="Ask only a sample of the sets, labelled ones first.")
    ] = None,
    split: SplitName = None,
    labelled_only: Annotated[
        bool, Option("--labelled-only", help="Leave out the sets with no labels.")
    ] = False,
    orders: Annotated[
        int, Option(min=1, max=2, metavar="N", help="The orders in which each set is shown.")
    ] = 2,
    tasks: ResultTasks = None,
    cache: Annotated[bool, Option(help="Use the verdicts that earlier trials paid for.")] = True,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate the calls and their cost, and judge nothing.")
    ] = False,
    config: ConfigFile = None,
    out: Outputs = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Measure judges, prompts or models on sets of siblings whose true order is known."""
    # Beside a second --model, a second --base-url would be meant for that model alone.
    for name in cast(Subcommand, context.command).repeated & flags.keys():
        raise InputError(
            f"--{name.replace('_', '-')} is given twice, but applies to every judge. Run two trials."
        )
    settings = read_settings(config) | given(flags)
    in_file = pop_model(settings)
    choices = JudgeChoices(judges or (), prompts or (), model or in_file)
    request = TrialRequest(
        sources, choices, settings, sets, orders, split_named(split), tasks, out, cache, labelled_only
    )
    begun: list[PreparedTrial] = []

    async def ask() -> TrialForecast:
        async with prepared_trial(request, counting) as prepared:
            note(_in_words(forecast := prepared.rejudging.forecast()))
            if not dry_run:
                begun.append(prepared)
                with counting(forecast.sets) as advance:
                    await prepared.rejudging.run(advance)
            return forecast

    status, stopped = 0, None
    try:
        with protect_stdout(as_json=as_json):
            forecast = asyncio.run(ask())
        if dry_run:
            return show(forecast, lambda forecast: None, as_json=as_json)
    except KeyboardInterrupt:
        status, stopped = INTERRUPTED, "it was interrupted"
    except Exception as error:
        if not begun or (isinstance(error, InputError) and not begun[0].rejudging.answered):
            raise
        # What has been paid for is still reported.
        raised = f"{type(error).__name__} was raised ({describe(error)})"
        status, stopped = 1, str(error) if isinstance(error, Halt) else raised
        note(f"The trial stopped, as {stopped}. The same command goes on from its saved verdicts.", "red")
    for prepared in begun:
        if failures := prepared.rejudging.failures:
            note(
                f"Sets left out, since a call failed: {len(failures):,}. The first was in {failures[0]}",
                "red",
            )
            status = status or 1
        if trial := prepared.conclude(stopped):
            show(trial, print_trial, as_json=as_json)
            (note if as_json else say)(
                f"For the sets that judges got wrong or disagree on, open {trial.page}"
            )
    raise typer.Exit(status)


def _in_words(forecast: TrialForecast) -> str:
    cached = f" Cached: {forecast.cached_calls:,}." * bool(forecast.cached_calls)
    cost = f"{'about ' * bool(forecast.cost_usd)}{dollars(forecast.cost_usd)}"
    return (
        f"Sibling sets: {forecast.sets:,}, of which {forecast.labelled_sets:,} are labelled. "
        f"Model calls, with no retries: {forecast.model_calls:,}.{cached} Cost: {cost}."
    ) + " A --config file can give [prices]." * (forecast.cost_usd is None)
