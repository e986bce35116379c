"""Which node a saved search would have submitted under a smaller budget. Its strategy is run again to see."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NoReturn, cast

from alpha.runs.config import Config
from alpha.search.agent import Agent
from alpha.search.budget import Budget, Spent
from alpha.search.events import Expanded
from alpha.search.expansion import Search
from alpha.search.node import Node
from alpha.search.resume import ResumeLog
from alpha.search.settings import Budgets
from alpha.search.strategy import run_strategy
from alpha.search.tree import Tree
from alpha.store.history import History

Measure = Literal["iterations", "calls", "dollars"]


class NotRecorded(Exception):
    """Under that budget, the strategy does something that the run never did."""


class Spending:
    """What one task had spent after each number of iterations."""

    def __init__(self, history: History, by: Measure) -> None:
        self._by = by
        # A single rollout stops before a chunk that it does not expect to afford.
        self._chunk = None if history.started.declared.branches else history.started.config.chunk
        spent, self._spent = Spent(), [Spent()]
        for event in history.events:
            spent.add(event)
            if isinstance(event, Expanded):
                self._spent.append(replace(spent))
        # A comparison of whole paths comes after the last iteration.
        self._spent[-1] = spent
        self.amounts: list[float] = [getattr(each, by) for each in self._spent]

    def iterations_for(self, budget: float) -> int:
        """As in `Budget`, calls never exceed their limit, and the others are checked between iterations."""
        if self._by == "calls":
            return bisect_right(self.amounts, budget) - 1
        most = min(bisect_left(self.amounts, budget), len(self.amounts) - 1)
        if self._by == "dollars" and self._chunk and most:
            limits = Budgets(max_dollars=budget)
            affordable = [Budget(limits, spent).pays_for(self._chunk) for spent in self._spent[:most]]
            return [*affordable, False].index(False)
        return most


async def submitted(history: History, iterations: int, config: Config) -> Node:
    """The node that is submitted if the budget ends after so many iterations. Raises `NotRecorded`."""
    if not iterations:
        return history.tree.root
    started, recorded = history.started, cast(Any, _Recorded())
    settings = started.config.model_copy(update={"iterations": iterations})
    tree, (rooted, *events) = Tree(settings, history.backup), history.events
    tree.apply(rooted)
    agent, log = Agent(recorded, recorded, None, None), ResumeLog(events)
    search = Search(
        started.spec.task,
        settings,
        agent,
        config.build("select"),
        recorded,
        tree,
        tree.apply,
        log=log,
        admit=_refuse,
    )
    node, _ = await run_strategy(config.build("search"), search)
    if tree.iterations != iterations:
        raise NotRecorded
    return history.tree.nodes[node.id]


class _Recorded:
    """Stands for the policy, judge and pool, which are needed only for what the journal does not hold."""

    def calls(self, lengths: Sequence[int]) -> int:
        return 0

    def __getattr__(self, name: str) -> NoReturn:
        _refuse()


def _refuse() -> NoReturn:
    raise NotRecorded
