"""Save labelled sets as a folder of data, which names no module, command or server."""

import hashlib
import random
import shutil
import uuid
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from alpha.actions import render
from alpha.benchmark.cases import Candidate, Question, Shown
from alpha.benchmark.reading import ACTIONS, ELEMENTS
from alpha.benchmark.rows import OUTPUTS, WORDS, CandidateRow, Row, Screen, StepRow, features
from alpha.errors import trying_to
from alpha.search.records import Observation, Step
from alpha.store.folder import require_empty

ABOUT = """
# Labelled siblings for judges of computer-use agents

Each row is a path of steps on a computer, and the candidates for what comes next. Every label comes from a
task's evaluator, in the way that `labelled_by` names, and none from a person or a model. Images and
accessibility trees are given as paths in this folder. A task is in only one of the splits.

It was written by agent-alpha, whose `docs/benchmarks.md` says exactly what each label means.
"""


def write_benchmark(questions: Iterable[Question], out: Path) -> None:
    """`out` must be new or empty. It is filled at the end, so that a part is not taken for the whole."""
    out = require_empty(out).resolve()
    staging, splits = out.with_name(f".{uuid.uuid4().hex}.partial"), Counter[str]()
    with trying_to(f"save the benchmark in {out}"):
        try:
            for name in ("images", "trees"):
                (staging / name).mkdir(parents=True)
            for question in questions:
                with (staging / f"{question.case.split}.jsonl").open("a", encoding="utf-8") as file:
                    print(_row(question, question.load(), staging).model_dump_json(), file=file)
                splits[question.case.split] += 1
            (staging / "README.md").write_text(_card(splits), encoding="utf-8")
            for entry in sorted(staging.iterdir(), key=Path.is_file) if out.exists() else ():
                shutil.move(entry, out)
            if not out.exists():
                staging.rename(out)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _card(splits: Iterable[str]) -> str:
    files = [line for split in sorted(splits) for line in (f"  - split: {split}", f"    path: {split}.jsonl")]
    header = ["configs:", "- config_name: default", "  data_files:", *files, "dataset_info:", "  features:"]
    return "\n".join(["---", *header, *features(), "---", ABOUT])


def _row(question: Question, shown: Shown, folder: Path) -> Row:
    def store(content: bytes, kind: str, suffix: str) -> str:
        name = f"{kind}/{hashlib.sha256(content).hexdigest()[:32]}.{suffix}"
        if not (folder / name).exists():
            (folder / name).write_bytes(content)
        return name

    def screen(state: Observation) -> Screen:
        tree = store(ELEMENTS.dump_json(state.elements), "trees", "json") if state.elements else ""
        return Screen(
            image=store(state.screenshot.png, "images", "png"), elements=tree, windows=[*state.windows]
        )

    def step_row(step: Step) -> StepRow:
        actions = step.proposal.actions
        words = step.proposal.model_dump(include=WORDS)
        words["outputs"] = OUTPUTS.dump_json(step.outputs).decode()
        encoded = ACTIONS.dump_json(actions).decode()
        return StepRow(actions=encoded, code=render(actions), **words, screen=screen(step.observation))

    def candidate_row(candidate: Candidate, chunk: Iterable[Step]) -> CandidateRow:
        return CandidateRow(
            steps=[*map(step_row, chunk)],
            label="unknown" if candidate.better is None else "better" if candidate.better else "worse",
            outcome="unknown"
            if candidate.succeeds is None
            else "success"
            if candidate.succeeds
            else "failure",
            mistake=candidate.mistake or "",
            **(candidate.value.model_dump(include={"successes", "rollouts"}) if candidate.value else {}),
        )

    assert question.case.labelled_by
    candidates = [*map(candidate_row, question.case.candidates, shown.chunks)]
    # Whoever loads the folder by other means must not find the answer in the order.
    random.Random(shown.digest).shuffle(candidates)
    return Row(
        task=shown.task.id,
        **shown.task.model_dump(include={"domain", "instruction", "context"}),
        task_images=[store(image.png, "images", "png") for image in shown.task.images],
        labelled_by=question.case.labelled_by,
        simulated=question.simulated,
        start=screen(shown.path.start),
        path=[*map(step_row, shown.path.steps)],
        candidates=candidates,
    )
