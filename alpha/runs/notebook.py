"""The code of a class with no file. A notebook's cells run in any order, so this reads the live objects."""

import hashlib
import inspect
import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from alpha.runs.statements import EVERY_NAME, Statement, parse

# Where decorators, properties and partials keep their functions.
WRAPPED = ("__wrapped__", "fget", "func", "pyfunc")
COMPILED = (".pyc", ".so")

_before_runs: dict[tuple[str, str], str] = {}
"""The hash that a name's data had before a run changed it, by that name and its hash afterwards."""


def file_of(cls: type) -> Path | None:
    file = Path(getattr(sys.modules.get(cls.__module__), "__file__", None) or "")
    return file if file.is_file() and file.suffix not in COMPILED else None


def live_statements(cls: type) -> list[Statement]:
    """Its methods, and the functions, imports and data that they use."""
    found = _Reachable(cls)
    return found.statements + _parsed(f"_ = {found.hashes()}")


@contextmanager
def ignoring_changes(classes: Iterable[type]) -> Iterator[None]:
    """What changes meanwhile, such as a cache, is the state of these classes, and no edit of them."""
    before = {cls: _Reachable(cls).hashes() for cls in classes if not file_of(cls)}
    try:
        yield
    finally:
        for cls, hashes in before.items():
            for name, digest in _Reachable(cls).hashes().items():
                _before_runs[name, digest] = hashes.get(name, digest)


class _Reachable:
    def __init__(self, cls: type) -> None:
        self.statements: list[Statement] = []
        self._data: dict[str, str] = defaultdict(str)
        self._module = cls.__module__
        self._pending: list[tuple[str, Any]] = [(cls.__name__, cls)]
        seen = {}
        while self._pending:
            name, value = self._pending.pop()
            if (name, id(value)) not in seen:
                seen[name, id(value)] = value
                self._add(name, value)

    def hashes(self) -> dict[str, str]:
        """Those of its data, by name."""
        now = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in self._data.items()}
        return {name: _before_runs.get((name, digest), digest) for name, digest in now.items()}

    def _add(self, name: str, value: Any) -> None:
        self._pending += [
            (name, getattr(value, k)) for k in WRAPPED if inspect.getattr_static(value, k, None)
        ]
        if isinstance(value, ModuleType):
            self.statements += _parsed(f"import {value.__name__}")
        elif not isinstance(value, type | FunctionType):
            with suppress(ValueError, RecursionError):  # It contains itself.
                self._data[name] += json.dumps(value, default=self._as_data, skipkeys=True)
        elif value.__module__ != self._module:
            self.statements += _parsed(f"from {value.__module__} import {value.__qualname__.split('.')[0]}")
        elif isinstance(value, type):
            members = ((key, each) for key, each in vars(value).items() if callable(each) or key[:2] != "__")
            self._pending += [(f"{value.__name__}.{key}", each) for key, each in members]
        else:
            self.statements += (definition := _definition(value))
            scope = value.__globals__ | {**inspect.getclosurevars(value).nonlocals}
            used = sorted({name for each in definition for name in each.reads} & scope.keys())
            self._pending += [(name, scope[name]) for name in used]

    def _as_data(self, value: Any) -> object:
        """A library's own objects, such as clients, differ from one kernel to the next, and are left out."""
        match value:
            case set() | frozenset():
                return sorted(map(str, value))
            case partial():
                return value.args, value.keywords
            case type() | FunctionType():
                self._pending.append((value.__name__, value))
            case _ if isinstance(value, SimpleNamespace) or type(value).__module__ == self._module:
                self._pending.append((type(value).__name__, type(value)))
                return getattr(value, "__dict__", None)
            case _ if isinstance(value, np.ufunc) or inspect.isbuiltin(value):
                return value.__name__
            case _ if hasattr(type(value), "__array__"):
                with suppress(RuntimeError, TypeError):  # It is a tensor with a gradient, or on a GPU.
                    return np.asarray(value).tolist()
        return None


def _definition(function: FunctionType) -> list[Statement]:
    try:
        source = inspect.getsource(function.__code__)
    except OSError:  # It was generated, or typed at a prompt that keeps no source.
        return []
    # `dedent` fails on a method whose string of several lines is not indented.
    return _parsed(f"if True:\n{source}" if source[0].isspace() else source)


def _parsed(source: str) -> list[Statement]:
    try:
        return parse(source).needed_by({EVERY_NAME})
    except SyntaxError:  # A lambda's line need not be a whole statement.
        return _parsed(f"_ = {source!r}")
