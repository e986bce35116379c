"""`alpha benchmark`."""

import asyncio
import json
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Option

from alpha.benchmark.cases import Split
from alpha.benchmark.sources import Sources
from alpha.benchmark.writing import write_benchmark
from alpha.cli.options import Json, environment_settings, given, with_settings
from alpha.cli.output import say, stdout, table
from alpha.cli.progress import counting
from alpha.cli.sets import ResultTasks, SetSources
from alpha.errors import InputError
from alpha.store.folder import require_empty


@with_settings("domain", "id", "envs", "restore", *environment_settings())
def benchmark(
    sources: SetSources,
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.", show_default=False)],
    tasks: ResultTasks = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Pool the labelled sets of siblings from some sources, and save them as JSON Lines and images."""
    require_empty(out)
    found = asyncio.run(Sources.of(sources).questions(given(flags), counting, tasks=tasks, outputs=None))
    if not (
        labelled := [question for question in found if question.case.labelled and question.case.labelled_by]
    ):
        raise InputError("None of these sets has labels. `alpha label` and `alpha audit` give a run labels.")
    write_benchmark(labelled, out)
    cases = {split: [q.case for q in labelled if q.case.split == split] for split in get_args(Split)}
    splits = {
        name: {"sets": len(own), "tasks": len({case.task for case in own})} for name, own in cases.items()
    }
    if as_json:
        counts = Counter(question.case.labelled_by for question in labelled)
        print(json.dumps({"path": str(out.resolve()), "splits": splits, "labelled_by": counts}, indent=2))
        return
    rows = ([name, *(f"{count:,}" for count in counts.values())] for name, counts in splits.items())
    stdout.print(table(("split", "sets", "tasks"), rows), "")
    say(f"Sets left out, since they have no labels: {len(found) - len(labelled):,}.", f"Saved in {out}")
