"""The files that a user's code reads and never writes, such as a prompt, found without running it."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

from alpha.redaction import is_secret
from alpha.runs.source import Excerpt

READS = re.compile(r"open|read_\w+|load|loadtxt")
WRITES = re.compile(r"write_\w+|save\w*|dump|to_\w+")
WRITING_MODE = re.compile(r"[rbt]*[wax+][bt+]*")
# These are called on a path. Any other function is given one.
PATH_METHODS = {"open", "read_text", "read_bytes", "write_text", "write_bytes"}
PATH_MAKERS = {"Path", "str", "join", "abspath", "realpath", "expanduser"}


def files_read(excerpts: Sequence[Excerpt], settings: Mapping[str, object]) -> list[Path]:
    """One that the code also writes is its state, such as a cache. One named like a key may be replaced."""
    read, written = set[Path](), set[Path]()
    for excerpt in excerpts:
        paths = _Paths(excerpt, settings)
        for call in (node for node in excerpt.nodes() if isinstance(node, ast.Call)):
            name, arguments = _name(call.func), [*call.args, *(each.value for each in call.keywords)]
            texts = (each.value for each in arguments if isinstance(each, ast.Constant))
            writes = WRITES.fullmatch(name) or any(WRITING_MODE.fullmatch(str(text)) for text in texts)
            if WRITES.fullmatch(name) or READS.fullmatch(name):
                if name in PATH_METHODS and isinstance(call.func, ast.Attribute):
                    arguments.append(call.func.value)
                # Unlike `Path.is_file`, this does not raise for a text that cannot be a path.
                found = filter(os.path.isfile, (path for each in arguments for path in paths.of(each)))
                (written if writes else read).update(path.resolve() for path in found)
    return sorted(file for file in read - written if not is_secret(re.sub(r"\W", "_", file.name)))


class _Paths:
    """The paths that an expression may stand for, given the assignments in one module."""

    def __init__(self, excerpt: Excerpt, settings: Mapping[str, object]) -> None:
        self._values: dict[str, list[ast.expr]] = defaultdict(list)
        for name, value in {**settings, "__file__": excerpt.file}.items():
            if isinstance(value, str | Path):
                self._values[name].append(ast.Constant(str(value)))
        for node in excerpt.nodes():
            match node:
                case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                    self._values[_name(target)].append(value)

    def of(self, node: ast.expr, expanding: frozenset[str] = frozenset()) -> Iterator[Path]:
        def joined(*parts: ast.expr) -> Iterator[Path]:
            return (Path(*each) for each in product(*({*self.of(part, expanding)} for part in parts)))

        match node:
            case ast.Constant(str(text)):
                yield Path(os.path.expanduser(text))  # noqa: PTH111 - That raises for "~text".
            case ast.BinOp(left, ast.Div(), right):
                yield from joined(left, right)
            case ast.Attribute(path, "parent") | ast.Call(ast.Attribute(_, "dirname"), [path]):
                yield from (each.parent for each in joined(path))
            case ast.Call(ast.Attribute(path, "with_name"), [name]):
                yield from joined(ast.Attribute(path, "parent"), name)
            case ast.Call(ast.Attribute(path, "resolve" | "absolute" | "expanduser"), []):
                yield from joined(path)
            case ast.Call(ast.Attribute(path, "joinpath"), parts):
                yield from joined(path, *parts)
            case ast.Call(function, parts) if _name(function) in PATH_MAKERS:
                yield from joined(*parts)
            case ast.Name(name) | ast.Attribute(_, name) if name not in expanding:
                for value in self._values[name]:
                    yield from self.of(value, expanding | {name})


def _name(node: ast.expr) -> str:
    """`c` for `a.b.c`."""
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
