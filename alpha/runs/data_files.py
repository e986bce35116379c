"""The files that a user's code reads and never writes, such as a prompt, found without running it."""

import ast
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from alpha.runs.path_values import PathValues, name_of
from alpha.runs.source import Excerpt

READS = re.compile(r"open|read_\w+|load|loadtxt|genfromtxt")
WRITES = re.compile(r"write_\w+|save\w*|dump|to_\w+|replace|rename|move")
WRITING_MODE = re.compile(r"[rbt]*[wax+][bt+]*")
# The rule for variables' names would also take answer_key.json and tokens.json for secrets.
SECRET_NAME = re.compile(r"^\.|\.env$|^keys?\.|api.?key|secret|credential|password", re.IGNORECASE)
ONE_KEY = re.compile(rb"\s*[A-Za-z][\w.-]{19,}\s*")


def files_read(excerpts: Iterable[Excerpt], settings: Mapping[str, object]) -> list[Path]:
    """One that the code also writes is its state, such as a cache. A key may be replaced at any time."""
    values, read, written = PathValues(excerpts, settings), set[Path](), set[Path]()
    for call, scope in values.calls:
        name, arguments = name_of(call.func), [*call.args, *(each.value for each in call.keywords)]
        texts = (str(each.value) for each in arguments if isinstance(each, ast.Constant))
        writes = WRITES.fullmatch(name) or any(map(WRITING_MODE.fullmatch, texts))
        if WRITES.fullmatch(name) or READS.fullmatch(name):
            if isinstance(call.func, ast.Attribute):
                arguments.append(call.func.value)
            paths = (path for each in arguments for path in values.of(each, scope))
            # Unlike their counterparts in `Path`, these do not raise for a text that cannot be a path.
            files = filter(os.path.isfile, map(os.path.expanduser, paths))
            (written if writes else read).update(Path(file).resolve() for file in files)
    return sorted(file for file in read - written if os.access(file, os.R_OK) and not _is_secret(file))


def _is_secret(file: Path) -> bool:
    with file.open("rb") as stream:
        return bool(SECRET_NAME.search(file.name) or ONE_KEY.fullmatch(stream.read(1000)))
