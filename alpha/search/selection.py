"""Which node to expand next, and which path to hand in."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from alpha.search.node import Node
from alpha.search.tree import Tree

if TYPE_CHECKING:
    from numpy.typing import NDArray

Number = TypeVar("Number", float, "NDArray[Any]")


def alpha_uct(
    value: Number,
    visits: Number,
    parent_visits: int,
    exploration: float,
    sqrt: Callable[[Any], Any] = math.sqrt,
) -> Number:
    """A child's priority. Under max backup, `value` is the best score on any path through it.

    With numpy's `sqrt`, `value` and `visits` may be arrays.
    """
    priority: Number = value + exploration * sqrt(math.log(parent_visits) / visits)
    return priority


def select(tree: Tree, exploration: float) -> Node:
    """Descend from an open root by priority, to a leaf or to a node that should be widened.

    That is one whose open children are all worth less than its own promise. Ties go to the earlier child.
    """
    node = tree.root
    while children := [child for child in node.children if child.open]:
        if tree.can_grow(node) and max(map(_worth, children)) < tree.promise(node):
            break
        node = max(children, key=partial(_priority, node, exploration))
    return node


def choose(tree: Tree) -> Node:
    """The best credibly finished path, else the best path of any kind, else the root."""
    return tree.root.best or tree.root


def likely(tree: Tree, exploration: float) -> list[Node]:
    """The path to hand in, the root, and then each node that can grow, by how nearly it is selected."""
    ranked, stack = [], [(0.0, tree.root)]
    while stack:
        shortfall, node = stack.pop()
        ranked += [(shortfall, node.id)] * tree.can_grow(node)
        priorities = {child: _priority(node, exploration, child) for child in node.children if child.open}
        highest = max(priorities.values(), default=0)
        stack += [(shortfall + highest - priority, child) for child, priority in priorities.items()]
    return [choose(tree), tree.root, *(tree.nodes[id] for _, id in sorted(ranked))]


def _worth(node: Node) -> float:
    return node.estimate if node.value is None else node.value


def _priority(parent: Node, exploration: float, child: Node) -> float:
    return alpha_uct(_worth(child), max(child.visits, 1), max(parent.visits, 1), exploration)
