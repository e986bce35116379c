"""Actions files: pyautogui lines, parsed into actions. A task's solutions are such files."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from alpha.actions import ActionError, Frame, Size, render
from alpha.envs.backend import TaskSpec
from alpha.errors import InputError, trying_to
from alpha.files import read_text
from alpha.replies.parse import parse_script
from alpha.runs.config import Config
from alpha.search.records import Proposal


def read_script(file: Path, screen: Size, config: Config) -> list[Proposal]:
    """A step for each action."""
    try:
        actions = parse_script(read_text(file), Frame(screen, screen), allow_code=config.allow_code)
    except ActionError as error:
        raise InputError(f"{file}: {error}") from None
    return [Proposal(actions=(action,)) for action in actions]


def as_script(proposals: Iterable[Proposal]) -> str:
    return "".join(f"{render([action])}\n" for proposal in proposals for action in proposal.actions)


class Solutions(NamedTuple):
    """The actions files beside a task. No search reads them."""

    right: dict[Path, list[Proposal]]
    wrong: dict[Path, list[Proposal]]

    @classmethod
    def of(cls, spec: TaskSpec, config: Config) -> "Solutions":
        """For `sum.json`, they are `sum.solution.txt`, `sum.wrong.txt`, `sum.wrong-typo.txt` and so on."""
        task = Path(spec.source)
        with trying_to(f"read {task.parent}"):
            beside = sorted(task.parent.iterdir()) if task.is_file() else []

        def read(kind: str) -> dict[Path, list[Proposal]]:
            # A dot before another kind would make it a file of a task with a longer name.
            name = re.compile(rf"{re.escape(task.stem)}(?i:[._ -]{kind}(?!.*\.(solution|wrong)).*\.(txt|py))")
            return {
                file: read_script(file, spec.screen or config.screen, config)
                for file in beside
                if name.fullmatch(file.name)
            }

        return cls(read("solution"), read("wrong"))
