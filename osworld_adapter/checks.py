"""Find the evaluators that cannot score a task as its author meant."""

from collections.abc import Iterator
from typing import Any

from osworld_adapter.keys import TEXT_METRICS
from osworld_adapter.outline import Outline, listed
from osworld_adapter.worker.own_check import is_own

TEXT_GETTERS = ("vm_command_line", "vm_command_error", "vm_terminal_output")


def unsound_checks(outline: Outline, evaluator: dict[str, Any]) -> Iterator[str]:
    """Yield a message for each check that would be dropped, or could never pass, or could never fail."""
    scoring = outline.evaluator
    if (conj := evaluator.get("conj", "and")) not in ("and", "or"):
        yield f"evaluator.conj must be 'and' or 'or', not {conj!r}."
    for part in ("result", "expected", "options"):
        if (count := len(listed(evaluator.get(part)))) not in (0, len(scoring.func)):
            yield f"evaluator.{part} needs one entry for each func, but has {count} for {len(scoring.func)}."
    for index, func in enumerate(scoring.func):
        if is_own(func) and not any(scoring.result[index : index + 1]):
            yield f"the check {func} needs a `result`: the file or the output that it is to be given."
    for func, result, expected in zip(scoring.func, scoring.result, scoring.expected, strict=False):
        rules = expected.model_dump().get("rules") if expected and expected.type == "rule" else None
        if not (result and isinstance(rules, dict)):
            continue
        if func in TEXT_METRICS and result.type == "vm_file":
            yield f"{func} would be given the path of a vm_file, not its text. Use vm_command_line with cat."
        elif func == "exact_match" and "expected" in rules:
            yield from _exact_match(rules["expected"], result.type)
        elif func == "check_include_exclude":
            yield from _include_exclude(rules.get("include", []), rules.get("exclude", []))


def _exact_match(expected: Any, getter: str) -> Iterator[str]:
    if expected is None:
        yield "the rules of exact_match need `expected`."
    elif getter in TEXT_GETTERS and not isinstance(expected, str):
        yield f"exact_match can never pass: a command's output is text, so put {expected!r} in quotes."


def _include_exclude(include: Any, exclude: Any) -> Iterator[str]:
    # OSWorld would look for each letter of a single string.
    if not all(
        isinstance(each, list) and all(isinstance(text, str) for text in each) for each in (include, exclude)
    ):
        yield "`include` and `exclude` must be lists of texts."
    elif not (any(include) or exclude):
        yield "the rules of check_include_exclude need `include` or `exclude`."
    elif clashes := [text for text in exclude if any(text in wanted for wanted in ("", *include))]:
        yield f"check_include_exclude can never pass: it both needs and excludes {clashes[0]!r}."
