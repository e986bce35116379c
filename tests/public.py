"""All that a release promises, one line each.

To accept an addition: python -m tests.public > tests/public.txt
"""

import inspect
from importlib.metadata import entry_points

import typer
from pydantic import BaseModel

import alpha
import theory
from alpha.cli import COMMANDS, application
from alpha.cli.options import all_settings
from alpha.comparisons.comparison import Comparison
from alpha.comparisons.forecast import ComparisonForecast
from alpha.export.dataset import Export
from alpha.rescore.label import LabelForecast
from alpha.rescore.label_results import Labels
from alpha.runs.forecast import Forecast
from alpha.store.findings import Findings
from alpha.trial.figures import Trial
from alpha.trial.rejudge import TrialForecast
from theory.checks import Report

DOCUMENTS = {
    "run": alpha.Summary,
    "run --dry-run": Forecast,
    "compare": Comparison,
    "compare --dry-run": ComparisonForecast,
    "curve": alpha.Curve,
    "audit": Findings,
    "label": Labels,
    "label --dry-run": LabelForecast,
    "judge": Trial,
    "judge --dry-run": TrialForecast,
    "export": Export,
    "regret": Report,
}


def command(name):
    return typer.main.get_command(application([name])).commands[name]


def names():
    for module in (alpha, theory):
        for name in module.__all__:
            thing, full = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isfunction(thing):
                yield f"{full}({', '.join(inspect.signature(thing).parameters)})"
            elif thing is alpha.Config:
                yield from (f"{full}.{name}" for name in (*all_settings(), "prices"))
            elif inspect.isclass(thing) and issubclass(thing, BaseModel):
                yield from (f"{full}.{field}" for field in thing.model_fields)
            else:
                yield full


def flags():
    for name in COMMANDS:
        yield f"alpha {name}"
        for flag in command(name).params:
            # That these two take every setting is tested with the command.
            if not (name in ("run", "compare") and flag.name in all_settings()):
                yield from (f"alpha {name} {word}" for word in flag.opts if word.startswith("-"))


def keys(schema, definitions, path):
    """Those at any depth of a JSON document."""
    if reference := schema.get("$ref"):
        schema = definitions[reference.rpartition("/")[2]]
    for key, value in schema.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from keys(value, definitions, f"{path}.{key}")
    for inner in (*schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from keys(inner, definitions, path)


def documents():
    for name, document in DOCUMENTS.items():
        schema = document.model_json_schema(mode="serialization")
        yield from keys(schema, schema.get("$defs"), f"alpha {name} --json: ")


def surface():
    groups = [
        "backups",
        "environments",
        "judges",
        "policies",
        "reflectors",
        "selections",
        "strategies",
        "suites",
    ]
    parts = (
        f"alpha.{group}: {name}" for group in groups for name in entry_points(group=f"alpha.{group}").names
    )
    return sorted({*names(), *flags(), *documents(), *parts})


if __name__ == "__main__":
    print(*surface(), sep="\n")
