"""The command `alpha`. Each subcommand is the function of its name, in the module of its name."""

import signal
import sys
from collections.abc import Sequence
from importlib import import_module

import typer
from rich.text import Text

from alpha.cli.output import INTERRUPTED, outlive_the_terminal, printable, stderr
from alpha.errors import InputError
from alpha.redaction import without_secrets

COMMANDS = {
    "demo": "Watch three searches on a real desktop, with no key or VM.",
    "run": "Search tasks, score the chosen paths and save the run.",
    "compare": "Run variants, and test their differences.",
    "curve": "Plot success against budget, from saved runs.",
    "report": "Write pages that show a run's searches.",
    "audit": "Score a run's other paths, to see why tasks failed.",
    "label": "Label a run's siblings by continuing each to its end.",
    "judge": "Measure judges or prompts on a benchmark or a run.",
    "benchmark": "Save labelled siblings as a folder of data.",
    "export": "Turn a run into training data.",
    "prompts": "Write out the built-in prompts.",
    "tasks": "List tasks, or prove them with their solutions.",
    "open": "Use a task's desktop, or a node's, in the browser.",
    "replay": "Score fixed actions or a run's chosen paths, and say why.",
    "regret": "Check the regret bound.",
    "doctor": "Check this machine.",
    "install-osworld": "Install OSWorld's package.",
    "build-vm": "Build a Debian GNOME image for --provider qemu.",
}


def application(words: Sequence[str]) -> typer.Typer:
    """Only the subcommand that these words name is imported. The others are merely listed."""
    app = typer.Typer(
        help="Step-level tree search for computer-use agents.",
        no_args_is_help=True,
        add_completion=False,
        context_settings={"help_option_names": ["--help", "-h"]},
        pretty_exceptions_enable=False,
        # Rich's tables cut long flags short in 80 columns, and show a switch as if it took a value.
        rich_markup_mode=None,
    )
    named = next((word for word in words if not word.startswith("-")), None)
    for name, summary in COMMANDS.items():
        if name == named:
            from alpha.cli.options import Subcommand

            module = name.replace("-", "_")
            command = getattr(import_module(f"alpha.cli.{module}"), module)
            app.command(short_help=summary, cls=Subcommand)(command)
        else:
            app.command(name, short_help=summary)(lambda: None)
    return app


def main() -> None:
    # As under `python -m`, `module:attribute` can name a file in the current folder.
    sys.path.append("")
    # A scheduler's request to stop gets the same clean ending as Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGTERM, signal.SIGHUP):
        # Under nohup, a hang-up is ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    outlive_the_terminal()
    try:
        application(sys.argv[1:])()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except InputError as error:
        message = "\n".join(map(printable, without_secrets(str(error)).splitlines()))
        stderr.print(Text.assemble(("Error: ", "bold red"), message), soft_wrap=True)
        sys.exit(2)
    finally:
        # One more Ctrl-C, while the interpreter shuts down, would print a traceback.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
