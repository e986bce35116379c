"""`alpha run`."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any

from typer import Option

from alpha.cli.drawing import LEGEND, draw_tree
from alpha.cli.options import ConfigFile, Json, Tasks, all_settings, configure, with_settings
from alpha.cli.output import protect_stdout, show, stderr, stdout
from alpha.cli.progress import run_progress
from alpha.cli.run_output import finish, print_forecast
from alpha.runs import runner
from alpha.runs.config import Config
from alpha.runs.forecast import Forecast
from alpha.runs.plan import planned
from alpha.store.folder import new_folder
from alpha.store.history import Ended, Event, History
from alpha.store.runs import is_run, read_summary
from alpha.store.summary import Summary


@with_settings(*all_settings())
def run(
    tasks: Tasks = None,
    config: ConfigFile = None,
    trees: Annotated[bool, Option("--trees", help="Print each task's tree when it ends.")] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check everything, estimate the cost, and start nothing.")
    ] = False,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Search each task, score the chosen path and save the run. Given a saved run's --out, resume it."""
    sources, settings = tasks or (), configure(config, flags)
    if dry_run:
        with protect_stdout(as_json=as_json):
            forecast = asyncio.run(_forecast(sources, settings))
        show(forecast, print_forecast, as_json=as_json)
    else:
        finish(run_and_watch(sources, settings, trees=trees, as_json=as_json), as_json=as_json)


async def _forecast(tasks: Sequence[str], config: Config) -> Forecast:
    async with planned(tasks, config) as plan:
        return Forecast.of(plan)


def run_and_watch(tasks: Sequence[str], config: Config, *, trees: bool, as_json: bool) -> Summary:
    out = config.out or new_folder()
    console = stderr if as_json else stdout

    def watch(history: History, event: Event) -> None:
        if trees and isinstance(event, Ended):
            console.print("", draw_tree(history, console.width), "")
        progress(history, event)

    try:
        with protect_stdout(as_json=as_json), run_progress() as progress:
            summary = runner.run(tasks, config.model_copy(update={"out": out}), watch=watch)
    except KeyboardInterrupt:
        if not is_run(out):
            raise
        summary = read_summary(out)
    if trees:
        console.print(LEGEND, "", sep="\n")
    return summary
