"""What later verdicts say about earlier scores. The preset `paper` uses none of this."""

from collections.abc import Sequence

from alpha.search.node import Node

# When the judge scores a parent differently than before, these shares of the change are attributed to a bias
# in this call, and to its error in the earlier one.
BIAS, ERROR = 0.5, 0.25
# How far a child's score moves from its parent's towards its own verdict. One step seldom changes much.
TRUST = 0.5


def recalibrate(parent: Node, anchor: float, children: Sequence[Node]) -> None:
    """Correct a parent and its new children, given the parent's score in the call that judged them."""
    change = anchor - parent.estimate
    if parent.score is not None:
        parent.score += ERROR * change
    for child in children:
        if child.score is not None:
            score = min(max(child.score - BIAS * change, 0), 1)
            # An ending is all or nothing, and must be able to reach the score that confirms it.
            child.score = score if child.ending else parent.estimate + TRUST * (score - parent.estimate)


def refuted(node: Node, margin: float) -> bool:
    """Whether all of a node's children came out more than `margin` below it."""
    scores = [child.score for child in node.children if child.score is not None]
    return node.score is not None and bool(scores) and max(scores) < node.score - margin
