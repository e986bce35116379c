"""The statements of a module that a class depends on, without the rest, such as a script's budget."""

import ast
import inspect
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

NOT_THE_USERS = {"alpha", "judges", "reflection", "osworld_adapter", *sys.stdlib_module_names}

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Block = ast.stmt | ast.ExceptHandler | ast.match_case


class _Statement(NamedTuple):
    nodes: tuple[ast.AST, ...]
    """The statement, after the headers of the blocks that it is in."""
    binds: set[str]
    changes: set[str]
    """The names whose values it may change in place."""
    reads: set[str]


def source_of(part: type) -> str:
    """The user's code that decides what this class does, with no comments or docstrings."""
    own = (cls for cls in part.__mro__ if cls.__module__.partition(".")[0] not in NOT_THE_USERS)
    return "\n".join(ast.unparse(node) for cls in own for each in _needed_by(cls) for node in each.nodes)


def _needed_by(cls: type) -> list[_Statement]:
    try:
        tree = ast.parse(inspect.getsource(module := sys.modules[cls.__module__]))
    except (KeyError, OSError, TypeError):
        return []  # It has no file, as in a notebook.
    definitions = [node for node in ast.walk(tree) if isinstance(node, Definition)]
    for node in filter(ast.get_docstring, definitions):
        node.body = node.body[1:]
    statements = [*_flattened(tree.body, ())]
    # A call such as `alpha.run(...)` changes nothing that the user defined.
    own = {name for each in statements if not _is_import(each.nodes[-1]) for name in each.binds}
    # It may be defined inside a function, and so not be among the statements.
    classes = [_statement(node, ()) for node in definitions if node.name == cls.__name__]
    used = {name for name, value in vars(module).items() if value is cls}.union(*(c.reads for c in classes))
    while True:
        needed = [each for each in statements if used & (each.binds | (each.changes & own))]
        if (more := set[str]().union(*(each.reads | each.binds for each in needed))) <= used:
            return classes + needed
        used |= more


def _flattened(body: Iterable[ast.AST], headers: tuple[ast.AST, ...]) -> Iterator[_Statement]:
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


def _statement(node: ast.AST, headers: tuple[ast.AST, ...]) -> _Statement:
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
    return _Statement((*headers, node), binds, changes, reads)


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
