"""The judge `comparative`: siblings are scored together, in one call."""

import math
from collections.abc import Sequence

from alpha.models.prompts import Prompter
from alpha.models.resources import Resources
from alpha.search.calls import Call
from alpha.search.records import Path, Step, Verdict
from judges.grading import GradingJudge, in_groups
from judges.reviews import review

# They are labelled A to Z. Only a comparison of whole rollouts can have more.
CANDIDATES_PER_CALL = 26


class ComparativeJudge(GradingJudge):
    prompt_file = "comparative.md"

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._reviewer = Prompter("judges", "review.md", "review.j2", resources.settings, "judge")

    def calls(self, lengths: Sequence[int]) -> int:
        return math.ceil(len(lengths) / CANDIDATES_PER_CALL)

    async def judge(self, call: Call, path: Path, chunks: Sequence[Sequence[Step]]) -> list[Verdict]:
        return await in_groups(call, chunks, CANDIDATES_PER_CALL, lambda c, group: self.grade(c, path, group))

    async def review(self, call: Call, path: Path, chunks: Sequence[Sequence[Step]]) -> list[Verdict]:
        return await review(self._model, self._reviewer, call, path, chunks)
