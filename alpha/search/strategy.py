"""The contract of a strategy: the loop that decides what to expand, and which path to submit."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from alpha.parts import Part
from alpha.search.events import Stop
from alpha.search.expansion import BudgetSpent, Search
from alpha.search.node import Node
from alpha.search.selection import Selection, by_priority
from alpha.search.settings import BUDGETS, SearchSettings
from alpha.search.tree import Tree


class Work(NamedTuple):
    """The most that a strategy does for one task. The dry run's figures follow from it."""

    iterations: int
    """Calls to `Search.expand` or `Search.advance`."""
    width: int
    """Proposals in each of those."""
    comparisons: Sequence[Sequence[int]] = ()
    """For each call to `Search.compare`, the number of steps in each of its paths."""
    restores: int | None = None
    """How often it returns to an earlier node. None means once for every proposal."""
    first_width: int | None = None
    """The proposals in its narrowest iterations, if that is less than `width`."""
    reviews: int = 0
    """Its usual number of calls to `Search.review`."""
    stretch: int = 0
    """The states in each of those."""


class Strategy(Part):
    """Searches one task. The defaults below are those of a tree search like `mcts`."""

    branches: ClassVar[bool] = True
    """False if it only ever continues one path. Its result is then reported as a single attempt."""
    scores_steps: ClassVar[bool] = True
    """False if it takes steps with `Search.advance`, which asks neither the judge nor the reflector."""
    reviews: ClassVar[bool] = False
    """True if it uses `Search.follow` and `Search.review`, and so asks both although it scores no step."""
    selects: ClassVar[bool] = True
    """False if it never calls `Search.select`. A run then refuses `--select` and that rule's settings."""
    default_judge: ClassVar[str | type] = "comparative"
    """The judge for a chat model, unless the user names one."""
    default_budget: ClassVar[Mapping[str, object]] = {"iterations": 20}
    """Applies if the user gives no budget at all."""

    @abstractmethod
    async def run(self, search: Search) -> tuple[Node, Stop]:
        """Search, and return the node to submit with the reason for stopping.

        To resume a task, this is called again from its start and is given its earlier results. So it must
        make the same calls for the same results, and keep its state in local variables.

        Args:
            search: One task's tree, with the methods that grow it.
        """

    def work(self, settings: SearchSettings, iterations: int) -> Work:
        """The most that `run` does.

        Args:
            settings: The shared settings, such as `width` and `max_steps`.
            iterations: The most that the budget allows.
        """
        return Work(iterations, settings.width)

    def likely(self, tree: Tree, selection: Selection) -> Sequence[Node]:
        """The nodes that it may expand, the likeliest first. Their checkpoints are evicted last.

        Args:
            tree: The search so far.
            selection: The run's selection rule.
        """
        if self.selects:
            return by_priority(tree, selection)
        return sorted(filter(tree.can_grow, tree.nodes), key=lambda node: -node.estimate)

    @classmethod
    def defaults_for(cls, given: Mapping[str, Any]) -> Mapping[str, object]:
        return {**(cls.default_budget if given.keys().isdisjoint(BUDGETS) else {}), **cls.defaults}


async def run_strategy(strategy: Strategy, search: Search) -> tuple[Node, Stop]:
    try:
        return await strategy.run(search)
    except BudgetSpent:
        return search.tree.best, "budget"
