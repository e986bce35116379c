"""Which node to expand next, and which path to hand in."""

import math
from collections.abc import Callable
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

    def worth(child: Node) -> float:
        return child.estimate if child.value is None else child.value

    def priority(child: Node) -> float:
        return alpha_uct(worth(child), max(child.visits, 1), max(node.visits, 1), exploration)

    node = tree.root
    while children := [child for child in node.children if child.open]:
        if tree.can_grow(node) and max(map(worth, children)) < tree.promise(node):
            break
        node = max(children, key=priority)
    return node


def choose(tree: Tree) -> Node:
    """The best credibly finished path, else the best path of any kind, else the root."""
    return tree.root.best or tree.root


def likely(tree: Tree) -> list[Node]:
    """The nodes that a search may yet go back to, the likeliest first."""
    candidates = sorted(filter(tree.can_grow, tree.nodes), key=tree.promise, reverse=True)
    # The root is on the way to every node.
    return [choose(tree), tree.root, *candidates]
