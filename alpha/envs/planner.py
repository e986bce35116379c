"""Looking ahead: while models think, idle environments get on the way to where they will be needed.

The next node to be expanded is most often a child of the present one. So the present one is where they go.
"""

import math
from collections.abc import Awaitable, Callable
from functools import partial

from alpha.envs.checkpoints import Saved
from alpha.envs.fleet import Fleet
from alpha.envs.slot import Slot, Trail, on_the_way
from alpha.errors import describe
from alpha.search.events import Prepared, Setback
from alpha.search.node import Node


class Planner:
    def __init__(
        self, fleet: Fleet, emit: Callable[[Prepared | Setback], None], max_resets: int | None
    ) -> None:
        self._fleet = fleet
        self._emit = emit
        self._max_resets = max_resets or math.inf
        self._node: Node | None = None
        self._wanted = 0
        self._proposing = False
        self._failed = False

    def expect(self, node: Node, width: int) -> None:
        """Up to `width` children of this node are about to be proposed."""
        self._node, self._wanted, self._proposing = node, width, True

    def branch(self) -> None:
        """The proposals are in. Until the next node is known, none of their children will be disturbed."""
        self._proposing = False

    def plan(self, slots: list[Slot], begun: int, then: Callable[[], None]) -> None:
        """Give the idle ones among `slots` their next jobs, now that `begun` children have started early."""
        fleet, node = self._fleet, self._node
        # A fork takes so little time that it can wait until the judge has spoken.
        if node is None or self._failed or (fleet.forks and not self._proposing):
            return
        coming = [slot for slot in slots if on_the_way(slot.heading, node.trail)]
        others = [slot for slot in slots if slot not in coming and self._expendable(slot, node.trail)]
        while len(coming) + begun < self._wanted and (slot := fleet.quickest(others, node.trail)):
            others.remove(slot)
            coming.append(slot)
        for slot in coming:
            if not slot.job:
                self._advance(slot, node, then)

    def _expendable(self, slot: Slot, goal: Trail) -> bool:
        """No guess may cost a state that could be chosen next, or that might not come out the same again."""
        checkpoints, trail = self._fleet.checkpoints, slot.trail or []
        if not slot.original or (checkpoints and checkpoints.has(trail)):
            return True
        return self._fleet.repeatable and (self._proposing or not on_the_way(goal, trail))

    def _advance(self, slot: Slot, node: Node, then: Callable[[], None]) -> None:
        fleet, costs, here = self._fleet, self._fleet.costs, slot.trail or []
        start = partial(self._start, slot, then)
        match fleet.route(slot, node.trail).start:
            case Saved() as saved:
                start(Prepared(forked=True), partial(fleet.load, slot, saved), saved.trail, costs["load"])
            # The last reset is left to the search, which would otherwise end before it used this one.
            case "reset" if fleet.extra_resets + 1 < self._max_resets:
                fleet.extra_resets += 1
                start(Prepared(reset=True), slot.reset, [], costs["reset"])
            case "here" if here != node.trail:
                step = partial(fleet.replay_step, slot, node)
                start(Prepared(replayed_steps=1), step, node.trail[: len(here) + 1], costs["step"])

    def _start(
        self,
        slot: Slot,
        then: Callable[[], None],
        work: Prepared,
        move: Callable[[], Awaitable[object]],
        destination: Trail,
        seconds: float,
    ) -> None:
        async def job() -> None:
            try:
                self._emit(work)
                await move()
            except Exception as error:  # noqa: BLE001 - If it matters, the search will meet it itself.
                self._failed = True
                self._emit(Setback(what="look-ahead", problem=describe(error)))

        slot.start(job(), destination, seconds, then)
