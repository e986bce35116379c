"""The user's code that decides what a class does: in its own module, and in those that it imports."""

import ast
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

from alpha.runs.notebook import file_of, live_statements
from alpha.runs.statements import EVERY_NAME, Statement, parse

NOT_THE_USERS = {"alpha", "judges", "reflection", "osworld_adapter", *sys.stdlib_module_names}
INSTALLED = {"site-packages", "dist-packages"}


class Excerpt(NamedTuple):
    """The statements that a class needs of one module."""

    file: Path | None
    statements: list[Statement]


def excerpts_of(part: type) -> list[Excerpt]:
    """A built-in part has none."""
    return [excerpt for cls in users_classes(part) for excerpt in _needed_by(cls)]


def source_of(excerpts: Iterable[Excerpt]) -> str:
    """Their code, with no comments or docstrings."""
    return "\n".join(str(statement) for excerpt in excerpts for statement in excerpt.statements)


def users_classes(part: type) -> list[type]:
    return [cls for cls in part.__mro__ if _top(cls.__module__) not in NOT_THE_USERS]


def _needed_by(cls: type) -> Iterator[Excerpt]:
    if file := file_of(cls):
        module, code = sys.modules[cls.__module__], parse(file.read_bytes())
        # It may be defined inside a function, and so not be among the module's own statements.
        classes, package = code.definitions(cls.__name__), module.__package__
        names = {name for name, value in vars(module).items() if value is cls}
        statements = classes + code.needed_by(names.union(*(each.reads for each in classes)))
    else:
        statements, package = live_statements(cls), None
    yield (excerpt := Excerpt(file, statements))
    pending, seen = [*_imports(excerpt, package)], set()
    while pending:
        source, name = wanted = pending.pop()
        if wanted not in seen and (file := _users_file(source, _top(cls.__module__))):
            seen.add(wanted)
            with suppress(SyntaxError):  # It is imported only later, which then fails.
                yield (excerpt := Excerpt(file, parse(file.read_bytes()).needed_by({name})))
                pending += _imports(excerpt, source if file.stem == "__init__" else source.rpartition(".")[0])


def _imports(excerpt: Excerpt, package: str | None) -> Iterator[tuple[str, str]]:
    """Each module that it may import, with the name that it takes from it."""
    for node in (node for each in excerpt.statements for part in each.nodes for node in ast.walk(part)):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from ((alias.name, EVERY_NAME), (_top(alias.name), EVERY_NAME))
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                yield from ((source, alias.name), (f"{source}.{alias.name}", EVERY_NAME))


def _users_file(module: str, own_package: str) -> Path | None:
    """Its file, found without importing it. Of installed packages, only the part's own is the user's."""
    top, *inner = module.split(".")
    try:
        spec = None if top in NOT_THE_USERS else find_spec(top)
    except ValueError:  # It is a script, or was made in memory.
        return None
    if not spec:
        return None
    folders = [Path(folder, *inner) for folder in spec.submodule_search_locations or ()]
    files = [folder / "__init__.py" for folder in folders]
    files += [folder.with_suffix(".py") for folder in folders] if inner else [Path(spec.origin or "")]
    file = next((file for file in files if file.suffix == ".py" and file.is_file()), None)
    return file if file and (top == own_package or INSTALLED.isdisjoint(file.parts)) else None


def _top(module: str) -> str:
    return module.partition(".")[0]
