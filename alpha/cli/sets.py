"""The arguments by which `alpha judge` and `alpha benchmark` are given sets of siblings."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_SOURCES = (
    "Runs, a comparison, a benchmark, OSWorld's results, or tasks that have solutions, such as starter."
)
SetSources = Annotated[list[str], Argument(metavar="SOURCES", help=_SOURCES, show_default=False)]
SplitName = Annotated[
    str | None, Option("--split", metavar="NAME", help="Only the tasks of tune or of held-out.")
]
ResultTasks = Annotated[
    Path | None,
    Option(
        "--tasks", metavar="DIR", help="The task files of OSWorld's results, if not ./evaluation_examples."
    ),
]
