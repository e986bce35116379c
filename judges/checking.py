"""The judge `checking`: it grades like `comparative`, and tests a done or fail on a copy of the desktop."""

import math
from collections.abc import Sequence

from alpha.actions import Done, Fail
from alpha.models.resources import Resources
from alpha.parts import Settings, setting
from alpha.search.calls import Call
from alpha.search.node import CREDIBLE
from alpha.search.records import Condition, Path, Step, Verdict
from alpha.search.settings import SearchSettings
from judges.checks import Checker
from judges.comparative import ComparativeJudge

# On the rubric's scale: a claim that the screens disprove scores less, and an unchecked one no more.
DISPROVED, UNCHECKED = 0.2, 0.7
MET, UNMET = 1.0, 0.05
IMPOSSIBLE = Condition(text="The task cannot be done on this computer, by any means that it allows.")
# Of one call's candidates. The others cannot end the search.
MAX_CHECKS = 2


class CheckSettings(Settings):
    check_turns: int = setting(8, "The most model calls in one check of a done or fail.", ge=1, le=30)


class CheckingJudge(ComparativeJudge):
    Settings = CheckSettings
    settings: CheckSettings
    uses_desktop = True

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._checker = Checker(resources, self.settings.check_turns)
        self._confirm = SearchSettings.of(resources.settings).confirm
        self.calls_for_endings = 1 + MAX_CHECKS * self.settings.check_turns

    async def judge(self, call: Call, path: Path, chunks: Sequence[Sequence[Step]]) -> list[Verdict]:
        verdicts = await super().judge(call, path, chunks)
        # An unreadable verdict disproves nothing.
        scores = {n: DISPROVED if each.score is None else each.score for n, each in enumerate(verdicts)}
        claims = [n for n, chunk in enumerate(chunks) if chunk and chunk[-1].proposal.ending]
        claims = sorted((n for n in claims if scores[n] >= DISPROVED), key=lambda n: -scores[n])
        listed, checked = _listed(call), list[int]()
        for index in claims:
            claim = path.then(chunks[index])
            if isinstance(claim.ending, Done):
                listed = listed or await self._checker.conditions(call, path)
            conditions = listed if isinstance(claim.ending, Done) else (IMPOSSIBLE,)
            if len(checked) < MAX_CHECKS and not any(verdicts[n].score == MET for n in checked):
                checked.append(index)
                conditions = await self._checker.check(call, index, claim, conditions, verdicts[index])
            else:
                twins = (verdicts[n] for n in checked if _same_claim(chunks[n], chunks[index]))
                conditions = next((each.conditions for each in twins if each.score == UNMET), conditions)
            verdicts[index] = self._verdict(verdicts[index], conditions)
        return verdicts

    def _verdict(self, graded: Verdict, conditions: tuple[Condition, ...]) -> Verdict:
        if unmet := [each for each in conditions if each.met is False]:
            return Verdict(score=UNMET, reason=_reason("A check disproved it.", unmet), conditions=conditions)
        if unknown := [each for each in conditions if each.met is None]:
            score = graded.score and self._unchecked(graded.score)
            reason = f"{_reason('It was not fully checked.', unknown)} {graded.reason}"
            return Verdict(score=score, reason=reason, conditions=conditions)
        return Verdict(score=MET, reason="A check found every condition met.", conditions=conditions)

    def _unchecked(self, grade: float) -> float:
        """High grades are scaled down, and not cut off, so that they keep their order."""
        scaled = min(grade, CREDIBLE + (grade - CREDIBLE) * (UNCHECKED - CREDIBLE) / (1 - CREDIBLE))
        return scaled * min(math.nextafter(self._confirm, 0) / UNCHECKED, 1)


def _same_claim(first: Sequence[Step], second: Sequence[Step]) -> bool:
    """Whether they differ at most in the words that come with the done or fail."""
    mine, theirs = ([(s.proposal.inputs, type(s.proposal.ending)) for s in each] for each in (first, second))
    return mine == theirs


def _reason(outcome: str, conditions: Sequence[Condition]) -> str:
    return " ".join([outcome, *filter(None, (each.evidence for each in conditions))])


def _listed(call: Call) -> tuple[Condition, ...]:
    """The task's conditions, if an earlier check in this search has listed them."""
    unseen = [*call.node.lineage()][-1:] if call.node else []
    while unseen:
        node = unseen.pop()
        if node.verdict.conditions and not isinstance(node.ending, Fail):
            return tuple(Condition(text=each.text) for each in node.verdict.conditions)
        unseen += node.children
    return ()
