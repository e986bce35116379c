"""Load OSWorld's task files: one, a folder of them, or those that an index lists."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from alpha.envs.backend import TaskSpec, Words
from alpha.envs.settings import TaskSettings
from alpha.errors import InputError, explain
from alpha.files import folder_name, json_files, read_json_file
from alpha.search.records import Task
from osworld_adapter.checks import unsound_checks
from osworld_adapter.keys import ignored_keys
from osworld_adapter.outline import Outline
from osworld_adapter.task_files import TaskFiles
from osworld_adapter.worker.own_check import is_own

GROUPS = {
    "Office": ("libreoffice_calc", "libreoffice_impress", "libreoffice_writer"),
    "Daily": ("chrome", "thunderbird", "vlc"),
    "Professional": ("gimp", "vs_code"),
}


class _TaskFile(BaseModel):
    """The keys that a search may see. The others are only for set-up and scoring."""

    id: Words
    instruction: Words


def load_tasks(path: Path, base: Path | None = None, selection: TaskSettings | None = None) -> list[TaskSpec]:
    """The tasks at `path`. The tasks of an index are looked for under `base`, or else beside the index.

    Each task's domain is the name of its folder, as in OSWorld.
    """
    selection = selection or TaskSettings()
    if path.is_dir():
        return _folder(path, selection)
    content = _read(path)
    if not _is_index(content):
        return [_spec(path, content)]
    examples = (base or path.parent) / "examples"
    files = (examples / domain / f"{id}.json" for domain, id in _entries(path, content))
    specs = []
    for file in files:
        with selection.reading(file):
            specs.append(_spec(file, _read(file)))
    return specs


def _folder(folder: Path, selection: TaskSettings) -> list[TaskSpec]:
    """The tasks in a folder. An index file there is skipped, provided that it lists only those tasks."""
    specs, indexes, errors = [], {}, {}
    for file in (files := json_files(folder)):
        try:
            if _is_index(content := _read(file)):
                indexes[file] = content
            else:
                specs.append(_spec(file, content))
        except InputError as error:
            errors[file] = error
    # A task's input file may be JSON too.
    inputs = {(spec.folder / name).resolve() for spec in specs if spec.folder for name in spec.files}
    indexes = {file: content for file, content in indexes.items() if file.resolve() not in inputs}
    for file in (file for file in errors if file.resolve() not in inputs):
        with selection.reading(file):
            raise errors[file]
    names = {file.stem for file in files if file not in indexes}
    for file, content in indexes.items():
        if absent := [id for _, id in _entries(file, content) if id not in names]:
            raise InputError(
                f"{file} is no task. As an index it lists {absent[0]!r}, which is not in {folder}. "
                "Move the file, or name the index or a subfolder instead."
            )
    return specs


def _read(file: Path) -> dict[str, Any]:
    if not isinstance(content := read_json_file(file), dict):
        raise InputError(f"{file} should hold one JSON object: a task, or an index of tasks by domain.")
    return content


def _is_index(content: dict[str, Any]) -> bool:
    required = content.keys() & {"id", "instruction", "evaluator"}
    return not required and any(isinstance(value, list) for value in content.values())


def _entries(file: Path, index: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The domain and id of each task that an index lists."""
    for domain, ids in index.items():
        if domain.startswith("_"):
            continue
        if isinstance(ids, list) and all(isinstance(id, str) for id in ids):
            yield from ((domain, id) for id in ids)
        else:
            raise InputError(
                f"{file} is neither a task nor an index: it has no id, and {domain!r} is not a list of ids."
            )


def _spec(file: Path, content: dict[str, Any]) -> TaskSpec:
    """Keys and checks are examined only here, so that a definition which a run has saved always opens."""
    if {"url", "expect"} <= content.keys() and "evaluator" not in content:
        raise InputError(f"{file} is a web task. Give --env browser.")
    if problem := next(ignored_keys(content), None):
        raise InputError(f"{file} is not a valid task: {problem} If it is a note, begin its name with _.")
    try:
        parsed, outline = _TaskFile.model_validate(content), Outline.model_validate(content)
        if problem := next(unsound_checks(outline, content["evaluator"]), None):
            raise InputError(f"{file} is not a valid task: {problem}")
        task = Task(id=parsed.id, domain=folder_name(file), instruction=parsed.instruction)
        group = next((group for group, domains in GROUPS.items() if task.domain in domains), None)
        branching = not outline.outside_state
        spec = TaskSpec(task=task, definition=content, group=group, branching=branching, source=str(file))
    except ValidationError as error:
        raise InputError(f"{file} is not a valid task: {explain(error)}") from None
    if not (outline.uploads or any(map(is_own, outline.evaluator.func))):
        return spec
    spec = spec.model_copy(update={"folder": file.absolute().parent})
    return spec.model_copy(update={"files": TaskFiles(spec).digests()})
