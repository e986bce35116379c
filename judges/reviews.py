"""Ask a model, in one call, whether a path was still sound after each step of a stretch."""

from collections.abc import Sequence
from functools import partial

from pydantic import BaseModel, StrictFloat

from alpha.models.model import Model
from alpha.models.prompts import Prompter
from alpha.replies.schema import read_json
from alpha.search.calls import Call
from alpha.search.records import Path, Verdict
from judges.grading import UNSCORED, Chunks


class StateMark(BaseModel):
    after_step: int
    evidence: str = ""
    score: StrictFloat


class ReviewReply(BaseModel):
    states: list[StateMark]


async def review(model: Model, prompter: Prompter, call: Call, path: Path, chunks: Chunks) -> list[Verdict]:
    numbers = [len(path.steps) + len(chunk) for chunk in ((), *chunks)]
    hindsight = call.node and call.node.review
    prompt = await prompter.prompt(call.task, path.then(chunks[-1]), numbers=numbers, hindsight=hindsight)
    read = partial(_read, numbers=numbers)
    return await model.ask(call, prompt, ReviewReply, read) or [UNSCORED] * len(numbers)


def _read(text: str, numbers: Sequence[int]) -> list[Verdict]:
    marks = sorted(read_json(text, ReviewReply).states, key=lambda mark: mark.after_step)
    if [mark.after_step for mark in marks] != numbers:
        raise ValueError(f"it must score the state after each of the steps {numbers} exactly once")
    return [Verdict(score=mark.score, reason=mark.evidence) for mark in marks]
