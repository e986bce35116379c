"""Did two chunks do the same? Equal screens alone prove nothing: OK and Cancel both close a dialog."""

from collections.abc import Sequence

from alpha.actions import Action, Click
from alpha.actions.canonical import canonical
from alpha.models.marks import widget_at
from alpha.policies.deduplication import within, without_points
from alpha.policies.targets import Target
from alpha.search.records import Observation, Proposal, Step

# Pixels. Neighbouring rows of a menu, and icons of a toolbar, have their centres twice as far apart.
CLOSE = 12


def same_outcome(start: Observation, first: Sequence[Step], second: Sequence[Step]) -> bool:
    """Whether each step's actions are alike, and its result identical."""
    states = (start, *(step.observation for step in first))
    return len(first) == len(second) and all(
        (a.observation, a.outputs) == (b.observation, b.outputs) and _alike(a.proposal, b.proposal, before)
        for a, b, before in zip(first, second, states, strict=False)
    )


def _alike(first: Proposal, second: Proposal, state: Observation) -> bool:
    mine, theirs = canonical(first.actions), canonical(second.actions)
    if [*map(without_points, mine)] != [*map(without_points, theirs)]:
        return False
    targets = Target.of(first.intent), Target.of(second.intent)
    named_apart = targets[0] and targets[1] and {*targets[0].words}.isdisjoint(targets[1].words)
    # Only the first action was aimed at `state`, whose widgets are known.
    states = (state, *[None] * len(mine))
    return all(_same_place(*each, bool(named_apart)) for each in zip(mine, theirs, states, strict=False))


def _same_place(a: Action, b: Action, state: Observation | None, named_apart: bool) -> bool:
    if state and isinstance(a, Click) and isinstance(b, Click) and a.at and b.at:
        widget, other = widget_at(state, a.at), widget_at(state, b.at)
        if widget is not other:
            return False
        if widget and widget.role.endswith(("button", "menu", "menu item", "check box", "page tab")):
            return True
    return within(a, b, 0, 0) or (not named_apart and within(a, b, CLOSE, CLOSE))
