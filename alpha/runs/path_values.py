"""The paths that an expression in a user's code may stand for, estimated without running it."""

import ast
import glob
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice, product, starmap
from pathlib import Path
from typing import NamedTuple

from alpha.runs.source import Excerpt

# A path is followed through this many names, in whatever order they are defined.
ROUNDS = 6
MAX_VALUES, MAX_LENGTH = 500, 500
# These give the path, or the paths, that they are given or called on.
UNCHANGED = {"str", "abspath", "realpath", "resolve", "absolute", "expanduser", "sorted", "list", "values"}
JOINS = {"Path", "join", "joinpath", "glob"}
MODULES = {"os.path", "osp", "pathlib", "glob"}

Function = ast.FunctionDef | ast.AsyncFunctionDef
Variable = tuple[str, str]
"""A function's name, or "" for a global, an attribute or a function's result; and the variable's name."""


class Scope(NamedTuple):
    file: Path | None
    function: str = ""


class PathValues:
    """Globals and attributes are told apart by their names alone. A container stands for all its items."""

    def __init__(self, excerpts: Iterable[Excerpt], settings: Mapping[str, object]) -> None:
        nodes = [
            scoped
            for excerpt in excerpts
            for statement in excerpt.statements
            for node in statement.nodes
            for scoped in _walk(node, Scope(excerpt.file))
        ]
        self.calls = [(node, scope) for node, scope in nodes if isinstance(node, ast.Call)]
        self._functions = {node.name: node.args for node, _ in nodes if isinstance(node, Function)}
        self._values: dict[Variable, list[str]] = defaultdict(list)
        for name, value in settings.items():
            items = value if isinstance(value, list | tuple) else [value]
            self._values["", name] = [str(item) for item in items if isinstance(item, str | Path)]
        bindings = [(*binding, scope) for node, scope in nodes for binding in self._bindings(node, scope)]
        for variable, expression, scope in bindings * ROUNDS:
            found = {*self._values[variable], *self.of(expression, scope)}
            self._values[variable] = sorted(path for path in found if len(path) < MAX_LENGTH)[:MAX_VALUES]

    def of(self, node: ast.expr, scope: Scope) -> Iterable[str]:
        def combined(combine: Callable[..., str], *parts: ast.expr) -> Iterable[str]:
            return starmap(combine, islice(product(*(self.of(part, scope) for part in parts)), MAX_VALUES))

        match node:
            case ast.Constant(str(text)):
                return [text]
            case ast.Name("__file__"):
                return [str(scope.file)]
            case ast.Attribute(path, "parent") | ast.Call(ast.Attribute(_, "dirname"), [path]):
                return combined(os.path.dirname, path)
            case ast.Subscript(ast.Attribute(path, "parents"), ast.Constant(int(up))):
                return combined(lambda each: os.path.normpath(each + "/.." * (up + 1)), path)
            case ast.Name(name) if (scope.function, name) in self._values:
                return self._values[scope.function, name]
            case ast.Name(name) | ast.Attribute(_, name):
                return self._values.get(("", name), [])
            case ast.BinOp(left, ast.Div(), right):
                return combined(os.path.join, left, right)
            case ast.BinOp(left, ast.Add(), right):
                return combined(str.__add__, left, right)
            case ast.JoinedStr(parts):
                return combined(lambda *each: "".join(each), *parts)
            case ast.FormattedValue(inner) | ast.Subscript(inner):
                return self.of(inner, scope)
            case ast.List(items) | ast.Tuple(items) | ast.Dict(_, items) | ast.BoolOp(_, items):
                return chain.from_iterable(self.of(item, scope) for item in items)
            case ast.Call(ast.Attribute(path, "with_name"), [name]):
                return combined(os.path.join, ast.Attribute(path, "parent"), name)
            case ast.Call(function, []) if name_of(function) in ("cwd", "getcwd"):
                return ["."]
            case ast.Call(function, parts) if name_of(function) in UNCHANGED | JOINS:
                if isinstance(function, ast.Attribute) and ast.unparse(function.value) not in MODULES:
                    parts = [function.value, *parts]
                paths = combined(os.path.join, ast.Constant(""), *parts)
                return chain.from_iterable(map(glob.iglob, paths)) if name_of(function) == "glob" else paths
            case ast.Call(function):
                return self._values.get(("", name_of(function)), [])
        return []

    def _bindings(self, node: ast.AST, scope: Scope) -> Iterator[tuple[Variable, ast.expr]]:
        match node:
            case (
                ast.Assign([target], value)
                | ast.AnnAssign(target, _, ast.expr() as value)
                | ast.For(target, value)
                | ast.comprehension(target, value)
            ):
                yield (scope.function if isinstance(target, ast.Name) else "", name_of(target)), value
            case ast.Return(ast.expr() as value):
                yield ("", scope.function), value
            case ast.arguments(args=parameters, defaults=defaults):
                for parameter, value in zip(parameters[::-1], defaults[::-1], strict=False):
                    yield (scope.function, parameter.arg), value
            case ast.Call(function, given, keywords) if (name := name_of(function)) in self._functions:
                names = (each.arg for each in self._functions[name].args if each.arg not in ("self", "cls"))
                yield from (((name, each), value) for each, value in zip(names, given, strict=False))
                yield from (((name, each.arg), each.value) for each in keywords if each.arg)


def name_of(node: ast.expr) -> str:
    """`c` for `a.b.c`."""
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _walk(node: ast.AST, scope: Scope) -> Iterator[tuple[ast.AST, Scope]]:
    yield node, scope
    for child in ast.iter_child_nodes(node):
        yield from _walk(child, scope._replace(function=node.name) if isinstance(node, Function) else scope)
