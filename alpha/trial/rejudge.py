"""Put sets of siblings to judges."""

import random
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from alpha.benchmark.cases import Answer, Case, Question, Shown
from alpha.errors import ELSEWHERE, trying_to
from alpha.models.chat import ModelError
from alpha.record import Record
from alpha.redaction import describe
from alpha.search.agent import verdicts_of
from alpha.search.calls import Call, Called, CallKey
from alpha.search.together import together
from alpha.store.sidecar import append_line
from alpha.store.summary import total_cost
from alpha.trial.cache import VerdictCache
from alpha.trial.judges import TrialJudge

SETS_AT_ONCE = 4
# A judge whose first this many replies were all unusable is not worth paying for any longer.
MAX_UNUSABLE = 12


class TrialForecast(Record):
    sets: int
    labelled_sets: int
    model_calls: int
    """Those that are not cached, with no retries."""
    cached_calls: int
    cost_usd: float | None


def chosen(questions: Sequence[Question], most: int | None) -> list[Question]:
    """The sets to ask, labelled ones first. A sample is always the same, and is part of any larger one."""

    def priority(index: int) -> tuple[bool, bool]:
        return not questions[index].case.ranked, not questions[index].case.labelled

    sample = sorted(random.Random(0).sample(range(len(questions)), len(questions)), key=priority)[:most]
    return [questions[index] for index in sorted(sorted(sample), key=priority)]


@dataclass(frozen=True)
class Rejudging:
    questions: Sequence[Question]
    judges: Mapping[str, TrialJudge]
    orders: int
    cache: VerdictCache
    file: Path
    """Each case is added to it as soon as every judge has answered it."""
    answered: dict[Question, Case] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    """For each set that is left out, why a provider did not answer it."""
    paid: dict[str, list[Called]] = field(default_factory=lambda: defaultdict(list))
    """Each judge's calls, including those for sets that were left out."""

    def forecast(self) -> TrialForecast:
        """This loads every set, so a damaged one is found before anything is paid for."""
        calls, cached = dict.fromkeys(self.judges, 0), 0
        for question in self.questions:
            digest = question.load().digest
            for name, judge in self.judges.items():
                for order in self._orders(judge, digest, len(question.lengths)):
                    if answer := self.cache.get(judge.identity, digest, order):
                        cached += len(answer.calls)
                    else:
                        ends = any(each.ends for each in question.case.candidates)
                        calls[name] += (
                            judge.part.calls(question.lengths) + ends * judge.part.calls_for_endings
                        )
        costs = (
            count and (price := self.judges[name].price) and count * price for name, count in calls.items()
        )
        return TrialForecast(
            sets=len(self.questions),
            labelled_sets=sum(question.case.labelled for question in self.questions),
            model_calls=sum(calls.values()),
            cached_calls=cached,
            cost_usd=total_cost(costs),
        )

    async def run(self, watch: Callable[[str], None]) -> None:
        """Every judge answers a set before it is kept, so that a trial cut short is still a fair one."""
        with self.saving():
            self.cache.file.open()
            self.file.touch(exist_ok=False)

        async def ask_each(waiting: Iterator[Question]) -> None:
            for question in waiting:
                case, shown = question.case, question.load()
                try:
                    answers = await together(self._ask(name, question, shown) for name in self.judges)
                except ModelError as error:
                    self.failures.append(f"{case.task}: {describe(error)}")
                except BaseException:
                    # The other workers take no more sets.
                    deque(waiting, maxlen=0)
                    raise
                else:
                    case = case.model_copy(
                        update={"answers": case.answers | dict(zip(self.judges, answers, strict=True))}
                    )
                    self.answered[question] = case
                    with self.saving():
                        append_line(self.file, case.model_dump_json().encode(), durably=False)
                watch(case.task)

        waiting = iter(self.questions)
        await together(ask_each(waiting) for _ in range(SETS_AT_ONCE))

    def saving(self) -> AbstractContextManager[None]:
        return trying_to(f"save the trial in {self.file.parent}", ELSEWHERE)

    def _orders(self, judge: TrialJudge, digest: str, size: int) -> list[list[int]]:
        """A random order, then one in which every candidate has moved. All judges get the same two."""
        draw = random.Random(digest)
        shuffled = draw.sample(range(size), size)
        turns = [0, *draw.sample(range(1, size), min(self.orders, size) - 1)]
        return [shuffled[by:] + shuffled[:by] for by in (turns if judge.part.compares else turns[:1])]

    async def _ask(self, name: str, question: Question, shown: Shown) -> tuple[Answer, ...]:
        """Orders and cached verdicts go by the canonical order, so that a set is the same from any source."""
        judge, paid, case = self.judges[name], self.paid[name], question.case

        def claim() -> bool:
            if len(paid) >= MAX_UNUSABLE and all(call.problem and not call.failed for call in paid):
                judge.limiter.halt(f"no reply of {name} could be used ({paid[0].problem})")
            judge.limiter.admit()
            return True

        async def ask(round: int, order: list[int]) -> Answer:
            calls: list[Called] = []

            def record(called: Called) -> None:
                judge.limiter.count(called)
                paid.append(called)
                calls.append(called)

            indexes = [shown.canonical_order[place] for place in order]
            if not (answer := self.cache.get(judge.identity, shown.digest, order)):
                place = {"seed": question.seed, "node": case.parent, "expansion": question.expansion}
                key = CallKey(task=case.task, role="judge", round=round, **place)
                call = Call(shown.task, key, record, claim=claim, shuffled=True)
                verdicts = await verdicts_of(judge.part, call, shown.path, [shown.chunks[i] for i in indexes])
                if failure := next((c.problem for c in calls if c.failed and c.wording), None):
                    raise ModelError(failure)
                answer = Answer(verdicts=tuple(verdicts), calls=tuple(calls))
                with self.saving():
                    self.cache.add(judge.identity, shown.digest, order, answer)
            unshuffled = tuple(answer.verdicts[indexes.index(index)] for index in range(len(indexes)))
            return Answer(verdicts=unshuffled, first=indexes[0], calls=answer.calls)

        orders = self._orders(judge, shown.digest, len(shown.chunks))
        return tuple(await together(ask(round, order) for round, order in enumerate(orders, 1)))
