"""Resuming: a strategy is run again from its start, and is given the results that the journal holds.

So a strategy needs no code of its own to be resumed, whatever it keeps in its variables.
"""

from collections import deque
from collections.abc import Iterable, Sequence

from alpha.search.calls import Called, CallKey
from alpha.search.events import Compared, Expanded, Lost, Reviewed, SearchEvent
from alpha.search.node import Node
from alpha.search.records import Verdict
from alpha.search.tree import Tree


class ResumeLog:
    """The journaled events that a search has not yet repeated.

    If a strategy makes another choice than before, as it may under a new budget, the rest apply at once.
    """

    def __init__(self, events: Iterable[SearchEvent] = ()) -> None:
        self._events = deque(events)
        self._replies: list[Called] = []
        """The replies of the iteration that was interrupted."""

    def children(self, tree: Tree, node: Node) -> list[Node] | None:
        """What expanding this node gave, or None if that is still to be done."""
        known = len(tree.nodes)
        match self._next_outcome(tree):
            case None:
                return None
            case Expanded(node=node.id):
                if self._events and self._events[0] == Lost(node=node.id):
                    tree.apply(self._events.popleft())
                return tree.nodes[known:]
        self._skip_to_the_end(tree)
        return []

    def verdicts(
        self, kind: type[Compared | Reviewed], tree: Tree, nodes: Sequence[Node]
    ) -> Sequence[Verdict] | None:
        """What comparing or reviewing these nodes gave, or None if that is still to be done."""
        outcome = self._next_outcome(tree)
        if isinstance(outcome, kind) and outcome.nodes == tuple(node.id for node in nodes):
            return outcome.verdicts
        self._skip_to_the_end(tree)
        return None

    def continued_after(self, tree: Tree, choice: Node) -> bool:
        """Whether the journal goes on beyond the point at which the strategy has now chosen this node."""
        outcome = self._next_outcome(tree)
        if outcome != Lost(node=choice.id):
            self._skip_to_the_end(tree)
        return outcome is not None

    def recall(self, key: CallKey, attempt: int, wording: str) -> Called | None:
        """The journaled reply to this very question. Each is given once."""
        for called in self._replies:
            if (called.key, called.attempt, called.wording) == (key, attempt, wording):
                self._replies.remove(called)
                return called
        return None

    def repeats(self, called: Called) -> bool:
        """Whether this is a free call, such as the local agent's, that has been counted already."""
        return called.free and self.recall(called.key, called.attempt, called.wording) is not None

    def _next_outcome(self, tree: Tree) -> Expanded | Compared | Reviewed | Lost | None:
        while self._events:
            tree.apply(event := self._events.popleft())
            if isinstance(event, Called):
                self._replies.append(event)
            elif isinstance(event, Expanded | Compared | Reviewed | Lost):
                self._replies.clear()
                return event
        return None

    def _skip_to_the_end(self, tree: Tree) -> None:
        while self._next_outcome(tree):
            pass
