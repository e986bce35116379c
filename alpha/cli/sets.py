"""The arguments by which `alpha judge` and `alpha benchmark` are given sets of siblings."""

from pathlib import Path
from typing import Annotated, cast, get_args

from typer import Argument, Option

from alpha.benchmark.cases import Split
from alpha.errors import unknown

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


def split_named(name: str | None) -> Split | None:
    if name and name.replace("-", "_") not in get_args(Split):
        raise unknown("split", name, ("tune", "held-out"))
    return cast(Split | None, name and name.replace("-", "_"))
