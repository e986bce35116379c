"""The names of a comparison's variants. A folder keeps its first name when its variant gains a setting."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from alpha.store.journal import write_whole
from alpha.store.outputs import BOOKKEEPING

FILE = Path(BOOKKEEPING, "variants.json")


def save_names(comparison: Path, names: Mapping[str, str]) -> None:
    """By the names of their folders."""
    (comparison / BOOKKEEPING).mkdir(exist_ok=True)
    write_whole(comparison / FILE, json.dumps(names).encode())


def variant_of(run: Path) -> str | None:
    """None for a run that is no part of a comparison."""
    folder = run.absolute().parent
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(json.loads((folder.parent / FILE).read_bytes())[folder.name])
    return None
