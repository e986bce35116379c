"""`alpha label`."""

import asyncio
import shlex
from typing import Annotated, Any

import typer
from typer import Option

from alpha.cli.options import ConfigFile, Json, Outputs, Run, given, with_settings
from alpha.cli.output import CANCELLED, INTERRUPTED, note, protect_stdout, say, show, stdout, table
from alpha.cli.progress import counting
from alpha.errors import Halt
from alpha.models.settings import CallLimits
from alpha.rescore.label import LabelForecast, labelling
from alpha.rescore.label_results import Labels, TaskLabels
from alpha.rescore.saved_models import MODEL
from alpha.runs.assembly import changeable, settings_of
from alpha.runs.config_file import read_settings
from alpha.runs.registry import installed
from alpha.store.folder import outputs_of
from alpha.store.runs import journals
from alpha.store.summary import dollars


@with_settings(
    *("id", "max_steps", "policy", "policy_prompt", "embeddings", *MODEL, *CallLimits.model_fields),
    *settings_of(installed("policy")),
    *("envs", "restore", *changeable(installed("env"))),
)
def label(
    run: Run,
    rollouts: Annotated[int, Option(min=1, max=1000, metavar="N", help="The most from one sibling.")] = 16,
    sets: Annotated[int | None, Option(min=1, metavar="N", help="Label only a sample of the sets.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Estimate the cost, and start nothing.")] = False,
    config: ConfigFile = None,
    out: Outputs = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Continue each sibling several times with the run's policy, and label it with the share that succeed.

    The policy, its model and --max-steps are the run's own unless you give them, whatever the defaults below.
    """
    outputs, settings = outputs_of(run, out), read_settings(config) | given(flags)

    async def work() -> LabelForecast:
        async with labelling(run, outputs, settings, sets=sets, most=rollouts) as prepared:
            forecast = prepared.forecast()
            if not dry_run:
                note(_in_words(forecast))
                with counting(forecast.sets) as advance:
                    await prepared.perform(advance)
            return forecast

    status, stopped = 0, None
    try:
        with protect_stdout(as_json=as_json):
            forecast = asyncio.run(work())
        if dry_run:
            return show(forecast, lambda forecast: say(_in_words(forecast)), as_json=as_json)
    except KeyboardInterrupt:
        status = INTERRUPTED
    except Halt as halt:
        stopped = str(halt)
    labels = Labels.of((journal.read(screens=False) for journal in journals(run, outputs)), stopped)
    show(labels, _print, as_json=as_json)
    judging = shlex.join(["alpha", "judge", str(run), *(["--out", str(outputs)] if outputs else [])])
    note(f"The run's score has not changed. To measure a judge on these labels: {judging}")
    if stopped:
        note(f"Labelling stopped, as {stopped}. Raise any cap, and run it again to resume.", "red")
    raise typer.Exit(status or bool(stopped or any(task.errors for task in labels.tasks)))


def _in_words(forecast: LabelForecast) -> str:
    cost = f"{'about ' * bool(forecast.cost_usd)}{dollars(forecast.cost_usd)}"
    if not forecast.most_rollouts:
        return f"Sets: {forecast.sets:,}. No rollout is left to take."
    start = "fork" if forecast.restore == "fork" else "replay"
    return (
        f"Sets: {forecast.sets:,}. Rollouts left, each from a {start}: {forecast.fewest_rollouts:,} to "
        f"{forecast.most_rollouts:,}. If all were needed and ran to --max-steps, they would take "
        f"{forecast.model_calls:,} model calls. Cost: {cost}."
    )


def _print(labels: Labels) -> None:
    headings = ("task", "sets", "with a known order", "rollouts", "calls", "cost")
    stdout.print(table(headings, map(_row, labels.tasks)), "")
    sets = [each for task in labels.tasks for each in task.sets]
    ordered = f"{sum(each.ordered for each in sets):,} of {len(sets):,}{', simulated' * labels.simulated}"
    say(f"Sets with a better and a worse sibling: {ordered}.")
    if cancelled := sum(task.cancelled_calls for task in labels.tasks):
        say(f"{CANCELLED}: {cancelled:,}.")
    say(*(f"{task.id}: {error}" for task in labels.tasks for error in task.errors))


def _row(task: TaskLabels) -> list[str]:
    counts = len(task.sets), sum(each.ordered for each in task.sets), task.rollouts, task.model_calls
    return [task.id, *(f"{count:,}" for count in counts), dollars(task.cost_usd)]
