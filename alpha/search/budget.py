"""What a search has spent, and whether it may spend more."""

import math
from dataclasses import dataclass

from alpha.search.calls import Called
from alpha.search.events import Compared, Expanded, SearchEvent, Travel
from alpha.search.settings import MAX_ITERATIONS, Budgets
from alpha.search.stopwatch import Timed


@dataclass
class Spent:
    """A call whose tokens or cost are unknown counts at a cautious estimate."""

    iterations: int = 0
    calls: int = 0
    steps: int = 0
    resets: int = 0
    tokens: float = 0
    dollars: float = 0
    seconds: float = 0

    def add(self, event: SearchEvent) -> None:
        match event:
            case Called(charge=charge):
                self.calls += 1
                self.tokens += charge.tokens
                self.dollars += charge.dollars
            case Travel():
                self.resets += event.reset
                self.steps += event.replayed_steps
            case Timed():
                self.seconds = event.seconds - event.time.get("starting", 0)
            case Expanded():
                self.iterations += 1
                self.steps += sum(bool(s.proposal.inputs) for child in event.children for s in child.steps)
                self.steps += event.discarded_steps
            case Compared():
                self.steps += event.discarded_steps


@dataclass
class Budget:
    """`max_calls` is never exceeded. The other limits are checked between expansions, so they may be."""

    _limits: Budgets
    _spent: Spent
    _in_flight: int = 0

    @property
    def calls_left(self) -> float:
        return (self._limits.max_calls or math.inf) - self._spent.calls - self._in_flight

    @property
    def ended(self) -> bool:
        limits, spent = self._limits, self._spent
        used = (
            (spent.iterations, limits.iterations or MAX_ITERATIONS),
            (spent.calls, limits.max_calls),
            (spent.steps, limits.max_total_steps),
            (spent.resets, limits.max_resets),
            (spent.tokens, limits.max_total_tokens),
            (spent.dollars, limits.max_dollars),
            (spent.seconds, limits.max_seconds),
        )
        return any(limit is not None and amount >= limit for amount, limit in used)

    def pays_for(self, calls: int) -> bool:
        """Whether this many more calls fit, if each takes the tokens and dollars of the average so far."""
        limits, spent = self._limits, self._spent
        growth = 1 + calls / max(spent.calls, 1)
        expected = ((spent.tokens, limits.max_total_tokens), (spent.dollars, limits.max_dollars))
        within = all(limit is None or amount * growth <= limit for amount, limit in expected)
        return within and calls <= self.calls_left

    def claim_call(self) -> bool:
        """Set one call aside for a request that is about to be sent, if there is one left."""
        if allowed := self.calls_left >= 1:
            self._in_flight += 1
        return allowed

    def release_call(self) -> None:
        self._in_flight = max(self._in_flight - 1, 0)
