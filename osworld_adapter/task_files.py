"""The files that a task brings with it: those that it uploads, and the modules of its own checks."""

import copy
import hashlib
import os
import sys
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import Any

from alpha.envs.backend import TaskSpec
from alpha.envs.variables import inherited
from alpha.errors import trying_to
from osworld_adapter.outline import Outline, listed
from osworld_adapter.worker.own_check import CheckError, OwnChecks, is_own

# A sandbox keeps its files in memory, and so does each of its checkpoints.
MAX_UPLOAD_BYTES = 200_000_000


class TaskFiles:
    """A file is looked for beside the task's own, then in the current folder, and then in `others`."""

    def __init__(self, spec: TaskSpec, *others: Path) -> None:
        self._spec, self._outline = spec, Outline.of(spec)
        self._folders = [*dict.fromkeys(filter(None, (spec.folder, Path.cwd(), *others)))]

    @property
    def own_checks(self) -> OwnChecks:
        return OwnChecks(sys.executable, tuple(map(str, self._folders)), inherited())

    def digests(self) -> dict[str, str]:
        """For the input files that are there."""
        found = {name: self._find(name) for name in self._outline.uploads}
        return {name: _digest(file) for name, file in found.items() if file}

    def definition(self) -> dict[str, Any]:
        """The task's definition, with each upload's absolute path, and a name for each fetched file."""
        task: dict[str, Any] = copy.deepcopy(self._spec.definition)
        evaluator = task["evaluator"]
        for step in (*listed(task.get("config")), *listed(evaluator.get("postconfig"))):
            for file in step["parameters"]["files"] if step["type"] == "upload_file" else ():
                file["local_path"] = str(self._find(file["local_path"]) or file["local_path"])
        _name_copies([*filter(None, (*listed(evaluator.get("result")), *listed(evaluator.get("expected"))))])
        return task

    def obstacles(self, *, in_memory: bool) -> Iterator[str]:
        """`in_memory` is whether the desktop is a sandbox."""
        for name in self._outline.uploads:
            if not (file := self._find(name)):
                places = "" if Path(name).is_absolute() else f" in {' or '.join(map(str, self._folders))}"
                yield f"it uploads {name}, and there is no such file{places}"
            elif in_memory and file.stat().st_size > MAX_UPLOAD_BYTES:
                yield f"{name} is larger than the sandbox's limit of {MAX_UPLOAD_BYTES:,} bytes"
            elif name in self._spec.files and self._spec.files[name] != _digest(file):
                yield f"{file.resolve()} is not the file that the run had, so put that one back"
        scoring = self._outline.evaluator
        for index, name in enumerate(scoring.func):
            if is_own(name):
                arguments = 1 + any(scoring.expected[index : index + 1])
                options = dict(enumerate(scoring.options)).get(index) or {}
                try:
                    self.own_checks.verify(name, arguments, options)
                except CheckError as error:
                    yield str(error)

    def _find(self, name: str) -> Path | None:
        # Unlike Path's methods, these do not raise for a name that is too long, or an unknown user's home.
        candidates = (folder / os.path.expanduser(name) for folder in self._folders)  # noqa: PTH111
        return next(filter(os.path.isfile, candidates), None)


def _name_copies(getters: list[dict[str, Any]]) -> None:
    """A copy has its file's name, unless another file's copy has that. They share a folder."""
    owners: dict[str, str | None] = {str(name): None for each in getters for name in listed(each.get("dest"))}

    def name_for(path: str) -> str:
        name = PurePosixPath(path).name
        names = chain([name], (f"{number}-{name}" for number in count(2)))
        return next(each for each in names if owners.setdefault(each, path) == path)

    for getter in getters:
        if getter["type"] == "vm_file" and "dest" not in getter:
            names = [name_for(str(path)) for path in listed(getter.get("path"))]
            getter["dest"] = names if getter.get("multi") else "".join(names)


def _digest(file: Path) -> str:
    with trying_to(f"read {file}"), file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
