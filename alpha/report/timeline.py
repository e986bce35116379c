"""How a tree's nodes changed from one iteration to the next, for the slider on a task's page."""

from collections import defaultdict

from alpha.search.events import Expanded, Lost, Rooted
from alpha.search.tree import Tree
from alpha.store.history import History


def shown(figure: float | None) -> str | None:
    """The only place where the report rounds a score."""
    return None if figure is None else f"{figure:.2f}"


class Timeline:
    """Grows a history's tree again, and records each change that a reader could see."""

    def __init__(self, history: History) -> None:
        self.figures: dict[int, list[tuple[int, str | None, str | None]]] = defaultdict(list)
        """By node id: an iteration, and the node's score and value from then on.

        One new score may change every ancestor, which would make a deep tree's page quadratic. So a value
        that is a child's is given as "#" and that child's id, and the page counts the visits itself.
        """
        self.lost: dict[int, int] = {}
        """By node id: the iteration in which it could not be restored."""
        self._tree = tree = Tree(history.started.config, history.backup)
        for event in history.events:
            match event:
                case Rooted():
                    tree.apply(event)
                    self.figures[0].append((0, None, None))
                case Expanded():
                    self._expand(event)
                case Lost():
                    tree.apply(event)
                    iteration = min(tree.iterations + 1, history.tree.iterations)
                    self.lost = {node.id: iteration for node in tree.nodes if node.lost} | self.lost

    def _expand(self, event: Expanded) -> None:
        tree, before = self._tree, len(self._tree.nodes)
        tree.apply(event)
        changed = [tree.nodes[id] for id in {event.node, *event.values, *tree.new_values}]
        for node in {*changed, *tree.nodes[before:], *(each.parent for each in changed if each.parent)}:
            heirs = (f"#{child.id}" for child in node.children if child.value == node.value is not None)
            now, changes = (shown(node.score), next(heirs, shown(node.value))), self.figures[node.id]
            if not changes or changes[-1][1:] != now:
                changes.append((tree.iterations, *now))
