"""Read the folders that OSWorld's runner writes, each as one finished path with its true score."""

import json
import logging
import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from alpha.actions import Action, ActionError, Done, Fail, Size, Wait
from alpha.benchmark.cases import Candidate, Case, Question, Shown, split_of
from alpha.benchmark.reading import file_within, read_screenshot
from alpha.errors import InputError
from alpha.files import json_files, read_json_file, read_text
from alpha.replies.parse import parse_actions
from alpha.search import records
from alpha.search.records import Observation, Proposal, Screenshot, Step, Task
from alpha.store.findings import SUCCESS

# Some of OSWorld's runners save the first screen, under one of these names.
FIRST_SCREENS = ("initial_state.png", "step_0.png")

Line = dict[str, Any]
_Steps = list[tuple[Path, list[str]]]
"""Each screenshot, with the actions that led to it."""


class _Unusable(ValueError):
    """The message completes "Result folders left out, since"."""


def result_folders(folder: Path) -> list[Path]:
    return sorted(Path(parent) for parent, _, names in os.walk(folder) if "traj.jsonl" in names)


def questions_of_results(folders: list[Path], tasks: Path, source: str) -> Iterator[Question]:
    """A result holds no instruction, so that is read from the task's file, at any depth under `tasks`."""
    if not tasks.is_dir():
        raise InputError(
            f"OSWorld's results hold no instructions, and there is no {tasks}. Give its tasks as --tasks DIR."
        )
    files, left_out = {file.stem: file for file in json_files(tasks)}, defaultdict(list)
    for folder in folders:
        try:
            yield _question(folder, files, source)
        except _Unusable as reason:
            left_out[str(reason)].append(folder)
    for cause, (first, *others) in left_out.items():
        message = "Result folders left out, since %s: %d, such as %s."
        logging.getLogger(__name__).warning(message, cause, 1 + len(others), first)


def _question(folder: Path, files: Mapping[str, Path], source: str) -> Question:
    id, domain = folder.resolve().name, folder.resolve().parent.name
    if (
        not isinstance(content := id in files and read_json_file(files[id]), dict)
        or "instruction" not in content
    ):
        raise _Unusable("--tasks has no task with their id")
    task, succeeds = (
        Task(id=id, domain=domain, instruction=str(content["instruction"])),
        _score(folder) >= SUCCESS,
    )
    steps = _steps(folder)
    gives_up = steps[-1][1][-1].strip() == "FAIL"
    candidate = Candidate(node=0, ends=True, gives_up=gives_up, succeeds=succeeds, better=None)
    case = Case(
        task=id, parent=0, source=source, labelled_by="result", split=split_of(id), candidates=(candidate,)
    )
    return Question(case, (len(steps),), partial(_shown, task, folder, steps), elements=False)


def _score(folder: Path) -> float:
    with suppress(InputError, ValueError):
        text = read_text(file_within(folder, "result.txt")).strip()
        if 0 <= (score := float({"True": "1", "False": "0"}.get(text, text))) <= 1:
            return score
    raise _Unusable("they have no score in a result.txt")


def _steps(folder: Path) -> _Steps:
    attempt: list[Line] = []
    try:
        for text in filter(bytes.strip, file_within(folder, "traj.jsonl").read_bytes().splitlines()):
            line: Line = dict(json.loads(text))
            # The runner appends when a task is run again, and only the last attempt was scored.
            earlier: float = attempt[-1].get("step_num", math.inf) if attempt else 0
            attempt = [line] if line.get("step_num", earlier) < earlier else [*attempt, line]
        if attempt and not any("Error" in line for line in attempt):
            taken = (line for line in attempt if line.get("action"))
            groups = groupby(taken, lambda line: line["screenshot_file"])
            if steps := [(file_within(folder, name), [*map(_code, lines)]) for name, lines in groups]:
                return steps
    except (ValueError, TypeError, KeyError, OSError):
        raise _Unusable("their traj.jsonl cannot be read, or names a missing screenshot") from None
    raise _Unusable("their attempt has no steps, or ended in an error")


def _code(line: Line) -> str:
    """Some agents save an object, with the code or the word inside it."""
    action = line["action"]
    if isinstance(action, dict):
        word = action.get("action_type")
        action = word if word in ("DONE", "FAIL", "WAIT") else action.get("command") or json.dumps(action)
    return str(action)


def _shown(task: Task, folder: Path, rows: _Steps) -> Shown:
    steps = []
    for file, codes in rows:
        state = Observation(screenshot=read_screenshot(file))
        steps.append(Step(proposal=_proposal(codes, state.screenshot.size), observation=state))
    # An attempt that ran out of steps is scored as if it had said DONE.
    if not steps[-1].proposal.ending:
        steps.append(Step(proposal=Proposal(actions=(Done(),)), observation=steps[-1].observation))
    for name in FIRST_SCREENS:
        with suppress(ValueError):
            start = Observation(screenshot=read_screenshot(file_within(folder, name)))
            return Shown(task=task, path=records.Path(start=start), chunks=(tuple(steps),))
    # The earliest screen that there is becomes the shared state, so that no judge is shown the blank one.
    first, shared = steps[0].observation, tuple(steps[:1] if steps[1:] else ())
    start = Observation(screenshot=Screenshot.blank(first.screenshot.size)) if shared else first
    return Shown(
        task=task, path=records.Path(start=start, steps=shared), chunks=(tuple(steps[len(shared) :]),)
    )


def _proposal(codes: list[str], screen: Size) -> Proposal:
    """Code that has no typed action is shown to the judge as a comment, and is never run."""
    actions: list[Action] = []
    unread = []
    for code in codes:
        try:
            actions += parse_actions(code, screen)
        except ActionError:
            unread.append(code)
    inputs = [action for action in actions[:-1] if not isinstance(action, Done | Fail)]
    intent = f"This stands for: {'; '.join(unread)}" if unread else ""
    return Proposal(actions=(*inputs, *(actions[-1:] or [Wait(seconds=0)])), intent=intent)
