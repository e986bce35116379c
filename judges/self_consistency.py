"""The judge `self-consistency`, after Koh et al.: a state's score is the mean of many sampled votes."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from alpha.models.resources import Resources
from alpha.parts import Settings, setting
from alpha.replies.schema import read_json
from alpha.search.agent import Judge
from alpha.search.calls import Call
from alpha.search.records import Path, Step, Verdict
from alpha.search.together import together
from judges.grading import UNSCORED

VALUES = {"success": 1.0, "on track": 0.5, "failure": 0.0}


class Vote(BaseModel):
    evidence: str = ""
    status: Literal["success", "on track", "failure"]


class VoteSettings(Settings):
    votes: int = setting(20, "The model calls that it makes for each state.", ge=1, le=100)


class SelfConsistencyJudge(Judge):
    Settings = VoteSettings
    settings: VoteSettings
    uses_model = True
    compares = False

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._model = resources.model("judge")
        files = "self_consistency.md", "vote_reply.j2", "self_consistency.j2"
        self._prompter = resources.prompter("judge", "judges", *files)

    def calls(self, lengths: Sequence[int]) -> int:
        return len(lengths) * self.settings.votes

    def screens_per_call(self, width: int) -> int:
        return 5

    async def judge(self, call: Call, path: Path, chunks: Sequence[Sequence[Step]]) -> list[Verdict]:
        return await together(self._poll(call.for_sample(i), path, chunk) for i, chunk in enumerate(chunks))

    async def _poll(self, call: Call, path: Path, chunk: Sequence[Step]) -> Verdict:
        calls = (call.for_turn(turn, "judge") for turn in range(self.settings.votes))
        cast = await together(self._vote(each, path, chunk) for each in calls)
        if not (votes := [vote for vote in cast if vote is not None]):
            return UNSCORED
        tally = ", ".join(f"{votes.count(value)} {status}" for status, value in VALUES.items())
        return Verdict(score=fmean(votes), reason=f"Votes: {tally}.")

    async def _vote(self, call: Call, path: Path, chunk: Sequence[Step]) -> float | None:
        prompt = await self._prompter.prompt(call.task, path, candidates={"A": path.then(chunk)})
        return await self._model.ask(call, prompt, Vote, lambda text: VALUES[read_json(text, Vote).status])
