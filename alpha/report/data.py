"""What a task's page is given. Every figure is worked out here, so the page cannot differ from the search."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from alpha.actions import Code, Program, render
from alpha.actions.types import Box
from alpha.report.badges import badges
from alpha.report.screens import marks, view
from alpha.report.timeline import Timeline, shown
from alpha.search.calls import REVIEW, Called
from alpha.search.events import Expanded, Reviewed
from alpha.search.records import Observation, Proposal, Step, Verdict
from alpha.store.history import History
from alpha.store.siblings import Siblings, sibling_sets
from alpha.store.summary import dollars, total_cost

Json = dict[str, Any]


def task_data(history: History) -> Json:
    timeline, outcomes = Timeline(history), badges(history)
    nodes = [
        {
            "parent": node.parent.id if node.parent else None,
            "iteration": node.iteration,
            "depth": node.depth,
            "screen": _screen(node.observation),
            "steps": [*map(_step, node.steps)],
            "judged": shown(node.verdict.score),
            "figures": timeline.figures[node.id],
            "lostAt": timeline.lost.get(node.id),
            "badges": [badge._asdict() for badge in outcomes[node]],
            "auditError": audited.error if (audited := history.audit.get(node.id)) else None,
        }
        for node in history.tree.nodes
    ]
    return {
        "nodes": nodes,
        "sets": [_siblings(number, each, history) for number, each in enumerate(sibling_sets(history), 1)],
        "reviews": [*_reviews(history)],
        "iterations": history.tree.iterations,
        "chosen": history.chosen.id if history.chosen else None,
        "view": _view(history),
        "scoresSteps": history.started.declared.scores_steps,
    }


def _reviews(history: History) -> Iterator[Json]:
    calls, iteration, number = defaultdict(list), 0, 0
    for call in (call for call in history.calls if call.key.expansion == REVIEW):
        calls[call.key.round].append(call)
    for event in history.events:
        iteration += isinstance(event, Expanded)
        if isinstance(event, Reviewed):
            verdicts = [*map(_verdict, event.verdicts)]
            yield {"after": iteration, "nodes": event.nodes, "verdicts": verdicts, **_spending(calls[number])}
            number += 1


def _view(history: History) -> Box | None:
    nodes = history.tree.nodes
    verdicts = (verdict for siblings in sibling_sets(history) for verdict in siblings.verdicts)
    steps = [step for node in nodes for step in node.steps] + [s for each in verdicts for s in each.steps]
    states = [*(root.observation for root in nodes[:1]), *(step.observation for step in steps)]
    return view((state.screenshot for state in states), (step.proposal for step in steps))


def _siblings(number: int, siblings: Siblings, history: History) -> Json:
    calls, expanded = siblings.calls, siblings.expanded
    event = expanded or Expanded(node=siblings.parent.id)
    ids: dict[object, int] = {c.sample: n.id for c, n in zip(event.children, siblings.nodes, strict=False)}
    place = siblings.parent.id, siblings.expansion
    failures = (each for each in history.failures if (each.key.node, each.key.expansion) == place)
    return {
        "parent": siblings.parent.id,
        "iteration": number if expanded else None,
        "nodes": [node.id for node in siblings.nodes],
        "verdicts": [*map(_verdict, siblings.verdicts)],
        **event.model_dump(include={"reflection"}),
        "anchor": event.anchor and _verdict(event.anchor),
        "duplicates": [
            _proposal(each.proposal) | {"of": ids.get(each.of), "merged": each.steps > 0}
            for each in event.duplicates
        ],
        "dropped": [_proposal(each.proposal) | {"problem": each.problem} for each in event.dropped],
        "failures": [each.model_dump(include={"problem", "traceback"}) for each in failures],
        **_spending(calls),
    }


def _spending(calls: Sequence[Called]) -> Json:
    failed = (call for call in calls if call.problem)
    return {
        "calls": len(calls),
        "tokens": sum(call.usage.tokens for call in calls if call.usage),
        "cost": dollars(total_cost(call.cost_usd for call in calls)),
        "unusable": [{"role": c.key.role, "problem": c.problem, "reply": c.tools or c.reply} for c in failed],
    }


def _verdict(verdict: Verdict) -> Json:
    words = verdict.model_dump(include={"reason", "conditions"})
    return words | {"score": shown(verdict.score), "steps": [*map(_step, verdict.steps)]}


def _step(step: Step) -> Json:
    outputs = [{"text": each.text, "outcome": each.outcome} for each in step.outputs]
    return _proposal(step.proposal) | {"screen": _screen(step.observation), "outputs": outputs}


def _proposal(proposal: Proposal) -> Json:
    words = proposal.model_dump(include={"intent", "note", "reasoning"})
    words |= proposal.model_dump(include={"summary", "doubt"}, exclude_defaults=True)
    lines = (each.source if isinstance(each, Code | Program) else render([each]) for each in proposal.actions)
    code = ("\n" if any(isinstance(each, Code | Program) for each in proposal.actions) else "; ").join(lines)
    return words | {"code": code, "marks": list(marks(proposal))}


def _screen(observation: Observation) -> Json:
    """A simulated state has no picture, only its words."""
    screenshot = observation.screenshot
    if screenshot.size == (1, 1):
        return {"words": " ".join(element.text for element in observation.elements)}
    return {"digest": screenshot.digest, "size": screenshot.size}
