"""The policy `local`: sample k is the kth best use of the screen for the next clause."""

import asyncio

from alpha.actions import Click, Done, Fail, Keys, Type
from alpha.models.resources import Resources
from alpha.models.settings import LOCAL
from alpha.policies.local.agenda import CURIOSITY, UNRELATED, Agenda
from alpha.policies.local.widgets import Widget
from alpha.search.agent import Policy
from alpha.search.calls import Call, Called
from alpha.search.records import Path, Proposal, Reflection

SPREAD = 0.1  # A widget that promises less than `CURIOSITY` is proposed only if it is this close to the best.


class LocalPolicy(Policy):
    uses_model = False
    reads_elements = True

    def __init__(self, resources: Resources) -> None:
        self._embedder = resources.embedder

    async def propose(self, call: Call, path: Path, reflection: Reflection | None) -> Proposal | None:
        ranked = await asyncio.to_thread(lambda: _rank(Agenda(path, call.task.instruction, self._embedder)))
        if not ranked or (reflection and reflection.infeasible):
            ranked.insert(0, Proposal(actions=(Fail(),), intent="give up"))
        # Only the first step of a chunk explores, and each return to a node starts further down the list.
        proposal = ranked[0 if call.key.round else (call.key.sample + call.key.expansion) % len(ranked)]
        call.record(Called(key=call.key, model=LOCAL, reply=proposal.intent, cost_usd=0))
        return proposal


def _rank(agenda: Agenda) -> list[Proposal]:
    if not (agenda.pending or agenda.strays):
        waiting = [_use(widget, ()) for widget in agenda.widgets if "modal" in widget.element.states]
        return waiting or [Proposal(actions=(Done(),), intent="done")]
    widgets = sorted(agenda.widgets, key=agenda.promise, reverse=True)
    least = max(UNRELATED, min(CURIOSITY, max(map(agenda.promise, widgets), default=0) - SPREAD))
    return [_use(widget, agenda.pending[0].values) for widget in widgets if agenda.promise(widget) >= least]


def _use(widget: Widget, values: tuple[str, ...]) -> Proposal:
    element, (x, y) = widget.element, widget.element.centre or (0, 0)
    click = Click(at=(x - 28 if element.role == "spin button" else x, y))  # Its arrows reach to its centre.
    if widget.kind == "dialog":
        key = "enter" if "modal" in element.states else "esc"
        return Proposal(actions=(Keys(keys=(key,)),), intent=f"close the dialog with {key}")
    if widget.kind == "listing":  # Typing a name selects the item, even if the tree does not list it.
        return Proposal(actions=(click, Type(text=values[0]), Keys(keys=("esc",))), intent="select the item")
    if widget.kind != "field":
        return Proposal(actions=(click,), intent=f'click the "{element.name}" {element.role}')
    key, end = ("end", "") if "multi_line" in element.states else ("a", "\n")
    prepare = [] if element.role == "terminal" else [Keys(keys=("ctrl", key))]
    return Proposal(actions=(click, *prepare, Type(text=values[-1] + end)), intent=f'type "{values[-1]}"')
