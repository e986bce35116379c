"""A folder of files made from a run, such as its export, in which alpha replaces only what it wrote."""

import fcntl
import hashlib
import shutil
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from alpha.errors import InputError
from alpha.record import Record
from alpha.store.folder import run_id
from alpha.store.journal import DAMAGED

# Holds the manifest, the lock and the files that are not yet in place.
BOOKKEEPING = ".alpha"


class _Prefix(Record):
    """The size and hash of a journal's complete lines.

    A journal is append-only, so this identifies its run even after the run is resumed or moved.
    """

    size: int
    digest: str


class _Manifest(Record):
    run: str = ""
    """The run's id, if it has one. Two quick runs can have the same journals."""
    journals: dict[str, _Prefix]
    files: dict[str, set[str]]
    """The hashes of what alpha wrote, by relative path. An interrupted update leaves both old and new."""


class OutputFolder:
    """The folder `path`, which holds files made from the run in `run`. Its methods may raise `OSError`."""

    def __init__(self, path: Path, run: Path) -> None:
        self.path = path
        self._run, self._journals = run_id(run), run / "journals"
        self._inside = path.resolve().parent == run.resolve()
        self._manifest = path / BOOKKEEPING / "manifest.json"
        self._staging = path / BOOKKEEPING / "staging"

    @property
    def used(self) -> bool:
        """Whether alpha has put files here, from any run."""
        return bool(self._read_manifest().files)

    def conflict(self, names: Iterable[str] = ()) -> str | None:
        """Why it is unsafe to replace the earlier output with the files `names`, or None if it is safe."""
        manifest = self._read_manifest()
        same_journals = all(self._has_prefix(name, prefix) for name, prefix in manifest.journals.items())
        # A replay replaces its journals, and its report is still its own.
        if not (same_journals or (self._run and self._inside)) or manifest.run not in ("", self._run):
            return f"{self.path} holds files made from another run"
        for name in sorted({*manifest.files, *names}):
            file, ours = self.path / name, manifest.files.get(name, ())
            if file.is_symlink() or (file.exists() and not (file.is_file() and _hash(file) in ours)):
                problem = "has been changed since alpha wrote it" if ours else "was not written by alpha"
                return f"{file} {problem}"
        return None

    @contextmanager
    def updating(self, indexes: Container[str]) -> Iterator[Path]:
        """Yield an empty staging folder, and on exit replace the earlier output with its files.

        Files whose names are in `indexes` refer to others. They are added last and removed first, so they
        stay valid if the update is interrupted. A `conflict` raises `InputError`, and nothing is changed.
        """
        self._staging.parent.mkdir(parents=True, exist_ok=True)
        with self._staging.with_name("lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._check_conflict(())
            shutil.rmtree(self._staging, ignore_errors=True)
            self._staging.mkdir()
            try:
                yield self._staging
                self._publish(indexes)
            finally:
                shutil.rmtree(self._staging, ignore_errors=True)

    def _publish(self, indexes: Container[str]) -> None:
        staged = (file for file in self._staging.rglob("*") if file.is_file())
        new = {file.relative_to(self._staging).as_posix(): {_hash(file)} for file in staged}
        self._check_conflict(new)
        old = self._read_manifest().files
        self._write_manifest({name: old.get(name, set()) | new.get(name, set()) for name in old | new})
        for name in sorted(new, key=lambda name: Path(name).name in indexes):
            (self.path / name).parent.mkdir(exist_ok=True)
            (self._staging / name).replace(self.path / name)
        for name in sorted(old.keys() - new.keys(), key=lambda name: Path(name).name not in indexes):
            (self.path / name).unlink(missing_ok=True)
        self._write_manifest(new)

    def _check_conflict(self, names: Iterable[str]) -> None:
        if conflict := self.conflict(names):
            raise InputError(f"{conflict}, so nothing was replaced. Move it away, or use another folder.")

    def _has_prefix(self, name: str, prefix: _Prefix) -> bool:
        file = self._journals / name
        # A journal that was cut off before its damage no longer begins as it did.
        salvaged = any(self._journals.with_name(DAMAGED).glob(f"{file.stem}-*"))
        return salvaged or (file.is_file() and _prefix(file.read_bytes()[: prefix.size]) == prefix)

    def _read_manifest(self) -> _Manifest:
        """A manifest that is missing, damaged or lists a file outside the folder is read as empty."""
        with suppress(FileNotFoundError, NotADirectoryError, ValidationError):
            manifest = _Manifest.model_validate_json(self._manifest.read_bytes())
            if not any(Path(name).is_absolute() or ".." in Path(name).parts for name in manifest.files):
                return manifest
        return _Manifest(journals={}, files={})

    def _write_manifest(self, files: dict[str, set[str]]) -> None:
        prefixes = {file.name: _prefix(file.read_bytes()) for file in self._journals.glob("[0-9]*.jsonl")}
        draft = self._staging / self._manifest.name
        draft.write_text(_Manifest(run=self._run, journals=prefixes, files=files).model_dump_json(), "utf-8")
        draft.replace(self._manifest)


def _prefix(journal: bytes) -> _Prefix:
    lines = journal[: journal.rfind(b"\n") + 1]
    return _Prefix(size=len(lines), digest=hashlib.sha256(lines).hexdigest())


def _hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
