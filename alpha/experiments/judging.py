"""A trial of judges, from its sources to its saved figures and page."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alpha.benchmark.cases import Split, split_named
from alpha.benchmark.solutions import Progress
from alpha.benchmark.sources import Sources
from alpha.envs.settings import EnvironmentSettings
from alpha.envs.threads import run_anywhere
from alpha.errors import Halt, InputError
from alpha.parts import name_of
from alpha.report.trial_page import write_trial_page
from alpha.runs.assembly import settings_of
from alpha.runs.registry import installed
from alpha.search.settings import SearchSettings
from alpha.store.folder import new_folder, outputs_of
from alpha.store.journal import write_whole
from alpha.trial.cache import VerdictCache
from alpha.trial.figures import Trial
from alpha.trial.judges import JudgeChoices, build_judges
from alpha.trial.rejudge import Rejudging, chosen


def pop_model(settings: dict[str, Any]) -> list[str]:
    """Take the judge's model out of the settings. Left there, it would replace every other."""
    model, judge_model = settings.pop("model", None), settings.pop("judge_model", None)
    return [*filter(None, [judge_model or model])]


def no_progress(total: int) -> Any:
    return nullcontext(lambda name: None)


@dataclass(frozen=True)
class TrialRequest:
    sources: Sequence[str | Path]
    choices: JudgeChoices
    settings: Mapping[str, Any]
    sets: int | None = None
    orders: int = 2
    split: Split | None = None
    tasks: Path | None = None
    """The folder with the task files of OSWorld's results."""
    out: Path | None = None
    cache: bool = True
    labelled_only: bool = False


@dataclass(frozen=True)
class PreparedTrial:
    rejudging: Rejudging
    confirm: float

    def conclude(self, stopped: str | None = None) -> Trial | None:
        """Save the figures and the page for the sets that were answered, if any were."""
        work = self.rejudging
        if not (answered := {q: work.answered[q] for q in work.questions if q in work.answered}):
            return None
        described = {name: judge.described for name, judge in work.judges.items()}
        trial = Trial.of(
            [*answered.values()], described, work.paid, self.confirm, simulated=work.questions[0].simulated
        )
        trial = trial.model_copy(
            update={"page": (page := work.file.with_suffix(".html")), "stopped": stopped}
        )
        with work.saving():
            write_whole(work.file.with_suffix(".json"), f"{trial.model_dump_json(indent=2)}\n".encode())
            write_trial_page(trial, [*work.judges], answered, page)
        return trial


@asynccontextmanager
async def prepared_trial(
    request: TrialRequest, progress: Progress = no_progress
) -> AsyncIterator[PreparedTrial]:
    """Raises `InputError` before any judge is asked, and for a bad judge before any benchmark is built."""
    sources = Sources.of(request.sources)
    of_environment = {"env", *EnvironmentSettings.model_fields, *settings_of(installed("env"))}
    building = {name: value for name, value in request.settings.items() if name in of_environment}
    judging = {name: value for name, value in request.settings.items() if name not in of_environment}
    started, run = sources.started, sources.only_run
    outputs = outputs_of(run, request.out) if run else None
    if sources.suites:
        async with build_judges(started, request.choices, judging, elements=True):
            pass
    found = await sources.questions(building, progress, tasks=request.tasks, outputs=outputs)
    if not (
        questions := chosen(
            [
                q
                for q in found
                if request.split in (None, q.case.split) and (q.case.labelled or not request.labelled_only)
            ],
            request.sets,
        )
    ):
        where = (
            f" in the split {request.split}" * bool(request.split) + " and labelled" * request.labelled_only
        )
        raise InputError(f"{', '.join(map(str, request.sources))} has no siblings that were judged{where}.")
    if questions[0].simulated and request.choices.models:
        raise InputError("Simulated tasks have no screens to show, and take no model.")
    # On a VM, a run keeps trees only for some states.
    elements = all(
        any(q.elements for q in found if q.case.source == name) for name in {q.case.source for q in found}
    )
    width = min(round(sum(len(question.lengths) for question in questions) / len(questions)), 16)
    folder = (request.out or run or Path()) / "trials"
    async with build_judges(started, request.choices, judging, elements=elements, width=width) as judges:
        cache, file = VerdictCache(folder, reading=request.cache), folder / f"{new_folder().name}.jsonl"
        confirm = judging.get("confirm", (started.config if started else SearchSettings()).confirm)
        yield PreparedTrial(Rejudging(questions, judges, request.orders, cache, file), float(confirm))


def judge(
    sources: str | Path | Sequence[str | Path],
    *,
    judges: Sequence[str | type] = (),
    prompts: Sequence[str | Path] = (),
    models: Sequence[str] = (),
    sets: int | None = None,
    orders: int = 2,
    split: str | None = None,
    tasks: str | Path | None = None,
    out: str | Path | None = None,
    cache: bool = True,
    labelled_only: bool = False,
    **settings: Any,
) -> Trial:
    """Measure judges, prompts or models on sets of siblings, as `alpha judge` does.

    Args:
        sources: Runs, benchmarks, OSWorld's results, or tasks that have solutions.
        judges: Names or classes.
        prompts: Files, or `builtin`.
        models: Each judge and prompt is tried with each.
        sets: The size of a sample.
        orders: 1 or 2.
        split: `tune` or `held-out`.
        tasks: The task files of OSWorld's results.
        out: The folder for `trials/`.
        cache: Whether to use the verdicts that earlier trials paid for.
        labelled_only: Whether to leave out the sets that have no labels.
        **settings: Those that the command takes, such as `base_url` or `cap_dollars`.

    Raises:
        InputError: For bad input, before any call is made.
        RuntimeError: If no set was answered. If only some were, the result's `stopped` says why.
    """
    part = split_named(split)
    if orders not in (1, 2) or (sets is not None and sets < 1):
        raise InputError("orders must be 1 or 2, and sets must be 1 or more.")
    named = pop_model(settings)
    models = [*_several(models), *named]
    choices = JudgeChoices([*map(name_of, _several(judges))], [*map(str, _several(prompts))], models)
    tasks, out = (Path(each) if each else None for each in (tasks, out))
    request = TrialRequest(
        _several(sources),
        choices,
        settings,
        sets,
        orders,
        part,
        tasks,
        out,
        cache,
        labelled_only,
    )

    async def ask() -> Trial:
        async with prepared_trial(request) as prepared:
            work, stopped = prepared.rejudging, None
            work.forecast()
            try:
                await work.run(lambda task: None)
            except Halt as halt:
                stopped = str(halt)
        if work.failures and not stopped:
            stopped = f"a call failed in {len(work.failures):,} sets, first in {work.failures[0]}"
        if not (trial := prepared.conclude(stopped)):
            raise RuntimeError(f"No set was answered, as {stopped}.")
        return trial

    return run_anywhere(ask())


def _several(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | Path | type) else [*given]
