"""Chosen paths in the folders that OSWorld's runner writes, so that people's scripts read them."""

import errno
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from alpha.actions import Action, render
from alpha.errors import InputError
from alpha.models.settings import OBSERVATION_TYPES
from alpha.parts import Settings, setting
from alpha.redaction import without_secrets
from alpha.runs.exporter import Exporter
from alpha.search.records import Step, Task
from alpha.store.folder import run_id
from alpha.store.history import History, Started
from alpha.store.journal import Journal, write_whole
from osworld_adapter.runner_code import RunnerCode

OWNER = ".alpha-run"
"""In each task's folder: the id of the run that wrote it, and on a second line the way to that run."""
MAX_NAME_BYTES = 255


class ResultSettings(Settings):
    result_dir: Path | None = setting(
        None,
        "Where results go in OSWorld's layout. An osworld run has results/ in its folder.",
        may_change=True,
    )
    action_space: Literal["pyautogui"] = setting("pyautogui", "How results spell actions.")


class ResultFolders(Exporter):
    """`result_dir/action_space/observation_type/model/domain/id/`. No other run's result is overwritten.

    OSWorld's scripts average the result.txt files that they find. So every task has one from the run's start,
    which holds 0 until the task is scored, and their mean is always the summary's success rate.
    """

    Settings = ResultSettings
    settings: ResultSettings

    def prepare(self, starts: Sequence[Started], out: Path, saved: Mapping[str, Journal]) -> bool:
        """Raises `InputError` unless each folder is free or belongs to the run in `out`."""
        if not (self.settings.result_dir or "osworld" in starts[0].platform):
            return False
        observation = starts[0].config.observation
        observation_type = {ours: name for name, ours in OBSERVATION_TYPES.items()}.get(
            observation, observation
        )
        # As in OSWorld, the slashes in a name such as org/model make folders.
        model = starts[0].declared.roles["policy"].model.split("/")
        self._root = (self.settings.result_dir or out / "results").joinpath(
            self.settings.action_space, observation_type, *map(_name, filter(None, model[1:] or model))
        )
        self._out = out
        folders = {start.spec.task.id: self._folder(start.spec.task) for start in starts}
        uses = Counter(folders.values())
        for id, folder in folders.items():
            if uses[folder] > 1:
                raise InputError(f"Two tasks' ids would both give the folder {folder}.")
            nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
            if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
                raise InputError(f"Cannot write results in {nearest}.")
            if nearest == folder and not self._may_write(folder, saved.get(id)):
                raise InputError(
                    f"{folder} already holds a result of another run. Choose another --result-dir."
                )
        return True

    def lacks(self, task: Task) -> bool:
        return not (self._folder(task) / "result.txt").exists()

    def write(self, history: History) -> None:
        """Write a task as it now stands."""
        folder = self._folder(history.started.spec.task)
        self._claim(folder)
        earlier = {line.get("screenshot_file") for line in _saved_lines(folder)}
        for picture in folder.glob("step_*.png"):
            if picture.name in earlier:
                picture.unlink()
        lines = list(_lines(history, datetime.now().strftime("%Y%m%d@%H%M%S%f"), RunnerCode().step))
        (folder / "traj.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        pictures = dict.fromkeys(line["screenshot_file"] for line in lines if "screenshot_file" in line)
        for name, step in zip(pictures, _steps(history), strict=True):
            (folder / name).write_bytes(step.observation.screenshot.png)
        (folder / "result.txt").write_text(f"{history.ended.score or 0.0}\n")

    def correct_score(self, task: Task, score: float | None) -> None:
        file, text = self._folder(task) / "result.txt", f"{score or 0.0}\n".encode()
        if file.read_bytes() != text:
            self._claim(file.parent)
            write_whole(file, text)

    def _folder(self, task: Task) -> Path:
        return self._root / _name(task.domain) / _name(task.id)

    def _may_write(self, folder: Path, journal: Journal | None) -> bool:
        if (folder / OWNER).exists():
            id, _, way = (folder / OWNER).read_text(errors="replace").partition("\n")
            # A copy of a run has the same id. So has a run that was moved, but its old place is then empty.
            writer = (folder / way).resolve()
            return id == run_id(self._out) and (writer == self._out.resolve() or run_id(writer) != id)
        if not any(folder.iterdir()):
            return True
        # With no owner on record, it is this run's only if it holds just what the journal says.
        return journal is not None and _holds(folder, journal.read(screens=False))

    def _claim(self, folder: Path) -> None:
        """Of two runs that start at the same moment, only one gets the folder."""
        folder.mkdir(parents=True, exist_ok=True)
        owner = f"{run_id(self._out)}\n{os.path.relpath(self._out.resolve(), folder.resolve())}"
        try:
            with (folder / OWNER).open("x") as file:
                file.write(owner)
        except FileExistsError:
            if not self._may_write(folder, None):
                raise OSError(errno.EEXIST, f"{folder} already holds a result of another run") from None
            write_whole(folder / OWNER, owner.encode())


def _holds(folder: Path, history: History) -> bool:
    def course(lines: Sequence[dict[str, Any]]) -> list[object]:
        return [
            (line.get("action"), line.get("response"), without_secrets(str(line.get("Error"))))
            for line in lines
        ]

    result, score = folder / "result.txt", history.ended.score
    same_score = result.read_text() == f"{score}\n" if result.exists() else score is None
    courses = (course(list(_lines(history, "", code))) for code in (RunnerCode().step, _as_in_0_1_0))
    return same_score and course(_saved_lines(folder)) in courses


def _as_in_0_1_0(inputs: Sequence[Action]) -> list[str]:
    return [render(inputs)] if inputs else []


def _saved_lines(folder: Path) -> list[dict[str, Any]]:
    try:
        return [dict(json.loads(line)) for line in (folder / "traj.jsonl").read_bytes().splitlines()]
    except (FileNotFoundError, ValueError, TypeError):
        return []


def _steps(history: History) -> Sequence[Step]:
    return history.chosen.path.steps if history.chosen else ()


def _lines(
    history: History, now: str, code: Callable[[Sequence[Action]], Iterable[str]]
) -> Iterator[dict[str, Any]]:
    """Those of traj.jsonl, with each step's inputs as `code` writes them."""
    for number, step in enumerate(_steps(history), 1):
        shared = {
            "step_num": number,
            "action_timestamp": now,
            "reward": 0,
            "screenshot_file": f"step_{number}_{now}.png",
            "response": step.proposal.reasoning or step.proposal.intent,
        }
        info = step.model_dump(include={"outputs"}, exclude_defaults=not step.outputs)
        for action in code(step.proposal.inputs):
            yield {**shared, "action": action, "done": False, "info": info}
        if ending := step.proposal.ending:
            yield {**shared, "action": ending.kind.upper(), "done": True, "info": {ending.kind: True}}
    if history.ended.score is None:
        yield {"Error": history.ended.error or "The task is unfinished."}


def _name(text: str) -> str:
    """One folder's name, whatever the text holds."""
    if len(os.fsencode(text)) > MAX_NAME_BYTES:
        raise InputError(f"{text!r} is too long to name a folder of results.")
    return re.sub(r"[/\\\x00]|^\.", "_", text) or "_"
