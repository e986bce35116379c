"""Read the files that users write."""

import io
import json
import stat
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alpha.errors import InputError, trying_to
from alpha.read_once import read_once

MAX_BYTES = 1_000_000
# A journal nests what it saves a little further, and its reader stops at 200.
MAX_DEPTH = 100
# By these, a run's or a comparison's folder is known.
RESULT_LOCKS = ("run.lock", "compare.lock")


@read_once
def read_text(path: Path) -> str:
    """The text of a UTF-8 file, with or without a byte order mark and with any line endings."""
    try:
        with trying_to(f"read {path}"):
            # A pipe or a device states no size.
            with path.open("rb") as file:
                if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                    raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
            return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None


def read_json_file(path: Path) -> Any:
    """Parse a JSON file. A duplicate key in an object is an error, since one value would be lost."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                raise InputError(f"{path} has the key {key!r} more than once in one object. Merge them.")
        return dict(pairs)

    try:
        content = json.loads(read_text(path), object_pairs_hook=unique)
        if not too_deep(content):
            return content
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    except RecursionError:
        pass
    raise InputError(f"{path} is nested deeper than the limit of {MAX_DEPTH} levels.")


def too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        containers = (
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        )
        if not (level := [inner for each in containers for inner in each]):
            return False
    return True


@read_once
def json_files(folder: Path) -> list[Path]:
    """The JSON files at any depth under `folder`, sorted. Follows links, and skips hidden files and runs."""
    try:
        return list(_json_files(folder, ()))
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None


def _json_files(folder: Path, ancestors: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if any(each.is_relative_to(real) for each in ancestors):
        return  # This symlink leads back to an ancestor, so following it would never end.
    if ancestors and any((folder / lock).exists() for lock in RESULT_LOCKS):
        return
    for entry in sorted(entry for entry in folder.iterdir() if not entry.name.startswith(".")):
        # Unlike `is_dir`, this raises for a broken link, which may have been a folder of tasks.
        if stat.S_ISDIR(entry.stat().st_mode):
            yield from _json_files(entry, (*ancestors, real))
        elif entry.suffix.lower() == ".json":
            yield entry


def folder_name(file: Path) -> str:
    """The name of the folder that `file` is in. For a symlinked folder, it is the link's name."""
    folder = file.parent
    return folder.resolve().name if folder.name in ("", "..") else folder.name
