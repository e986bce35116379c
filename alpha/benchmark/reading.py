"""Read a benchmark's folder. It may be a stranger's, so no file outside it is read."""

import io
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import get_args

from PIL.PngImagePlugin import PngImageFile
from pydantic import TypeAdapter

from alpha.actions import Action, Fail
from alpha.benchmark.cases import Candidate, Case, Question, Shown, Split
from alpha.benchmark.rows import FORMAT, OUTPUTS, WORDS, CandidateRow, Row, Screen, StepRow
from alpha.errors import InputError, explain, trying_to
from alpha.search import records
from alpha.search.records import Element, Observation, Proposal, Screenshot, Step, Task
from alpha.store.labels import Value

ACTIONS: TypeAdapter[tuple[Action, ...]] = TypeAdapter(tuple[Action, ...])
ELEMENTS: TypeAdapter[tuple[Element, ...]] = TypeAdapter(tuple[Element, ...])
MAX_FILE_BYTES, MAX_SIDE = 50_000_000, 8_192
KNOWN = {"better": True, "success": True, "worse": False, "failure": False, "unknown": None}


def is_benchmark(folder: Path) -> bool:
    return any((folder / f"{split}.jsonl").is_file() for split in get_args(Split))


def questions_of_benchmark(folder: Path, name: str) -> Iterator[Question]:
    """Raises `InputError` for a row that is malformed, or that names a file which is not there."""
    for split in get_args(Split):
        if not (file := folder / f"{split}.jsonl").is_file():
            continue
        if file.resolve().parent != folder.resolve():
            raise InputError(f"{file} is a link. Copy the folder with `cp -rL`.")
        with trying_to(f"read {file}"), file.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if line.strip():
                        yield _question(_parsed(line), folder, name, split)
                except (ValueError, RecursionError) as error:
                    raise InputError(f"{file}, line {number}: {explain(error)}") from None


def file_within(folder: Path, name: str) -> Path:
    """Raises `ValueError` unless it is a file in the folder, even after following links."""
    if not (file := (folder / name).resolve()).is_relative_to(folder.resolve()):
        raise ValueError(f"{name!r} leads out of {folder}. If it is a link, copy the folder with `cp -rL`")
    if not file.is_file():
        raise ValueError(f"{name!r} is not a file in {folder}")
    if file.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{name!r} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    return file


def read_screenshot(file: Path) -> Screenshot:
    try:
        image = PngImageFile(io.BytesIO(png := file.read_bytes()))
        image.verify()
    except (SyntaxError, OSError, ValueError):
        raise InputError(f"{file} is not a whole PNG image.") from None
    if max(image.size) > MAX_SIDE:
        raise InputError(f"{file} has a side of more than {MAX_SIDE:,} pixels.")
    return Screenshot(png=png, size=image.size)


def _parsed(line: bytes) -> Row:
    fields = json.loads(line)
    if isinstance(fields, dict) and fields.get("format", FORMAT) != FORMAT:
        raise ValueError(f"it is in format {fields['format']}, and this version reads format {FORMAT}")
    return Row.model_validate(fields)


def _question(row: Row, folder: Path, source: str, split: Split) -> Question:
    steps = [*row.path, *(step for each in row.candidates for step in each.steps)]
    screens = [row.start, *(step.screen for step in steps)]
    for name in {*row.task_images, *(n for screen in screens for n in (screen.image, screen.elements) if n)}:
        file_within(folder, name)
    for step in steps:
        _proposal(step)
        OUTPUTS.validate_json(step.outputs)
    candidates = tuple(_candidate(index, each) for index, each in enumerate(row.candidates))
    case = Case(
        task=row.task,
        parent=len(row.path),
        source=source,
        labelled_by=row.labelled_by,
        split=split,
        candidates=candidates,
    )
    lengths = tuple(len(each.steps) for each in row.candidates)
    return Question(case, lengths, partial(_shown, row, folder), bool(row.start.elements), row.simulated)


def _candidate(index: int, row: CandidateRow) -> Candidate:
    if row.successes > row.rollouts:
        raise ValueError("a candidate has more successes than rollouts")
    ending = _proposal(row.steps[-1]).ending
    return Candidate(
        node=index,
        ends=bool(ending),
        gives_up=isinstance(ending, Fail),
        succeeds=KNOWN[row.outcome],
        better=KNOWN[row.label],
        mistake=row.mistake or None,
        value=Value.of(row.successes, row.rollouts, ended=bool(ending)) if row.rollouts else None,
    )


def _proposal(step: StepRow) -> Proposal:
    return Proposal(actions=ACTIONS.validate_json(step.actions), **step.model_dump(include=WORDS))


def _shown(row: Row, folder: Path) -> Shown:
    def observation(screen: Screen) -> Observation:
        try:
            tree = (
                ELEMENTS.validate_json(file_within(folder, screen.elements).read_bytes())
                if screen.elements
                else ()
            )
            if any(
                each.parent is not None and not 0 <= each.parent < index for index, each in enumerate(tree)
            ):
                raise ValueError("an element's parent does not come before it")
        except (ValueError, OSError) as error:
            raise InputError(
                f"{folder / screen.elements} is no accessibility tree: {explain(error)}"
            ) from None
        screenshot = read_screenshot(file_within(folder, screen.image))
        return Observation(screenshot=screenshot, elements=tree, windows=tuple(screen.windows))

    def step(row: StepRow) -> Step:
        outputs = OUTPUTS.validate_json(row.outputs)
        return Step(proposal=_proposal(row), observation=observation(row.screen), outputs=outputs)

    def steps(rows: list[StepRow]) -> tuple[Step, ...]:
        return tuple(map(step, rows))

    images = tuple(read_screenshot(file_within(folder, name)) for name in row.task_images)
    task = Task(id=row.task, images=images, **row.model_dump(include={"domain", "instruction", "context"}))
    path = records.Path(start=observation(row.start), steps=steps(row.path))
    return Shown(task=task, path=path, chunks=tuple(steps(each.steps) for each in row.candidates))
