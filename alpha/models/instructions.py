"""The part of a prompt that a user can replace: a Markdown template, rendered by sandboxed Jinja."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence

from alpha.actions import Frame
from alpha.errors import InputError
from alpha.models import describe, template
from alpha.search.calls import Role
from alpha.search.records import Path, Task

# Each variable, with an example value. All are text or numbers, so a template cannot reach other objects.
_TASK_VARIABLES = {"instruction": "Save it.", "domain": "os", "context": ""}
_PATH_VARIABLES = {"steps": "1. DONE", "depth": 1, "notes": ""}
_JUDGE_VARIABLES = {"candidates": "A: DONE", "count": 1}


class Instructions:
    """A role's prompt template. The constructor raises `InputError` for a mistake in it."""

    def __init__(self, text: str, role: Role, source: str) -> None:
        self._text, self._source = text, source
        self._examples = _TASK_VARIABLES | _PATH_VARIABLES | (_JUDGE_VARIABLES if role == "judge" else {})
        if self._fill([self._examples]) == [""] and not template.has_variables(text):
            raise InputError(f"{source} is empty.")

    def check(self, tasks: Iterable[Task]) -> None:
        """Render the template for these tasks, to find a mistake in a branch that only one of them takes."""
        self._fill([self._examples | task.model_dump(include=set(_TASK_VARIABLES)) for task in tasks])

    async def render(self, task: Task, path: Path, frame: Frame, candidates: Mapping[str, Path]) -> str:
        def own_steps(candidate: Path) -> str:
            steps = candidate.steps[len(path.steps) :]
            return "; ".join(describe.proposal(step.proposal, frame) for step in steps) or "(no step)"

        values = task.model_dump(include=set(_TASK_VARIABLES)) | {
            "steps": describe.steps(path, frame),
            "depth": len(path.steps),
            "notes": "\n".join(describe.remembered(path)),
            "candidates": "\n".join(f"{label}: {own_steps(each)}" for label, each in candidates.items()),
            "count": len(candidates) or 1,
        }
        return (await asyncio.to_thread(self._fill, [values]))[0]

    def _fill(self, cases: Sequence[template.Values]) -> list[str]:
        try:
            return template.render(self._text, self._examples, cases)
        except template.TemplateError as error:
            line, problem = error.args
        if line is None:
            raise InputError(f"{self._source} cannot be used: {problem}.")
        raise InputError(
            f"{self._source}, line {line}: {problem.rstrip('.')}.\n"
            f"The variables are {', '.join(self._examples)}. "
            "To keep braces as they are, put them between {% raw %} and {% endraw %}."
        )
