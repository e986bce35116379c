"""The metrics of a trial of judges. A metric is None when the sets have no data for it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, combinations, pairwise
from pathlib import Path
from statistics import fmean

from alpha.benchmark.cases import RECORDED, Answer, Candidate, Case
from alpha.comparisons import paired
from alpha.record import Record
from alpha.search.calls import Called
from alpha.search.node import CREDIBLE
from alpha.search.records import Verdict
from alpha.store.share import Share
from alpha.store.summary import total_cost
from alpha.trial.judges import JudgeDescription

# The rubric's own bands: wrong, doubtful, probably complete, and complete.
BANDS = (0.0, 0.2, CREDIBLE, 0.9, 1.0)


class Band(Record):
    """The finished paths that a judge scored from `low` up to `high`."""

    low: float
    high: float
    mean_score: float
    succeeded: Share


class JudgeResult(Record):
    name: str
    judge: str | None = None
    model: str | None = None
    prompt: str | None = None
    """The text of its instructions."""
    good_first: Share | None
    """How often a better sibling won, among the sets that have both such a sibling and another."""
    bad_first: Share | None
    """How often a worse sibling won, among the same sets. In the rest, one with no label won."""
    by_mistake: dict[str, Share]
    """`good_first` for each kind of planted mistake."""
    false_done: Share | None
    """The share of the failed paths that end in done which it accepted, with a score of `confirm` or more."""
    false_fail: Share | None
    """The same for those that end in a fail, on a task that is not infeasible."""
    accuracy: Share | None
    """The share of the finished paths that it rightly accepted or rightly did not."""
    precision: Share | None
    recall: Share | None
    brier: Share | None
    calibration: tuple[Band, ...]
    winner_changed: Share | None
    first_shown_won: Share | None
    unreadable: Share | None
    askings: int
    calls: int
    """Those that this trial made, or for `recorded` those that the run did. Their cost is `cost_usd`."""
    cached_calls: int
    cost_usd: float | None
    first_unusable: str | None
    """What was wrong with its first reply that could not be used."""

    @classmethod
    def of(
        cls,
        name: str,
        cases: Sequence[Case],
        confirm: float,
        described: JudgeDescription | None,
        paid: Sequence[Called] | None,
    ) -> "JudgeResult":
        asked = [(case, answer) for case in cases for answer in case.answers[name]]
        ranked = [case for case in cases if case.ranked]
        calls = [call for _, answer in asked for call in answer.calls]
        spent = calls if paid is None else paid
        judged = [(case.task, score, each) for case in cases for each, score in judged_endings(case, name)]
        endings = [(task, score, bool(each.succeeds)) for task, score, each in judged]
        failed = [
            (task, score >= confirm, each)
            for task, score, each in judged
            if score is not None and not each.succeeds
        ]
        by_mistake = {
            kind: Share.of((c.task, win_rate(c, name, label=True)) for c in ranked if kind in _mistakes(c))
            for kind in sorted({kind for case in ranked for kind in _mistakes(case)})
        }
        scored = [(task, score, succeeds) for task, score, succeeds in endings if score is not None]
        return cls(
            name=name,
            **dict(described or ()),
            good_first=Share.of((case.task, win_rate(case, name, label=True)) for case in ranked),
            bad_first=Share.of((case.task, win_rate(case, name, label=False)) for case in ranked),
            by_mistake={kind: share for kind, share in by_mistake.items() if share},
            false_done=Share.of((task, accepted) for task, accepted, each in failed if not each.gives_up),
            false_fail=Share.of((task, accepted) for task, accepted, each in failed if each.gives_up),
            accuracy=Share.of((c.task, right) for c in cases for right in right_endings(c, name, confirm)),
            precision=Share.of((task, succeeds) for task, score, succeeds in scored if score >= confirm),
            recall=Share.of((task, (score or 0) >= confirm) for task, score, succeeds in endings if succeeds),
            brier=Share.of((task, (score - succeeds) ** 2) for task, score, succeeds in scored),
            calibration=tuple(_bands(scored)),
            winner_changed=Share.of(
                (case.task, one.winners != other.winners)
                for case in cases
                for one, other in pairwise(case.answers[name])
                if one.winners and other.winners
            ),
            # Each set was shuffled separately, so for this metric a task's sets are independent.
            first_shown_won=Share.of(
                (number, fmean((a.first in _best(a)) / len(_best(a)) for a in case.answers[name]))
                for number, case in enumerate(cases)
                if len(case.candidates) > 1 and case.answers[name][0].first is not None
            ),
            unreadable=Share.of((case.task, v.score is None) for case, a in asked for v in a.verdicts),
            askings=len(asked),
            calls=len(spent),
            cached_calls=sum(call.cached for call in calls),
            cost_usd=total_cost(call.cost_usd for call in spent),
            first_unusable=next((call.problem for call in calls if call.problem and not call.failed), None),
        )


class Difference(Record):
    """Two judges' difference in one figure, with a sign-flip test over tasks and Holm's adjustment."""

    a: str
    b: str
    delta: float
    p: float
    p_adjusted: float
    different: bool


class Disagreement(Record):
    """A set in which judges chose different winners, or only some of them confirmed a path as complete."""

    task: str
    candidates: tuple[Candidate, ...]
    pairs: tuple[tuple[str, str], ...]
    verdicts: dict[str, tuple[Verdict, ...]]


class Trial(Record):
    """The outcome of `judge`. Its attributes are the keys of `alpha judge --json`."""

    simulated: bool
    sets: int
    ranked_sets: int
    """Those with a better sibling, and another."""
    tasks: int
    mistakes: dict[str, int]
    """For each kind of planted mistake, the sets that have one."""
    labelled_by: dict[str, int]
    """The sets that have their labels from each source."""
    confirm: float
    unaudited_tasks: int
    good_first_by_chance: float | None
    first_shown_by_chance: float | None
    accuracy_accepting_nothing: float | None
    judges: tuple[JudgeResult, ...]
    """The best at `good_first` comes first."""
    differences: tuple[Difference, ...]
    """In `good_first`."""
    accuracy_differences: tuple[Difference, ...]
    disagreements: tuple[Disagreement, ...]
    page: Path | None = None
    """The page that shows the sets which a judge got wrong."""
    stopped: str | None = None
    """Why the trial ended before its last set."""

    @classmethod
    def of(
        cls,
        cases: Sequence[Case],
        judges: Mapping[str, JudgeDescription],
        paid: Mapping[str, Sequence[Called]],
        confirm: float,
        *,
        simulated: bool,
    ) -> "Trial":
        cases = sorted(cases, key=lambda case: (case.task, [each.node for each in case.candidates]))
        names = [RECORDED] * all(RECORDED in case.answers for case in cases) + [*judges]
        results = [JudgeResult.of(name, cases, confirm, judges.get(name), paid.get(name)) for name in names]
        results.sort(
            key=lambda result: -share.value if (share := result.good_first or result.accuracy) else 0
        )
        # The recorded verdicts steered the search, so the labels favour them. Leave them out of the tests.
        pairs = list(combinations([result.name for result in results if result.name != RECORDED], 2))
        ranked = [case for case in cases if case.ranked]
        good = [fmean(bool(each.better) for each in case.candidates) for case in ranked]
        failed = [not each.succeeds for case in cases for each, _ in judged_endings(case, names[0])]
        first = [1 / len(case.candidates) for case in cases if len(case.candidates) > 1]
        return cls(
            simulated=simulated,
            sets=len(cases),
            ranked_sets=len(ranked),
            tasks=len({case.task for case in cases}),
            mistakes=dict(Counter(kind for case in cases for kind in _mistakes(case)).most_common()),
            labelled_by=dict(Counter(case.labelled_by for case in cases if case.labelled_by)),
            confirm=confirm,
            unaudited_tasks=len({case.task for case in cases} - {c.task for c in cases if c.labelled_by}),
            good_first_by_chance=fmean(good) if good else None,
            first_shown_by_chance=fmean(first) if first else None,
            accuracy_accepting_nothing=fmean(failed) if failed else None,
            judges=tuple(results),
            differences=_differences(pairs, ranked, lambda case, name: [win_rate(case, name, label=True)]),
            accuracy_differences=_differences(
                pairs, cases, lambda case, name: right_endings(case, name, confirm)
            ),
            disagreements=tuple(filter(None, (disagreement(case, names, confirm) for case in cases))),
        )


def judged_endings(case: Case, judge: str) -> list[tuple[Candidate, float | None]]:
    """The finished paths whose outcome is known. Each has one outcome, so only the first verdict counts."""
    scored = zip(case.candidates, (verdict.score for verdict in case.answers[judge][0].verdicts), strict=True)
    return [(each, score) for each, score in scored if each.ends and each.succeeds is not None]


def right_endings(case: Case, judge: str, confirm: float) -> list[bool]:
    return [
        score is not None and (score >= confirm) == each.succeeds
        for each, score in judged_endings(case, judge)
    ]


def _mistakes(case: Case) -> set[str]:
    return {candidate.mistake for candidate in case.candidates if candidate.mistake}


def _best(answer: Answer) -> frozenset[int]:
    """The indexes of the winners. If no verdict could be read, all the candidates tie."""
    return answer.winners or frozenset(range(len(answer.verdicts)))


def win_rate(case: Case, judge: str, *, label: bool) -> float:
    """How often a sibling with this label won. Tied siblings share the win."""
    return fmean(fmean(case.candidates[i].better is label for i in _best(a)) for a in case.answers[judge])


def _bands(endings: Sequence[tuple[str, float, bool]]) -> Iterator[Band]:
    for low, high in pairwise(BANDS):
        within = [each for each in endings if low <= each[1] < high or each[1] == high == 1]
        if succeeded := Share.of((task, succeeds) for task, _, succeeds in within):
            mean_score = fmean(score for _, score, _ in within)
            yield Band(low=low, high=high, mean_score=mean_score, succeeded=succeeded)


def _differences(
    pairs: Sequence[tuple[str, str]], cases: Sequence[Case], marks: Callable[[Case, str], Sequence[float]]
) -> tuple[Difference, ...]:
    """`marks` gives what a judge earned on a case, from 0 to 1 for each thing that it had to decide."""

    def gaps(a: str, b: str) -> list[list[float]]:
        by_task = defaultdict(list)
        for case in cases:
            for one, other in zip(marks(case, a), marks(case, b), strict=True):
                by_task[case.task].append(one - other)
        return [*by_task.values()]

    every = {pair: tasks for pair in pairs if (tasks := gaps(*pair))}
    p_values = [paired.p_value([*map(sum, tasks)]) for tasks in every.values()]
    return tuple(
        Difference(a=a, b=b, delta=fmean(chain(*tasks)), p=p, p_adjusted=holm, different=holm < paired.LEVEL)
        for ((a, b), tasks), p, holm in zip(every.items(), p_values, paired.holm(p_values), strict=True)
    )


def disagreement(case: Case, names: Sequence[str], confirm: float) -> Disagreement | None:
    answers = {name: first for name in names if (first := case.answers[name][0]).winners}

    def confirmed(name: str) -> list[bool]:
        judged = zip(case.candidates, answers[name].verdicts, strict=True)
        return [candidate.ends and (verdict.score or 0) >= confirm for candidate, verdict in judged]

    def disagree(a: str, b: str) -> bool:
        return answers[a].winners.isdisjoint(answers[b].winners) or confirmed(a) != confirmed(b)

    pairs = tuple(pair for pair in combinations(answers, 2) if disagree(*pair))
    if not pairs:
        return None
    verdicts = {name: answer.verdicts for name, answer in answers.items()}
    return Disagreement(task=case.task, candidates=case.candidates, pairs=pairs, verdicts=verdicts)
