"""The contract of a selection rule, and the descent that uses one."""

from abc import abstractmethod
from functools import partial

from alpha.parts import Part
from alpha.search.node import Node
from alpha.search.tree import Tree


class Selection(Part):
    """Decides which node is expanded next. It also decides which checkpoints are evicted first."""

    @abstractmethod
    def priority(self, parent: Node, child: Node) -> float:
        """How much `child` deserves a visit. The search descends to the child with the highest priority.

        The result must depend on the tree alone, since a resumed search has to make the same choices.

        Args:
            parent: The node that the descent has reached.
            child: One of its children that can still be expanded, or has such a node below it.
        """


def select(tree: Tree, rule: Selection) -> Node:
    """Descend from the root by priority. Ties go to the earlier child.

    The descent ends at a leaf, or at a node that may be widened and whose open children are all worth less.
    """
    node = tree.root
    while children := [child for child in node.children if child.open]:
        if node.growable and max(child.q for child in children) < tree.own_value(node):
            break
        node = max(children, key=partial(rule.priority, node)) if children[1:] else children[0]
    return node


def by_priority(tree: Tree, rule: Selection) -> list[Node]:
    """The nodes that can be expanded, ordered by how much priority they lack to be selected."""
    ranked, stack = [], [(0.0, tree.root)]
    while stack:
        shortfall, node = stack.pop()
        ranked += [(shortfall, node.id)] * tree.can_grow(node)
        priorities = {child: rule.priority(node, child) for child in node.children if child.open}
        highest = max(priorities.values(), default=0)
        # An infinite priority, which many rules give an unvisited child, cannot be subtracted from itself.
        stack += [(shortfall + (highest - p if p < highest else 0), child) for child, p in priorities.items()]
    return [tree.nodes[id] for _, id in sorted(ranked)]
