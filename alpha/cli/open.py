"""`alpha open`."""

import asyncio
import json
import os
import shlex
import signal
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from alpha.cli.explanation import explanation
from alpha.cli.options import ConfigFile, Json, configure, environment_settings, given, with_settings
from alpha.cli.output import INTERRUPTED, note, say
from alpha.errors import InputError
from alpha.rescore.replays import replays_of_actions
from alpha.store.runs import is_run
from alpha.viewer.visit import Visit, replay_of_node


@with_settings("id", *environment_settings())
def open(
    source: Annotated[
        str, Argument(metavar="TASK|RUN", help="One task, or a run's folder.", show_default=False)
    ],
    node: Annotated[
        int | None, Option(min=0, metavar="N", help="A node of the run. The default is the chosen one.")
    ] = None,
    actions: Annotated[
        Path | None, Option(metavar="FILE", help="pyautogui lines to run in the task first.")
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Save what you do as a new actions file.")
    ] = None,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The port on loopback. 0 takes any.")
    ] = 0,
    config: ConfigFile = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Show a task's desktop, or a node's, live in the browser. When you leave, it is scored."""
    if not is_run(Path(source)):
        replays = replays_of_actions([source], actions, configure(config, flags))
        if node is not None:
            raise InputError(f"Only a run has nodes, and {source} is not a run's folder.")
    elif config or actions:
        raise InputError(
            "A run is opened under its own settings and steps, so it takes no --config or --actions."
        )
    else:
        replays = replay_of_node(Path(source), node, given(flags))
    visit = Visit(replays, port, save)
    note("Starting the desktop...")
    with suppress(KeyboardInterrupt):
        asyncio.run(visit.perform(lambda: _invite(visit)))
    result = visit.replay.result
    if as_json:
        print(json.dumps({**result.model_dump(mode="json"), "actions": visit.script}, indent=2))
    else:
        _print(visit, save, "TASK" if is_run(Path(source)) else source)
    raise typer.Exit(INTERRUPTED if result.status == "interrupted" else bool(result.error or visit.unsaved))


def _invite(visit: Visit) -> None:
    result, loop = visit.replay.result, asyncio.get_running_loop()
    for warning in result.warnings:
        note(f"Warning: {warning}", "yellow")
    if result.diverged:
        note("Warning: this screen differs from the one that the run recorded.", "yellow")
    note(f"Open this address, which works once: {visit.viewer.address}")
    note("To finish, use the page's button, close the page, or press Ctrl-C here.")

    def leave(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        loop.call_soon_threadsafe(visit.viewer.left.set)

    usual = signal.signal(signal.SIGINT, leave)
    # With no display, `webbrowser` would start a text browser, and that would use the token up.
    if sys.stderr.isatty() and os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
        webbrowser.open(visit.viewer.address)


def _print(visit: Visit, save: Path | None, task: str) -> None:
    result = visit.replay.result
    outcome = (result.error or result.status) if result.score is None else f"scores {result.score:g}"
    say(f"{result.id}: {outcome}", *explanation(result.checks))
    if save and save.exists() and not visit.unsaved:
        say(f"Saved in {save}. To try it: {shlex.join(['alpha', 'replay', task, '--actions', str(save)])}")
    elif visit.script:
        say("", f"{visit.unsaved or 'With --save FILE, these would be saved.'} The actions:")
        say(*visit.script.splitlines())
