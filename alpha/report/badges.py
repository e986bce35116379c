"""What the evaluator said of each node after the search: on submission, in an audit and in rollouts."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from alpha.report.timeline import shown
from alpha.search.node import Node
from alpha.store.findings import SUCCESS, labels, rollout_values
from alpha.store.history import History


class Badge(NamedTuple):
    words: str
    kind: Literal["good", "bad", ""] = ""
    sign: str = ""
    """What stands for it in the tree. A badge with no sign is shown only beside the node's details."""


def badges(history: History) -> dict[Node, list[Badge]]:
    known, values = labels(history), rollout_values(history)
    found = {node: [*_outcome(node, history, known.get(node))] for node in history.tree.nodes}
    for node, value in values.items():
        found[node].append(Badge(f"{value.successes} of {value.rollouts} rollouts succeed"))
    return found


def _outcome(node: Node, history: History, leads_to_success: bool | None) -> Iterator[Badge]:
    audited = history.audit.get(node.id)
    score = audited.score if audited else None
    if node is history.chosen and history.ended.score is not None:
        yield _scored("submitted, and scored", history.ended.score)
        if score is not None and shown(score) != shown(history.ended.score):
            yield Badge(f"scored {shown(score)} in the audit")
    elif score is not None and (score >= SUCCESS or node.ending):
        yield _scored("true score", score)
    else:
        if leads_to_success:
            yield Badge("leads to success", "good", "✓")
        if score is not None:
            yield Badge(f"true score {shown(score)} so far")
    if audited and score is None:
        yield Badge("the audit failed" if audited.error else "not restored by the audit", "bad", "?")


def _scored(words: str, score: float) -> Badge:
    words = f"{words} {shown(score)}"
    return Badge(words, "good", "✓") if score >= SUCCESS else Badge(words, "bad", "✗")
