"""Follow one path, have it reviewed now and then, and go back to just before its first bad step."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice, takewhile
from typing import Any

from alpha.errors import InputError
from alpha.parts import setting
from alpha.search.events import Stop
from alpha.search.expansion import BudgetSpent, Search
from alpha.search.node import Node
from alpha.search.selection import Selection
from alpha.search.settings import BUDGETS, MAX_STEPS, SearchSettings
from alpha.search.strategy import Strategy, Work
from alpha.search.tree import Tree
from alpha.strategies.long.evidence import Evidence, gives_signal
from alpha.strategies.long.suspicion import HORIZON, suspicion
from alpha.strategies.mcts import STRATEGIES, PresetSettings

STEPS, CALLS_PER_STEP = 500, 2
# A review also shows so many states that have been reviewed, for the judge to compare with.
OVERLAP = 3
# Log odds of a mistake. Above the first two, a signal brings a review forward, and the search goes back.
# Below the others, a stretch is taken as a sample of sound ones, and an unconfirmed done or fail is accepted.
LOOK, GO_BACK, SOUND, ACCEPT = 0.5, 1, -2, -3.5
# A doubt, or a step with no effect, is reviewed at once unless more than this share of sound steps are such.
RARE = 0.08
# The most in a row: samples that give no step, samples that repeat known ones, and unconfirmed endings.
MAX_FAILURES, MAX_REPEATS, MAX_CLAIMS = 3, 40, 3
# When so many earlier states could not be restored, the search no longer goes back.
MAX_LOST = 3


class LongSettings(PresetSettings):
    stretch: int = setting(10, "The most steps between two reviews by the judge, up to 15.", ge=1, le=15)


class Long(Strategy):
    Settings = LongSettings
    settings: LongSettings
    scores_steps = selects = False
    reviews = True

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        if self.settings.preset not in STRATEGIES:
            raise InputError(
                f"The preset {self.settings.preset} is one of mcts, and not of the strategy long."
            )
        if config.chunk > 1:
            raise InputError("The strategy long goes back to single steps, so chunk has to be 1.")

    async def run(self, search: Search) -> tuple[Node, Stop]:
        walk = _Walk(search, self.settings.stretch)
        try:
            return await walk.run()
        except BudgetSpent:
            return walk.best, "budget"

    def work(self, settings: SearchSettings, iterations: int) -> Work:
        reviews = math.ceil(iterations / self.settings.stretch)
        return Work(
            iterations, 1, restores=iterations, reviews=reviews, stretch=self.settings.stretch + OVERLAP
        )

    def likely(self, tree: Tree, selection: Selection) -> Sequence[Node]:
        return tree.nodes[: -2 * self.settings.stretch : -1]

    @classmethod
    def defaults_for(cls, given: Mapping[str, Any]) -> Mapping[str, object]:
        # The given value has not been validated yet.
        steps = int(text) if (text := str(given.get("max_steps"))).isdecimal() else STEPS
        calls = CALLS_PER_STEP * min(max(steps, 1), MAX_STEPS)
        budget = {"max_calls": calls} if given.keys().isdisjoint(BUDGETS) else {}
        return {"search": "long", "preset": "long", "max_steps": STEPS, "envs": 2, **budget}


class _Walk:
    """One task's search. `_tip` is the end of the path that it is following."""

    def __init__(self, search: Search, stretch: int) -> None:
        self._search, self._stretch = search, stretch
        self._tip = _usable(search.tree.nodes[-1])
        self._evidence, self._lost = Evidence(), 0
        self._claims: list[Node] = []
        """The latest endings that the judge found credible."""
        self._reflected: dict[Node, int] = {}
        """How many children a node had at its last reflection."""

    @property
    def best(self) -> Node:
        return max(self._claims, key=lambda claim: claim.estimate, default=_usable(self._tip))

    async def run(self) -> tuple[Node, Stop]:
        while True:
            moved = await self._follow_a_stretch()
            tip, confirmed = self._tip, self._search.confirmed(self._tip)
            # A check, or the grade of a short path, has seen all that a last review would.
            if confirmed and (tip.verdict.conditions or tip.depth <= self._stretch):
                return tip, "confirmed"
            self._claims = [each for each in self._claims if tip.depth - each.depth < 2 * self._stretch]
            self._claims += [tip] * tip.finished()
            if not moved or (len(self._claims) >= MAX_CLAIMS and not confirmed):
                return self.best, "finished" if self._claims else "exhausted"
            await self._review()
            if not await self._go_back() and self._at_an_end():
                return self._outcome()

    def _outcome(self) -> tuple[Node, Stop]:
        # A fail that the judge rejects has no rank.
        if not (self._tip.ending and self._tip.rank):
            return self.best, "exhausted"
        return self._tip, "confirmed" if self._search.confirmed(self._tip) else "finished"

    def _at_an_end(self) -> bool:
        return bool(self._tip.ending) or self._tip.depth >= self._search.settings.max_steps

    async def _follow_a_stretch(self) -> bool:
        """Returns False if the policy gives no further step."""
        steps = failures = 0
        while steps < self._stretch and not self._at_an_end():
            if children := await self._search.follow(self._tip):
                [self._tip], steps, failures = children, steps + 1, 0
                if self._needs_a_look():
                    break
            elif (failures := failures + 1) == MAX_FAILURES:
                return False
            else:
                self._tip = _usable(self._tip)
        return True

    def _needs_a_look(self) -> bool:
        tip, evidence = self._tip, self._evidence
        if not gives_signal(tip):
            return False
        plain = tip.steps[-1].proposal.doubt or tip.path.changed_nothing
        return (plain and evidence.usual_signals < RARE) or suspicion(tip, evidence).log_odds > LOOK

    async def _review(self) -> None:
        """Review the new steps, and earlier ones for as long as the mistake seems to lie further back."""
        evidence, end = self._evidence, _usable(self._tip)
        latest = islice(end.lineage(), self._stretch)
        new = sum(1 for _ in takewhile(lambda node: not evidence.has_reviewed(node), latest))
        while new and end.parent and (review := await self._search.review(end, new + OVERLAP - 1)):
            unsound = evidence.add(review)
            if suspicion(self._tip, evidence).log_odds < SOUND:
                evidence.learn_from(review)
            end = next(iter(review))
            new = self._stretch if end in unsound and self._tip.depth - end.depth < HORIZON else 0

    async def _go_back(self) -> bool:
        """Sample again before the suspected step, until that gives a new step or clears the path.

        Returns whether there is a new step.
        """
        for _ in range(MAX_REPEATS if self._lost < MAX_LOST else 0):
            log_odds, step = suspicion(self._tip, self._evidence)
            unconfirmed = self._tip.ending and not self._search.confirmed(self._tip)
            if not step.parent or log_odds < (ACCEPT if unconfirmed else GO_BACK):
                break
            node = step.parent
            samples = {child: child.samples for child in node.children}
            if children := await self._search.follow(node, reflect=self._needs_reflection(node)):
                [self._tip] = children
                return True
            if node.lost:
                self._lost += 1
                break
            # The policy may ask for a step that was given up too soon.
            for child in (each for each in samples if each.samples > samples[each] and each is not step):
                end = _latest_below(child)
                if not end.lost and suspicion(end, self._evidence).log_odds < ACCEPT * bool(end.ending):
                    self._tip = end
        return False

    def _needs_reflection(self, node: Node) -> bool:
        """After a node's first failed step, its third and its ninth. The policy is told of them all."""
        if due := len(node.children) >= 3 * self._reflected.get(node, 0):
            self._reflected[node] = len(node.children)
        return due


def _usable(node: Node) -> Node:
    """The node, or else its nearest ancestor from which a path can go on."""
    return next(each for each in node.lineage() if not (each.parent and (each.ending or each.lost)))


def _latest_below(node: Node) -> Node:
    while node.children:
        node = node.children[-1]
    return node
