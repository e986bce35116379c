"""Put candidates to a model in one call, and read its scores."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping, Sequence
from functools import partial
from itertools import islice
from string import ascii_uppercase
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, StrictFloat

from alpha.actions import Done
from alpha.models.resources import Resources
from alpha.replies.schema import read_json
from alpha.search.agent import Judge
from alpha.search.calls import Call
from alpha.search.records import Path, Step, Verdict
from alpha.search.together import together
from judges.key_screens import KEY_SCREENS, key_screens

UNSCORED = Verdict(score=None, reason="The judge gave no usable reply.")
EARLIER_VERDICTS = 8
# In a request with more, Anthropic takes only smaller images.
MAX_IMAGES = 20

T = TypeVar("T")
Chunks = Sequence[Sequence[Step]]
Grade = Callable[[Call, list[T]], Coroutine[Any, Any, list[Verdict]]]


class Mark(BaseModel):
    candidate: str
    evidence: str = ""
    score: StrictFloat


class JudgeReply(BaseModel):
    requirements: str = ""
    grades: list[Mark]


class GradingJudge(Judge):
    """A judge whose model gives each candidate a score."""

    uses_model = True
    prompt_file: ClassVar[str]
    request_file: ClassVar[str] = "request.j2"

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._model = resources.model("judge")
        files = self.prompt_file, "grades_reply.j2", self.request_file
        self._prompter = resources.prompter("judge", "judges", *files)

    async def grade(self, call: Call, path: Path, chunks: Chunks, **variables: Any) -> list[Verdict]:
        """A verdict on each chunk. The model sees them in the order given, as A, B, C and so on."""
        candidates = {label: path.then(chunk) for label, chunk in zip(ascii_uppercase, chunks, strict=False)}
        variables |= {"candidates": candidates, "evidence": earlier_evidence(call)}
        variables["keys"] = await asyncio.to_thread(_key_screens, call, path, candidates)
        prompt = await self._prompter.prompt(call.task, path, **variables)
        read = partial(read_verdicts, labels=[*candidates])
        return await self._model.ask(call, prompt, JudgeReply, read) or [UNSCORED] * len(chunks)


def earlier_evidence(call: Call) -> dict[int, str]:
    """What the judge saw after the latest steps of this path, by their numbers. Its scores are left out."""
    latest = islice(call.node.lineage() if call.node else (), EARLIER_VERDICTS)
    return {
        n.depth: n.verdict.reason for n in [*latest][::-1] if n.verdict.reason and n.verdict.score is not None
    }


def _key_screens(call: Call, path: Path, candidates: Mapping[str, Path]) -> dict[str, list[int]]:
    """For a done: those of the shared path under "", and those of a candidate's own steps under its label."""
    done = {label: each for label, each in candidates.items() if isinstance(each.ending, Done)}
    room = MAX_IMAGES - 1 - len(candidates) - len(call.task.images)
    shared = key_screens(path, min(KEY_SCREENS, room)) if done else []
    each = min(KEY_SCREENS, (room - len(shared)) // max(len(done), 1))
    return {"": shared} | {label: key_screens(own, each, len(path.steps) + 1) for label, own in done.items()}


async def in_groups(call: Call, candidates: Sequence[T], size: int, grade: Grade[T]) -> list[Verdict]:
    """Shuffle the candidates, grade up to `size` in each call, and return the verdicts in the first order."""
    order = call.order(len(candidates))
    shuffled = [candidates[index] for index in order]
    groups = (shuffled[start : start + size] for start in range(0, len(order), size))
    graded = await together(grade(call.for_sample(number), group) for number, group in enumerate(groups))
    verdicts = dict(zip(order, (verdict for group in graded for verdict in group), strict=True))
    return [verdicts[index] for index in range(len(candidates))]


def read_verdicts(text: str, labels: Sequence[str]) -> list[Verdict]:
    """All of the verdicts or none: a reply that lost track of one candidate may have mixed up the others."""
    grades = read_json(text, JudgeReply).grades
    named = [grade.candidate.upper().removeprefix("CANDIDATE").strip() for grade in grades]
    if sorted(named) != sorted(labels):
        raise ValueError(f"it must grade each of {', '.join(labels)} exactly once")
    by_label = dict(zip(named, grades, strict=True))
    return [Verdict(score=by_label[label].score, reason=by_label[label].evidence) for label in labels]
