"""One task's environments, and the fastest route by which to restore one to a state."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from alpha.envs.backend import Environment
from alpha.pool.checkpoints import Checkpoints, Entry
from alpha.pool.slot import Callback, Costs, Slot, is_prefix
from alpha.search.events import Travel
from alpha.search.node import Node, StepIds

# A step waits for a checkpoint only if that saves a replay that is this many times longer than the wait.
WORTH_A_WAIT = 4


class Route(NamedTuple):
    """Where a restore starts before it replays the remaining steps, and its estimated duration."""

    start: Literal["here", "reset"] | Entry
    seconds: float


class Pin(NamedTuple):
    """A state in which an environment should be left, since the search may submit it."""

    step_ids: StepIds
    finished: bool
    """Whether the path ends here. A checkpoint is then no substitute: a copy of an animated screen would
    never match the recorded one."""


class Fleet:
    """The slots and checkpoints of one task. Each environment is created when it is first needed.

    Args:
        create: Makes an environment.
        size: The most environments to use.
        checkpoints: Where states are saved. Without it, every restore is a replay.
        warn: Is called with each warning that a reset returns.
        keeps_xml: Whether observations keep the guest's own accessibility XML.
    """

    def __init__(
        self,
        create: Callable[[], Environment],
        size: int,
        checkpoints: Checkpoints | None = None,
        warn: Callable[[str], None] = lambda warning: None,
        *,
        keeps_xml: bool = False,
    ) -> None:
        self.costs = Costs()
        self.checkpoints = checkpoints
        self.slots = [Slot(create, self.costs, warn, keeps_xml=keeps_xml) for _ in range(size)]
        """The least recently used comes first."""
        self.pins: list[Pin] = []
        self.extra_resets = 0
        self.repeatable = True
        """Whether every restore so far has matched the recorded observation."""

    @property
    def forks(self) -> bool:
        """Whether one environment's state can be copied to another."""
        return self.checkpoints is not None and self.checkpoints.portable

    def is_saved(self, step_ids: StepIds) -> bool:
        return self.checkpoints is not None and self.checkpoints.holds(step_ids)

    def free(self) -> list[Slot]:
        """The slots that are neither leased nor pinned."""
        idle = [slot for slot in self.slots if not slot.leased]
        for step_ids, finished in self.pins:
            there = [slot for slot in idle if slot.destination == step_ids]
            if there and (finished or not self.is_saved(step_ids)):
                idle.remove(max(there, key=lambda slot: slot.original))
        return idle

    def release(self, slot: Slot) -> None:
        slot.leased = False
        self.slots.sort(key=lambda other: other is slot)

    def fastest(self, slots: Iterable[Slot], goal: StepIds) -> Slot | None:
        """The slot that can reach `goal` soonest.

        Ties go to an original on the path to `goal`, then to a slot whose state is invalid (one that is
        already running before a new one), and then to the least recently used.
        """

        def order(slot: Slot) -> tuple[float, bool, bool, bool]:
            route = self.route(slot, goal)
            original = slot.original and route.start == "here"
            return slot.busy_for + route.seconds, not original, slot.destination is not None, not slot.created

        return min(slots, key=order, default=None)

    def route(self, slot: Slot, goal: StepIds, *, loading: bool = True) -> Route:
        """The slot's fastest route to `goal`. It starts from a checkpoint only if `loading` allows that."""
        return self._route(slot, slot.destination, goal, loading=loading)

    def _route(self, slot: Slot, origin: StepIds | None, goal: StepIds, *, loading: bool) -> Route:
        costs = self.costs
        if origin is not None and is_prefix(origin, goal):
            route = Route("here", (len(goal) - len(origin)) * costs["step"])
        else:
            route = Route("reset", costs["reset"] + len(goal) * costs["step"])
        if loading and self.checkpoints and (entry := self.checkpoints.nearest(goal, slot)):
            seconds = costs["load"] + (len(goal) - len(entry.step_ids)) * costs["step"]
            # A fork of the goal itself wins even if it is slower: it is exact, and a replay may diverge.
            if seconds < route.seconds or (self.forks and entry.step_ids == goal != origin):
                return Route(entry, seconds)
        return route

    async def bring(self, slot: Slot, node: Node, *, loading: bool) -> Travel:
        """Restore the slot to the node's state, without verifying the result. Returns what that took."""
        while isinstance(start := self.route(slot, node.step_ids, loading=loading).start, Entry):
            if await self.load(slot, start):
                break
        if start == "reset":
            self.extra_resets += 1
            await slot.reset()
        steps = len(node.step_ids) - len(slot.step_ids or ())
        for _ in range(steps):
            await slot.replay_step(node)
        return Travel(reset=start == "reset", forked=isinstance(start, Entry), replayed_steps=steps)

    async def load(self, slot: Slot, entry: Entry) -> bool:
        assert self.checkpoints
        return await self.checkpoints.load(entry, slot)

    async def mark_diverged(self, slot: Slot) -> None:
        """Invalidate a slot that is in the wrong state, and any checkpoint of it that it loaded or owns."""
        step_ids, self.repeatable = slot.step_ids, False
        slot.invalidate()
        if self.checkpoints and step_ids is not None:
            entry = self.checkpoints.nearest(step_ids, slot)
            if entry and entry.step_ids == step_ids and (slot.forked or entry.owner is slot):
                await self.checkpoints.drop(entry)

    def worth_saving(self, slot: Slot, expanding: Node) -> bool:
        """Whether to checkpoint the slot's state.

        With forks, every original is saved. A snapshot serves only its own VM, so it is taken only at the
        node being expanded, and only if saving and loading it is faster than restoring without it.
        """
        if self.forks or not self.checkpoints:
            return slot.original
        restore = self._route(slot, None, expanding.step_ids, loading=True)
        snapshot_seconds = self.costs["save"] + self.costs["load"]
        return slot.step_ids == expanding.step_ids and snapshot_seconds < restore.seconds

    def worth_saving_on_the_way(self, slot: Slot, followed: Node) -> bool:
        """Whether to checkpoint a path's latest state, which is free if the policy takes longer to answer."""
        if not (slot.original and slot.step_ids == followed.step_ids):
            return False
        costs, restore = self.costs, self._route(slot, None, followed.step_ids, loading=True)
        return WORTH_A_WAIT * (costs["save"] - costs["think"]) < restore.seconds - costs["load"]

    def save(self, slot: Slot, on_done: Callback) -> None:
        """Start to checkpoint the slot's state in the background, unless it has a checkpoint already."""
        if self.checkpoints and (entry := self.checkpoints.reserve(slot)):
            slot.start(self.checkpoints.save(entry, slot), "save", entry.step_ids, on_done)
