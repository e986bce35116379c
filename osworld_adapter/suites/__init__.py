"""The suites that ship with the project."""

from pathlib import Path

from alpha.envs.backend import TaskSpec
from alpha.errors import unknown
from osworld_adapter.tasks import load_tasks


def starter(id: str = "", config: object = None) -> list[TaskSpec]:
    """Tasks on the sandbox's own applications: all of them, or the one with this id."""
    return _load("starter", id)


def subtle(id: str = "", config: object = None) -> list[TaskSpec]:
    """Tasks whose final screen does not show whether the work is right. Some need Calc."""
    return _load("subtle", id)


def long(id: str = "", config: object = None) -> list[TaskSpec]:
    """Tasks whose solutions take 100 steps or more. One needs Calc."""
    return _load("long", id)


def _load(suite: str, id: str) -> list[TaskSpec]:
    specs = {spec.task.id: spec for spec in load_tasks(Path(__file__).with_name(suite))}
    if id and id not in specs:
        raise unknown(f"{suite} task", id, specs)
    return [specs[id]] if id else list(specs.values())
