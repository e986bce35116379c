"""The search tree. Only events change it, so a journal rebuilds it exactly."""

from collections.abc import Callable, Sequence

from alpha.search.budget import Spent
from alpha.search.corrections import recalibrate, refuted
from alpha.search.display import tree_as_html
from alpha.search.events import Child, Expanded, Lost, Reviewed, Rooted, SearchEvent
from alpha.search.node import Node
from alpha.search.records import Reflection
from alpha.search.settings import SearchSettings

# An expansion that yields no child is tried once more before its node is given up.
MAX_EXPANSIONS = 2
# So many claims that a check disproves each earn their parent another expansion, to put the fault right.
MAX_DISPROVED = 2

BackupRule = Callable[[Sequence[tuple[float, int]]], float]


class Tree:
    """Every node of one task's search.

    Args:
        settings: The search's settings.
        backup: A backup rule's `value`. With None, the values are read from the events.
    """

    def __init__(self, settings: SearchSettings, backup: BackupRule | None = None) -> None:
        self.nodes: list[Node] = []
        """In the order of their ids."""
        self.spent = Spent()
        self.reviews = 0
        self.followed: list[int] = []
        """The iterations that only continued a path."""
        self.new_values: dict[int, float] = {}
        """The values that the latest expansion changed, by node id."""
        self._settings = settings
        self._backup = backup

    @property
    def root(self) -> Node:
        """The task's first state."""
        return self.nodes[0]

    @property
    def best(self) -> Node:
        """The best finished path with a score of 0.5 or more, else the best of any kind, else the root."""
        return self.root.best or self.root

    @property
    def iterations(self) -> int:
        """The expansions so far."""
        return self.spent.iterations

    def _repr_html_(self) -> str | None:
        return tree_as_html(self.root, self.best) if self.nodes else None

    def apply(self, event: SearchEvent) -> None:
        # A new score takes time in proportion to the node's depth, whatever the tree's size.
        self.spent.add(event)
        match event:
            case Rooted():
                self.nodes.append(Node(0, None, event.observation))
            case Expanded():
                self._grow(self.nodes[event.node], event)
            case Reviewed():
                self.reviews += 1
                for id, verdict in zip(event.nodes, event.verdicts, strict=True):
                    self.nodes[id].review = verdict
            case Lost():
                self._lose(self.nodes[event.node])

    def _grow(self, node: Node, event: Expanded) -> None:
        children = {child.sample: self._attach(node, child, event.reflection) for child in event.children}
        for duplicate in event.duplicates:
            if duplicate.child is not None:
                self.nodes[duplicate.child].samples += 1
            elif duplicate.of in children:
                children[duplicate.of].samples += 1
        node.expansions, node.advice = node.expansions + 1, event.reflection
        if event.anchor and event.anchor.score is not None:
            recalibrate(node, event.anchor.score, [*filter(self._correctable, children.values())])
        if refuted(node, self._settings.refute):
            node.score = None
        self.new_values = {}
        self.followed += [self.iterations] * event.followed
        for child in children.values():
            self._refresh(child)
        scored = event.anchor or any(child.score is not None for child in node.children)
        for above in node.lineage():
            before = above.open, above.best
            (self._refresh if above is node or above.score is None else self._gather)(above)
            if not scored and before == (above.open, above.best):
                break
        for id, value in event.values.items():
            self.nodes[id].value = value

    def _correctable(self, child: Node) -> bool:
        """A parent's score lags behind its verdicts, so an anchor can keep a right done below `confirm`."""
        return not child.ending or (self._settings.anchor_endings and not child.verdict.conditions)

    def _attach(self, parent: Node, child: Child, reflection: Reflection | None) -> Node:
        node = parent.child(len(self.nodes), child.sample, child.steps)
        node.verdict, node.score = child.verdict, child.verdict.score
        node.iteration, node.reflection = self.iterations, reflection
        parent.children.append(node)
        self.nodes.append(node)
        return node

    def _lose(self, node: Node) -> None:
        """A bare done or fail has its parent's state, so they are lost together."""
        owner = node.parent if node.parent and not node.acted else node
        for same in (*(child for child in owner.children if not child.acted), owner):
            same.lost = True
            self._refresh(same)
        for above in owner.lineage():
            self._refresh(above)

    def _refresh(self, node: Node) -> None:
        """Work out all that a node's own record and its children imply."""
        node.rank, node.growable = _rank(node), self.can_grow(node)
        self._gather(node)

    def _gather(self, node: Node) -> None:
        """The same, when only its children have changed."""
        scores = [] if node.score is None else [(self.own_value(node), 1)]
        best, node.open, node.visits = node if node.rank else None, node.growable, len(scores)
        for child in node.children:
            node.open = node.open or child.open
            if child.visits:
                scores.append((child.value or 0.0, child.visits))
                node.visits += child.visits
            if (rival := child.best) and (best is None or (rival.rank or ()) > (best.rank or ())):
                best = rival
        node.best = best
        if self._backup and scores and (value := float(self._backup(scores))) != node.value:
            node.value = self.new_values[node.id] = value

    def own_value(self, node: Node) -> float:
        # Each expansion leaves less to hope for from another.
        return node.estimate - self._settings.doubt * node.expansions

    def can_grow(self, node: Node) -> bool:
        """Whether `node` may be expanded: its path goes on, and it has had fewer than `widen` expansions."""
        disproved = sum(child.verdict.disproved for child in node.children)
        limit = max(
            self._settings.widen, 1 + min(disproved, MAX_DISPROVED) if node.children else MAX_EXPANSIONS
        )
        closed = node.ending or node.lost or node.depth >= self._settings.max_steps
        return node.expansions < limit and not closed


def _rank(node: Node) -> tuple[bool, float, bool, bool, int] | None:
    """A credibly finished path comes first. An unscored node beats its parent only by saying it is done."""
    if node.parent is None or node.lost or node.rejected_fail(node.verdict.score, node.score):
        return None
    done = node.ending is not None and node.ending.kind == "done"
    return node.finished(), node.estimate, done, node.score is not None, -node.id
