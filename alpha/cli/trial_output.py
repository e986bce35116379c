"""Print the results of a trial of judges."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from alpha.benchmark.cases import RECORDED
from alpha.cli.output import say, stdout, table
from alpha.store.share import Share
from alpha.store.summary import dollars
from alpha.trial.figures import Band, JudgeResult, Trial


def print_trial(trial: Trial) -> None:
    def print_table(**columns: Callable[[JudgeResult], str]) -> None:
        rows = [[judge.name, *(cell(judge) for cell in columns.values())] for judge in trial.judges]
        stdout.print(table(["judge", *(name.replace("_", " ") for name in columns)], rows), "")

    if trial.good_first_by_chance is not None:
        print_table(good_first=lambda j: _share(j.good_first), bad_first=lambda j: _share(j.bad_first))
    if kinds := trial.judges[0].by_mistake:
        rows = (
            [kind, str(kinds[kind].count), *(f"{j.by_mistake[kind].value:.0%}" for j in trial.judges)]
            for kind in kinds
        )
        stdout.print(
            table(["good first, against", "sets", *(judge.name for judge in trial.judges)], rows), ""
        )
    if any(judge.accuracy for judge in trial.judges):
        print_table(
            false_DONE_accepted=lambda j: _share(j.false_done),
            false_FAIL_accepted=lambda j: _share(j.false_fail),
            endings_right=lambda j: _share(j.accuracy),
        )
    if any(judge.brier for judge in trial.judges):
        print_table(
            precision_of_done=lambda j: _share(j.precision),
            recall_of_done=lambda j: _share(j.recall),
            Brier_score=lambda j: _share(j.brier, "{:.2f}"),
        )
        bands = ((judge.name, *_band(band)) for judge in trial.judges for band in judge.calibration)
        headings = ("judge", "scored", "finished paths", "mean score", "succeed")
        stdout.print(table(headings, bands, words=2), "")
    if trial.first_shown_by_chance:
        print_table(
            winner_changed=lambda j: _share(j.winner_changed),
            first_shown_won=lambda j: _share(j.first_shown_won),
        )
    print_table(
        unreadable=lambda j: f"{j.unreadable.value:.1%}" if j.unreadable else "-",
        askings=lambda j: f"{j.askings:,}",
        calls=lambda j: f"{j.calls:,}",
        cached=lambda j: f"{j.cached_calls:,}",
        cost=lambda j: dollars(j.cost_usd),
    )
    say(*_conclusions(trial))


def _conclusions(trial: Trial) -> Iterator[str]:
    sets = f"{trial.sets:,}{', simulated' * trial.simulated}"
    yield f"Sibling sets: {sets}. Tasks: {trial.tasks:,}. Brackets hold 95% intervals."
    names, unaudited = [judge.name for judge in trial.judges], trial.unaudited_tasks
    if (chance := trial.good_first_by_chance) is not None:
        yield f"With a better sibling: {trial.ranked_sets:,}. By chance it wins {chance:.0%}."
        if RECORDED in names and "audit" in trial.labelled_by:
            yield f"The labels favour `{RECORDED}`, because its verdicts decided which nodes were explored."
    elif "result" not in trial.labelled_by:
        fix = (
            "`alpha label` or `alpha audit` gives labels."
            if unaudited
            else "The labels show none: run more tasks."
        )
        yield f"No sibling is known to be better than another, so no judge can be ranked. {fix}"
    if unaudited and "audit" in trial.labelled_by:
        yield (
            f"Tasks with no audit: {unaudited:,}. If the others were picked with --failed, these "
            "figures understate every judge. `alpha audit` without it completes them."
        )
    if RECORDED in names:
        yield f"The calls and cost of `{RECORDED}` were the run's, and not this trial's."
    neighbours = set(pairwise(name for name in names if name != RECORDED))
    for figure, differences in {
        "Good first": trial.differences,
        "Endings right": trial.accuracy_differences,
    }.items():
        for each in (each for each in differences if (each.a, each.b) in neighbours):
            finding = f"{each.a if each.delta > 0 else each.b} is better."
            points = f"{100 * each.delta:+.1f} points (p = {each.p_adjusted:.2g})"
            verdict = finding if each.different else "The data cannot tell them apart."
            yield f"{figure}, {each.a} minus {each.b}: {points}. {verdict}"
    if (baseline := trial.accuracy_accepting_nothing) is not None:
        yield f"A judge that accepted no ending would have {baseline:.0%} of them right."
    for judge in (judge for judge in trial.judges if judge.first_unusable):
        yield f"The first unusable reply of {judge.name}: {judge.first_unusable}"
    if trial.disagreements:
        yield f"Sets on which the judges disagree: {len(trial.disagreements):,}."
    for judge in trial.judges:
        won, chance = judge.first_shown_won, trial.first_shown_by_chance
        if won and chance and not won.interval[0] <= chance <= won.interval[1]:
            leaning = "favours" if won.value > chance else "disfavours"
            yield f"{judge.name} {leaning} the first candidate: it wins {won.value:.0%}, not {chance:.0%}."


def _band(band: Band) -> tuple[str, ...]:
    scores = f"{band.low:g} to {band.high:g}"
    return scores, str(band.succeeded.count), f"{band.mean_score:.2f}", _share(band.succeeded)


def _share(share: Share | None, form: str = "{:.0%}") -> str:
    return f"{form} ({form} to {form})".format(share.value, *share.interval) if share else "-"
