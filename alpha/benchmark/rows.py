"""The lines of a benchmark's files. Every row has the same columns, of the same types, as Arrow needs."""

import json
from collections.abc import Iterator
from typing import Literal, get_args, get_origin

from pydantic import BaseModel, Field, TypeAdapter

from alpha.benchmark.cases import LabelSource
from alpha.record import Record
from alpha.search.records import Output

FORMAT = 1
OUTPUTS = TypeAdapter(tuple[Output, ...])


class Screen(Record):
    image: str
    """The path of a PNG file in the folder."""
    elements: str = ""
    """The path of a JSON file with the accessibility tree, if there is one."""
    windows: list[str] = []


class StepRow(Record):
    actions: str
    """A JSON list of typed actions."""
    code: str = ""
    """The same in pyautogui, for people. It is not read."""
    intent: str = ""
    note: str = ""
    summary: str = ""
    doubt: bool = False
    targets: list[str] = []
    outputs: str = "[]"
    """A JSON list of what its code actions gave."""
    screen: Screen
    """The state afterwards."""


# The fields that a row shares with a proposal.
WORDS = {"intent", "note", "summary", "doubt", "targets"}


class CandidateRow(Record):
    steps: list[StepRow] = Field(min_length=1)
    label: Literal["better", "worse", "unknown"]
    outcome: Literal["success", "failure", "unknown"] = "unknown"
    mistake: str = ""
    successes: int = Field(0, ge=0)
    rollouts: int = Field(0, ge=0)


class Row(Record):
    format: int = FORMAT
    task: str
    domain: str
    instruction: str
    context: str = ""
    task_images: list[str] = []
    labelled_by: LabelSource
    simulated: bool = False
    start: Screen
    path: list[StepRow] = []
    candidates: list[CandidateRow] = Field(min_length=1)


def features(model: type[BaseModel] = Row, indent: str = "  ") -> Iterator[str]:
    """The YAML that tells `datasets` each column's type, which it could not infer from an empty list."""
    for name, field in model.model_fields.items():
        is_list = get_origin(field.annotation) is list
        kind = get_args(field.annotation)[0] if is_list else field.annotation
        yield f"{indent}- name: {json.dumps(name)}"
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            yield f"{indent}  {'list' if is_list else 'struct'}:"
            yield from features(kind, f"{indent}  ")
        else:
            dtype = "bool" if kind is bool else "int64" if kind is int else "string"
            yield f"{indent}  {'list' if is_list else 'dtype'}: {dtype}"
