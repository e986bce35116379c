"""When a reflection could tell the policy nothing that it does not know."""

from alpha.search.node import Node
from alpha.search.records import Reflection
from alpha.search.tree import Tree


def on_course(tree: Tree, node: Node) -> bool:
    """Whether the search is only following a step that it has just taken, and that the judge saw as a gain.

    It is not if a sibling has something to teach: a claim to have ended, or a note from beyond the fork.
    """
    if node.parent is None or node.expansions or node.iteration != tree.iterations:
        return False
    siblings = (other for other in node.parent.children if other is not node)
    if any(other.ending or any(step.proposal.note for step in other.steps[1:]) for other in siblings):
        return False
    changed = node.observation != node.parent.observation or any(step.outputs for step in node.steps)
    return changed and node.score is not None and node.score > node.parent.estimate


def carried_over(node: Node) -> Reflection | None:
    """The advice that led to the node. What other branches found is still true, and is free to repeat."""
    earlier = node.reflection
    return earlier and Reflection(advice=earlier.advice, age=earlier.age + len(node.steps))
