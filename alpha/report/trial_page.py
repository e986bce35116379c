"""The page of a judge trial: the sets that a judge got wrong, and those on which judges differ."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from alpha.actions import render
from alpha.benchmark.cases import Case, Question, Shown
from alpha.report.pages import TEMPLATES
from alpha.report.screens import marks, view
from alpha.search.records import Observation
from alpha.trial.figures import Trial, disagreement, right_endings, win_rate

# For each judge's mistakes, and for the disagreements. A browser decodes three screens for each.
MAX_SETS = 150
RANKS, ENDS, DIFFER = "ranks wrongly", "misjudges an ending", "The judges differ"


def write_trial_page(
    trial: Trial, named: Sequence[str], answered: Mapping[Question, Case], file: Path
) -> None:
    """The judges come in the order `named`. The screens are copied to `screens/`. Raises `OSError`."""
    names = [*dict.fromkeys([*named, *(judge.name for judge in trial.judges)])]
    lists: dict[str, list[Question]] = {f"{name} {fault}": [] for name in names for fault in (RANKS, ENDS)}
    for question, case in answered.items():
        for fault in _faults(case, names, trial.confirm):
            lists[fault].append(question)
    lists[DIFFER] = [
        question for question, case in answered.items() if disagreement(case, names, trial.confirm)
    ]
    lists = {title: questions for title, questions in lists.items() if questions}
    shown_in = [{*questions[:MAX_SETS]} for questions in lists.values()]
    (folder := file.with_name("screens")).mkdir(exist_ok=True)
    sets = [
        {"lists": within, **_set(question.load(), case, names, trial.confirm, folder)}
        for question, case in answered.items()
        if (within := [number for number, questions in enumerate(shown_in) if question in questions])
    ]
    page = TEMPLATES.get_template("trial.html").render(
        trial=trial,
        name=file.stem,
        counts={title: len(questions) for title, questions in lists.items()},
        most=MAX_SETS,
        kinds=[*trial.mistakes],
        sets=sets,
        style=files("alpha.report").joinpath("web/report.css").read_text(encoding="utf-8"),
    )
    file.write_text(page, encoding="utf-8", errors="replace")


def _faults(case: Case, judges: Sequence[str], confirm: float) -> Iterator[str]:
    for judge in judges:
        if case.ranked and win_rate(case, judge, label=True) < 1:
            yield f"{judge} {RANKS}"
        if not all(right_endings(case, judge, confirm)):
            yield f"{judge} {ENDS}"


def _set(shown: Shown, case: Case, names: list[str], confirm: float, folder: Path) -> dict[str, Any]:
    def screen(state: Observation) -> dict[str, Any]:
        if state.screenshot.size == (1, 1):
            return {"words": " ".join(element.text for element in state.elements)}
        if not (copy := folder / f"{state.screenshot.digest}.png").exists():
            copy.write_bytes(state.screenshot.png)
        return {"file": f"{folder.name}/{copy.name}", "size": state.screenshot.size}

    states = [shown.path.observation, *(chunk[-1].observation for chunk in shown.chunks)]
    first_steps = [chunk[0].proposal for chunk in shown.chunks]
    candidates = [
        {
            "known": candidate,
            "code": [
                render(step.proposal.actions) + f"  # {step.proposal.intent}" * bool(step.proposal.intent)
                for step in chunk
            ],
            "screen": screen(chunk[-1].observation),
            "points": [points[-1] for points in marks(chunk[0].proposal)],
            "verdicts": {name: [answer.verdicts[index] for answer in case.answers[name]] for name in names},
        }
        for index, (candidate, chunk) in enumerate(zip(case.candidates, shown.chunks, strict=True))
    ]
    return {
        "case": case,
        "instruction": shown.task.instruction,
        "path": [render(step.proposal.actions) for step in shown.path.steps],
        "screen": screen(shown.path.observation),
        "view": view((state.screenshot for state in states), first_steps),
        "candidates": candidates,
        "wrong": [*_faults(case, names, confirm)],
    }
