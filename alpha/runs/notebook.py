"""The code of a class with no file. A notebook's cells run in any order, so this reads the live objects."""

import ast
import inspect
import json
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from alpha.runs.statements import EVERY_NAME, Statement, changed_by, parse

# Where a decorated function, a property and a cached property or partial keep their functions.
WRAPPED = ("__wrapped__", "fget", "func")


def live_statements(cls: type) -> list[Statement]:
    """Its methods, and the functions, imports and plain data that they use."""
    statements: list[Statement] = []
    data: list[tuple[str, str]] = []
    pending: list[tuple[str, Any]] = [(cls.__name__, cls)]
    seen: dict[tuple[str, int], object] = {}

    def inner(value: object) -> object:
        if isinstance(value, set | frozenset):
            return sorted(map(str, value))
        if isinstance(value, type | FunctionType):
            pending.append(("", value))
        elif type(value).__module__ == cls.__module__:
            pending.append(("", type(value)))
            return getattr(value, "__dict__", None)
        return None

    while pending:
        name, value = pending.pop()
        if (name, id(value)) in seen:
            continue
        seen[name, id(value)] = value
        pending += [
            (name, getattr(value, key)) for key in WRAPPED if inspect.getattr_static(value, key, None)
        ]
        if isinstance(value, ModuleType):
            statements += _parsed(f"import {value.__name__}")
        elif not isinstance(value, type | FunctionType):
            with suppress(ValueError):  # It contains itself.
                data.append((name, json.dumps(value, default=inner, skipkeys=True)))
        elif value.__module__ != cls.__module__:
            statements += _parsed(f"from {value.__module__} import {value.__qualname__.partition('.')[0]}")
        elif isinstance(value, type):
            members = vars(value).items()
            pending += [(f".{key}", each) for key, each in members if callable(each) or key[:2] != "__"]
        else:
            statements += (own := _definition(value))
            pending += _used_by(value, own)
    state = {name for each in statements for name in _state_of(each)}
    values = (each for name, text in data if name not in state for each in _parsed(f"_ = {(name, text)}"))
    return [*statements, *values]


def _definition(function: FunctionType) -> list[Statement]:
    try:
        source = inspect.getsource(function.__code__)
    except OSError:  # It was generated, or typed at a prompt that keeps no source.
        return []
    # `dedent` fails on a method whose string of several lines is not indented.
    return _parsed(f"if True:\n{source}" if source[0].isspace() else source)


def _used_by(function: FunctionType, definition: list[Statement]) -> Iterator[tuple[str, object]]:
    scope = function.__globals__ | {**inspect.getclosurevars(function).nonlocals}
    names = sorted({name for each in definition for name in each.reads} & scope.keys())
    return ((name, scope[name]) for name in names)


def _state_of(statement: Statement) -> Iterator[str]:
    """The globals and attributes that it changes, such as a cache. A new value of one is no edit."""
    yield from statement.changes
    yield from (f".{attribute}" for path in changed_by(statement.nodes) for attribute in path[1:])
    for node in ast.walk(statement.nodes[-1]):
        yield from node.names if isinstance(node, ast.Global) else ()


def _parsed(source: str) -> list[Statement]:
    try:
        return parse(source).needed_by({EVERY_NAME})
    except SyntaxError:  # A lambda's line need not be a whole statement.
        return _parsed(f"_ = {source!r}")
