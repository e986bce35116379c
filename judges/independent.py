"""The judge `independent`: each sibling is scored alone, in a call of its own."""

from collections.abc import Sequence

from alpha.search.calls import Call
from alpha.search.records import Path, Step, Verdict
from alpha.search.together import together
from judges.grading import GradingJudge


class IndependentJudge(GradingJudge):
    prompt_file = "independent.md"
    compares = False

    def calls(self, lengths: Sequence[int]) -> int:
        return len(lengths)

    def screens_per_call(self, width: int) -> int:
        return 2

    async def judge(self, call: Call, path: Path, chunks: Sequence[Sequence[Step]]) -> list[Verdict]:
        graded = await together(self.grade(call.for_sample(i), path, [each]) for i, each in enumerate(chunks))
        return [verdict for (verdict,) in graded]
