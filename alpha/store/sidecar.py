"""A JSON Lines file of what was found out about a task after its search, such as its audit."""

import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel


class Sidecar:
    """It is read from each of `folders`, and written in the last. It has the name of the task's journal."""

    def __init__(self, name: str, *folders: Path) -> None:
        self.files = [folder / name for folder in folders]

    def lines(self) -> Iterator[bytes]:
        return (line for file in self.files if file.exists() for line in whole_lines(file))

    def open(self) -> None:
        """Raises `OSError` if nothing could be saved."""
        if self.files[-1].is_symlink():
            raise OSError(f"{self.files[-1]} is a link, and could lead to any file")
        self.files[-1].parent.mkdir(parents=True, exist_ok=True)
        self.files[-1].touch()
        drop_cut_line(self.files[-1])

    def append(self, record: BaseModel, *, durably: bool = False) -> None:
        append_line(self.files[-1], record.model_dump_json().encode(), durably=durably)

    def move_to(self, file: Path) -> None:
        if self.files[-1].exists():
            file.parent.mkdir(exist_ok=True)
            self.files[-1].replace(file)

    def remove(self) -> None:
        self.files[-1].unlink(missing_ok=True)


def whole_lines(file: Path) -> list[bytes]:
    """A last line with no end was cut short by a crash, and nothing has acted on it."""
    return file.read_bytes().split(b"\n")[:-1]


def drop_cut_line(file: Path) -> None:
    os.truncate(file, file.read_bytes().rfind(b"\n") + 1)


def append_line(file: Path, line: bytes, *, durably: bool) -> None:
    with file.open("ab") as stream:
        stream.write(line + b"\n")
        if durably:
            stream.flush()
            os.fsync(stream)
