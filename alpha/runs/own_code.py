"""Notice that a user's own part has been edited, so that the old code's results do not pass for the new's."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from alpha.errors import InputError
from alpha.parts import marked
from alpha.runs.config import Config
from alpha.runs.data_files import files_read
from alpha.runs.notebook import ignoring_changes
from alpha.runs.source import excerpts_of, source_of, users_classes
from alpha.search.agent import Policy
from alpha.store.journal import Journal


@contextmanager
def code_hashes(config: Config, policy: Policy) -> Iterator[dict[str, str]]:
    """A hash of each part that is not built in, and of each file that one reads.

    Their names are like "judge mine:Strict" and "file rules.txt". The run belongs inside the context.
    """
    parts = {str(part): part.cls for part in config.parts if part.kind != "exporter"}
    excerpts = {name: excerpts_of(part) for name, part in parts.items()}
    code = {name: source_of(each) for name, each in excerpts.items()}
    hashes = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in code.items() if text}
    fields = config.in_effect.items()
    fixed = (name for name, field in fields if not (marked(field, "may_change") or marked(field, "secret")))
    for file in files_read(chain(*excerpts.values()), {name: getattr(config, name) for name in fixed}):
        # Folders are left out of the name, so that a project can be moved.
        with file.open("rb") as stream:
            name, digest = f"file {file.name}", hashlib.file_digest(stream, "sha256").hexdigest()
            hashes[name] = hashes.get(name, "") + digest
    with ignoring_changes(cls for part in parts.values() for cls in users_classes(part)):
        yield hashes | policy.code_hashes()


def require_unedited(out: Path, saved: Iterable[Journal], hashes: Mapping[str, str], *, retry: bool) -> None:
    """Raise `InputError` for an edited part, unless the edit is to mend the tasks that have no score yet."""
    journals = [*saved] if hashes else []
    began = journals[0].started().code if journals else {}
    if not (edited := [name for name, digest in began.items() if hashes.get(name) != digest]):
        return
    unscored = False
    for history in (journal.read(screens=False) for journal in journals):
        if history.started.code == hashes:
            return
        unscored |= history.ended.status != "scored"
    if not (retry and unscored):
        mend = " To go on with the edit, and keep the scores so far, use --retry-errors." * unscored
        raise InputError(
            f"The {' and the '.join(edited)} changed after the run in {out} began. "
            f"Undo the edit, or choose another --out for a new run.{mend}"
        )
