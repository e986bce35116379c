"""A run's folder, which one runner at a time may write."""

import fcntl
import hashlib
import re
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from alpha.errors import InputError, trying_to
from alpha.store.history import Started
from alpha.store.journal import PARTIAL, Journal, write_whole
from alpha.store.runs import is_run, journals

# The first thing that a runner makes.
LOCK = "run.lock"
ID = "run.id"
OUTPUTS_OF = ".alpha-outputs-of"
_HALF_WRITTEN = "[0-9a-f]" * 32 + PARTIAL


def new_folder() -> Path:
    return Path("runs", datetime.now().strftime("%Y-%m-%d-%H%M%S-%f")[:-3])


def require_empty(out: Path, *own: str) -> Path:
    """Raise `InputError` if it holds anything but what matches these patterns."""
    with _saving_in(out):
        others = (file for file in out.iterdir() if not any(map(file.match, own))) if out.is_dir() else [out]
        if out.exists() and any(others):
            raise InputError(f"{out} exists and is not an empty folder. Choose another --out.")
    return out


def run_id(out: Path) -> str:
    """The id that marks the files that a run writes outside its folder. It is empty until the run starts."""
    return (out / ID).read_text() if (out / ID).exists() else ""


def outputs_of(run: Path, out: Path | None) -> Path | None:
    """Check a folder that is to hold a run's audit, labels, trials or report, and mark it as that run's."""
    if out is None or out.resolve() == run.resolve():
        return None
    identity = _identity(run)
    with trying_to(f"write in {out}"):
        if not (mark := out / OUTPUTS_OF).exists():
            require_empty(out).mkdir(parents=True, exist_ok=True)
            write_whole(mark, identity.encode())
        if mark.read_text(errors="replace") != identity:
            raise InputError(f"{out} holds files made from another run. Choose another --out.")
    return out


def holds_outputs_of(run: Path, folder: Path) -> bool:
    return (folder / OUTPUTS_OF).read_text(errors="replace") == _identity(run)


def _identity(run: Path) -> str:
    first = journals(run)[0].started()
    # A run of 0.1.0 may have no id.
    return hashlib.sha256(
        (run_id(run) or first.model_dump_json(include={"spec", "config"})).encode()
    ).hexdigest()


def saved_journals(out: Path) -> list[Journal]:
    """The journals that are there, if any. Raises `InputError` if it is no run's folder."""
    with _saving_in(out):
        if begun := (out / LOCK).exists():
            with locked(out / LOCK):
                pass
        if is_run(out):
            return journals(out)
        require_empty(out, *(LOCK, "screenshots", f"journals{PARTIAL}", _HALF_WRITTEN) * begun)
        return []


@contextmanager
def open_run(out: Path, starts: Sequence[Started]) -> Iterator[list[Journal]]:
    """Lock a run's folder, create the run unless it is there, and give its journals."""
    with locked(out / LOCK):
        with _saving_in(out):
            (out / "screenshots").mkdir(exist_ok=True)
            for unfinished in (*out.glob(_HALF_WRITTEN), *out.glob(f"screenshots/{_HALF_WRITTEN}")):
                unfinished.unlink()
            if not is_run(out):
                _begin(out, starts)
            if not run_id(out):
                write_whole(out / ID, uuid.uuid4().hex.encode())
        yield journals(out)


def add_tasks(out: Path, starts: Sequence[Started]) -> dict[str, Journal]:
    """Give an open run more journals, and return them by id. After each one, it is a whole run."""
    added = {}
    with _saving_in(out):
        for number, start in enumerate(starts, len(journals(out)) + 1 if starts else 0):
            added[start.spec.task.id] = journal = Journal(out / "journals" / _journal_name(number, start))
            journal.create(start.model_copy(update={"tasks": number, "added": True}))
    return added


@contextmanager
def locked(file: Path) -> Iterator[None]:
    """Hold the lock on the folder that `file` is in. The system releases it however this process ends."""
    with ExitStack() as stack:
        with _saving_in(file.parent):
            try:
                # `is_running` holds the lock for a moment.
                stack.enter_context(FileLock(file, timeout=0.5))
            except Timeout:
                raise InputError(f"Another process is writing in {file.parent}. Wait, or stop it.") from None
        yield


def is_running(run: Path) -> bool:
    """Whether a process holds the run's lock. The folder may be read-only."""
    try:
        with (run / LOCK).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _begin(out: Path, starts: Sequence[Started]) -> None:
    """Every task has its journal from the outset, so that an unfinished run still knows its denominator."""
    shutil.rmtree(folder := out / f"journals{PARTIAL}", ignore_errors=True)
    folder.mkdir()
    for number, start in enumerate(starts, 1):
        Journal(folder / _journal_name(number, start)).append(start)
    folder.replace(out / "journals")


def _journal_name(number: int, start: Started) -> str:
    # The id in it is only a help to people.
    return f"{number:05}-{re.sub(r'[^A-Za-z0-9_-]+', '_', start.spec.task.id)[:80]}.jsonl"


def _saving_in(out: Path) -> AbstractContextManager[None]:
    return trying_to(f"save the run in {out}")
