"""The statements of one module that some names depend on, without the rest, such as a script's budget."""

import ast
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

EVERY_NAME = "*"

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Block = ast.stmt | ast.ExceptHandler | ast.match_case


class Statement(NamedTuple):
    nodes: tuple[ast.AST, ...]
    """The statement, after the headers of the blocks that it is in."""
    binds: set[str]
    changes: set[str]
    """The names whose values it may change in place."""
    reads: set[str]

    def __str__(self) -> str:
        return "\n".join(map(ast.unparse, self.nodes))


class Module:
    """A module's code, without comments or docstrings."""

    def __init__(self, source: str | bytes) -> None:
        tree = ast.parse(source)
        self._definitions = [node for node in ast.walk(tree) if isinstance(node, Definition)]
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | Definition):
                node.body = [each for each in node.body if not _is_docstring(each)]
        self._statements = [*_flattened(tree.body, ())]

    def definitions(self, name: str) -> list[Statement]:
        """The classes and functions of this name, at any depth."""
        return [_statement(node, ()) for node in self._definitions if node.name == name]

    def needed_by(self, names: set[str]) -> list[Statement]:
        """The statements that set or change these names, or anything that those statements use."""
        statements = self._statements
        if EVERY_NAME in names:
            return [*statements]
        # A call such as `alpha.run(...)` changes nothing that the user defined.
        own = {name for each in statements if not _is_import(each.nodes[-1]) for name in each.binds}
        # Any name may come from a star import.
        used = names | {EVERY_NAME}
        while True:
            needed = [each for each in statements if used & (each.binds | (each.changes & own))]
            if (more := set[str]().union(*(each.reads | each.binds for each in needed))) <= used:
                return needed
            used |= more


parse = lru_cache(maxsize=256)(Module)


def _flattened(body: Iterable[ast.AST], headers: tuple[ast.AST, ...]) -> Iterator[Statement]:
    for node in body:
        children = [*ast.iter_child_nodes(node)]
        inner = [child for child in children if isinstance(child, Block)]
        if isinstance(node, ast.Import):
            yield from (_statement(ast.Import([name]), headers) for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (
                _statement(ast.ImportFrom(node.module, [name], node.level), headers) for name in node.names
            )
        elif isinstance(node, Definition) or not inner:
            yield _statement(node, headers)
        else:
            yield from _flattened(inner, (*headers, *(child for child in children if child not in inner)))


def _statement(node: ast.AST, headers: tuple[ast.AST, ...]) -> Statement:
    inside = [each for part in (*headers, node) for each in ast.walk(part)]
    names = [each for each in inside if isinstance(each, ast.Name)]
    binds = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    binds |= {(each.asname or each.name).partition(".")[0] for each in inside if isinstance(each, ast.alias)}
    changed: list[ast.expr] = [each.value for each in inside if isinstance(each, ast.Expr)]
    changed += [
        e for e in inside if isinstance(e, ast.Attribute | ast.Subscript) and isinstance(e.ctx, ast.Store)
    ]
    reads, changes = {name.id for name in names}, {*map(_root, changed)}
    if isinstance(node, Definition):
        shared = {name for each in inside if isinstance(each, ast.Global) for name in each.names}
        binds, reads = shared | {node.name}, shared.union(*map(_outer_names, (*headers, node)))
        changes = (changes & reads) | {*map(_root, node.decorator_list)}
    return Statement((*headers, node), binds, changes, reads)


def _outer_names(node: ast.AST) -> set[str]:
    """The names that it uses, without each function's own arguments and variables."""
    if isinstance(node, ast.Name):
        return {node.id}
    names = set[str]().union(*map(_outer_names, ast.iter_child_nodes(node)))
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return names
    local = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    local |= {
        each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
    }
    return (names - local) | _outer_names(node.args)


def _root(node: ast.expr) -> str:
    """`a` for `a.b[0].c()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _is_import(node: ast.AST) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
