"""`alpha replay`."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from alpha.cli.explanation import explanation
from alpha.cli.options import ConfigFile, Json, Tasks, configure, environment_settings, given, with_settings
from alpha.cli.output import say
from alpha.cli.progress import announce
from alpha.cli.run_output import finish
from alpha.envs.settings import TaskSettings
from alpha.errors import InputError
from alpha.rescore.replays import replays_of_actions, replays_of_run
from alpha.store.runs import is_run


@with_settings(*TaskSettings.model_fields, "seed", *environment_settings())
def replay(
    tasks: Tasks = None,
    actions: Annotated[
        Path | None,
        Option(metavar="FILE", help="pyautogui lines to run in each task. It may be empty."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Save each step's screen, as a run that `alpha report` opens."),
    ] = None,
    config: ConfigFile = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Score fixed actions on tasks, and explain each score. Given a run, score its chosen paths again."""
    if actions:
        replays = replays_of_actions(tasks or (), actions, configure(config, flags))
    elif not tasks or len(tasks) > 1 or not is_run(Path(tasks[0])):
        raise InputError("Give the folder of one run, or else tasks and --actions FILE.")
    elif config:
        raise InputError("A run is replayed under its own settings, so it takes no --config.")
    else:
        replays = replays_of_run(Path(tasks[0]), given(flags))
    with suppress(KeyboardInterrupt):
        asyncio.run(replays.perform(announce, out))
    for task in () if as_json else replays.summary.tasks:
        say(*(task.id, *explanation(task.checks), "") if task.checks else ())
    finish(replays.summary, as_json=as_json)
