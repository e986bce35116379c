"""The search's interface to its environments: lease one at a node, verify its state, and retry."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from alpha.actions import Action
from alpha.pool.fleet import Fleet, Pin
from alpha.pool.lease import SlotLease
from alpha.pool.prefetcher import Prefetcher
from alpha.pool.slot import Inputs, Slot
from alpha.redaction import describe
from alpha.search.events import Prepared, Restored, Setback, Travel
from alpha.search.node import ChunkId, Node
from alpha.search.protocols import Fault, Lease, Unreachable
from alpha.search.records import Ending, Observation, Proposal, Step
from alpha.search.stopwatch import Stopwatch, now


@dataclass
class _EarlyStep:
    """A child's first step, taken speculatively before all the proposals have arrived."""

    inputs: Inputs
    wanted: bool = True
    started: bool = False
    outcome: Step | None = None


@dataclass
class Pool:
    """Leases a fleet's environments to one search, and closes them on exit.

    `alpha.search.protocols.Pool` documents the methods that a search calls.

    Args:
        fleet: The task's environments and checkpoints.
        emit: Records restores, prefetching and failures.
        prefetcher: Prefetches states. Without it, an environment moves only when the search asks for it.
        stopwatch: Accounts for the time spent starting, restoring, acting and scoring.
        branching: False if the search only ever continues from its current state. An environment that has
            drifted is then used as it is, and one that fails during a step is not replaced.
    """

    fleet: Fleet
    emit: Callable[[Restored | Prepared | Setback], None]
    prefetcher: Prefetcher | None = None
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    branching: bool = True

    def __post_init__(self) -> None:
        self._expanding: Node | None = None
        self._followed: Node | None = None
        self._followed_since = 0.0
        self._early: dict[Slot, _EarlyStep] = {}
        self._slot_freed = asyncio.Event()

    async def __aenter__(self) -> "Pool":
        return self

    async def __aexit__(self, *_: object) -> None:
        self._expanding, slots = None, self.fleet.slots
        jobs = [slot.job.task for slot in slots if slot.job and slot.job.task.cancel()]
        try:
            await asyncio.gather(*jobs, return_exceptions=True)
            closing = (slot.environment.close() for slot in slots if slot.created)
            for outcome in await asyncio.gather(*closing, return_exceptions=True):
                # Raising here would discard the score of a task that has already finished.
                if isinstance(outcome, Exception):
                    self.emit(Setback(what="desktop", problem=f"it did not close: {describe(outcome)}"))
        finally:
            if self.fleet.checkpoints:
                await self.fleet.checkpoints.clear()

    async def start(self) -> Observation:
        """Reset one environment, and return the task's initial observation."""
        slot = self.fleet.slots[0]
        with self.stopwatch.during("starting"):
            await slot.reset()
            observation = await slot.observe()
        slot.mark_original()
        self.fleet.save(slot, self._plan)
        return observation

    async def resume(self, root: Node) -> bool:
        """Like `start`, for a search that has a tree already. Returns whether the root could be restored."""
        slot = self.fleet.slots[0]
        try:
            await self._restore(slot, root, (), trust_original=False)
        except Unreachable:
            return False
        slot.mark_original()
        self.fleet.save(slot, self._plan)
        return True

    @property
    def looks_ahead(self) -> bool:
        return self.prefetcher is not None

    def on_expand(self, node: Node, width: int) -> None:
        self._expanding = node
        if self.fleet.checkpoints:
            self.fleet.checkpoints.on_expand(node)
        if self.prefetcher:
            self.prefetcher.on_expand(width)
        self._plan()

    def on_follow(self, node: Node) -> None:
        self._expanding, self._followed, self._followed_since = None, node, now()
        self.fleet.pins = []
        if (checkpoints := self.fleet.checkpoints) and self.fleet.forks:
            checkpoints.on_expand(node, following=True)
            for slot in self._unreserved():
                if not slot.job and self.fleet.worth_saving_on_the_way(slot, node):
                    self.fleet.save(slot, self._plan)

    def step_early(self, inputs: Inputs) -> None:
        node = self._expanding
        if not node:
            return
        # Leave the original untouched: a later proposal may end the task in this state.
        copies = (slot for slot in self._unreserved() if slot.step_ids == node.step_ids and not slot.original)
        if slot := next((slot for slot in copies if not slot.job), None):
            self._early[slot] = early = _EarlyStep(inputs)
            slot.start(self._step_early(slot, node, early), "step", None, self._plan)

    def on_proposed(self, steps: Sequence[Inputs]) -> None:
        for early in self._early.values():
            early.wanted = early.inputs in steps
            if early.started and not early.wanted:
                self.emit(Prepared(replayed_steps=1))
        self._early = {slot: early for slot, early in self._early.items() if early.wanted}
        if self.prefetcher:
            self.prefetcher.on_proposed()

    def pin(self, nodes: Sequence[Node]) -> None:
        # The node that is being expanded is passed here only when a proposal ends there.
        pins = [Pin(node.step_ids, bool(node.ending) or node is self._expanding) for node in nodes]
        self.fleet.pins = pins[: len(self.fleet.slots) - 1]

    @asynccontextmanager
    async def at(
        self, node: Node, upcoming: Sequence[Action] = (), chunk: ChunkId | None = None
    ) -> AsyncIterator[Lease]:
        """Lease an environment in the node's state. Raises `Unreachable` if none can be restored to it."""
        early_slot = next((slot for slot, early in self._early.items() if early.inputs == upcoming), None)
        early = self._early.pop(early_slot) if early_slot else None
        if following := bool(node is self._followed and chunk and not self._expanding):
            self.fleet.costs.add("think", now() - self._followed_since)
        async with self._acquire(node, early_slot) as slot:
            if outcome := early.outcome if early else None:
                # The early step was taken before its chunk had an id.
                slot.step_ids = [*node.step_ids, chunk] if chunk else None
            else:
                await self._restore(slot, node, upcoming, trust_original=following or not self.branching)
            replace = partial(self._replace, slot, node, chunk)
            try:
                yield SlotLease(slot, chunk, self.stopwatch, outcome, replace)
            except Fault as fault:
                await self._close_failed(slot, fault)
                raise

    async def evaluate(self, node: Node) -> float:
        """The evaluator's score for the path to `node`. Raises `Unreachable` if it cannot be restored."""
        self._expanding, self.fleet.pins = None, []
        # Prefer the original, even if it has drifted: what happened there since is part of the outcome.
        originals = (slot for slot in self.fleet.free() if slot.original and slot.step_ids == node.step_ids)
        async with self._acquire(node, next(originals, None)) as slot:
            await self._restore(slot, node, (), trust_original=True)
            slot.invalidate()
            with self.stopwatch.during("scoring"):
                return await slot.environment.evaluate(node.ending)

    async def keep(self, node: Node) -> None:
        """Checkpoint the node's state, if environments fork. Raises `Unreachable` as `at` does."""
        checkpoints = self.fleet.checkpoints
        if not (checkpoints and checkpoints.portable) or self.fleet.is_saved(node.step_ids):
            return
        checkpoints.on_expand(node)
        async with self._acquire(node, None) as slot:
            await self._restore(slot, node, (), trust_original=True)
            self.fleet.save(slot, self._plan)
            await slot.join()

    async def evaluate_rollout(self, node: Node, roll_out: Callable[[SlotLease], Awaitable[Ending]]) -> float:
        """The evaluator's score for wherever `roll_out` takes a copy of the node. It returns how it ended."""
        async with self._acquire(node, None) as slot:
            await self._restore(slot, node, (), trust_original=False)
            try:
                ending = await roll_out(
                    SlotLease(slot, None, self.stopwatch, None, partial(self._replace, slot, node, None))
                )
                slot.invalidate()
                return await slot.environment.evaluate(ending)
            except Fault as fault:
                await self._close_failed(slot, fault)
                raise

    def _plan(self) -> None:
        """Start whatever background jobs are now possible. This runs after every job and lease."""
        # A checkpoint that has just been written may have unpinned its slot.
        self._slot_freed.set()
        for slot in self.fleet.slots:
            self._save(slot)
        if self._expanding and self.prefetcher:
            self.prefetcher.plan(self._expanding, self._unreserved(), len(self._early), self._plan)

    def _save(self, slot: Slot) -> None:
        idle = not (slot.leased or slot.job or slot in self._early)
        if idle and self._expanding and self.fleet.worth_saving(slot, self._expanding):
            self.fleet.save(slot, self._plan)

    def _unreserved(self) -> list[Slot]:
        return [slot for slot in self.fleet.free() if slot not in self._early]

    @asynccontextmanager
    async def _acquire(self, node: Node, slot: Slot | None) -> AsyncIterator[Slot]:
        """Lease `slot`, or else the free slot that is fastest to `node`, once its job has finished."""
        with self.stopwatch.during("restoring"):
            while not (slot := slot or self.fleet.fastest(self._unreserved(), node.step_ids)):
                self._slot_freed.clear()
                await self._slot_freed.wait()
        slot.leased = True
        try:
            with self.stopwatch.during("restoring"):
                await slot.join()
            yield slot
        finally:
            self.fleet.release(slot)
            self._save(slot)
            self._slot_freed.set()
            # Plan later, so that callers who are waiting for a slot get it before the prefetcher does.
            asyncio.get_running_loop().call_soon(self._plan)

    async def _step_early(self, slot: Slot, node: Node, early: _EarlyStep) -> None:
        # Ignore a failure here. If the search wants this step, it takes it again and sees the error then.
        with suppress(Exception):
            if await self._verify(slot, node, early.inputs, Travel()) and early.wanted:
                early.started = True
                with self.stopwatch.during("acting"):
                    early.outcome = await slot.step(Proposal(actions=early.inputs), None)

    async def _restore(
        self, slot: Slot, node: Node, upcoming: Sequence[Action], *, trust_original: bool
    ) -> None:
        if trust_original and slot.original and slot.step_ids == node.step_ids:
            return
        with self.stopwatch.during("restoring"):
            try:
                await self._bring_verified(slot, node, upcoming)
            except Fault as fault:
                await self._close_failed(slot, fault)
                await self._bring_verified(slot, node, upcoming)

    async def _bring_verified(self, slot: Slot, node: Node, upcoming: Sequence[Action]) -> None:
        """Restore and verify. Give up only after two attempts or more, one of them from a reset."""
        attempts, loading, was_reset = 0, True, False
        while attempts < 2 or not was_reset:
            travel = await self.fleet.bring(slot, node, loading=loading)
            if await self._verify(slot, node, upcoming, travel):
                return
            attempts, was_reset = attempts + 1, was_reset or travel.reset
            # If a state that came from a checkpoint has diverged, do without checkpoints from here on.
            loading = loading and not slot.forked
        raise Unreachable(f"node {node.id} came out differently in {attempts} attempts to restore it")

    async def _verify(self, slot: Slot, node: Node, upcoming: Sequence[Action], travel: Travel) -> bool:
        match = await slot.compare(node.observation, upcoming)
        self.emit(Restored(node=node.id, match=match, **vars(travel)))
        if match == "diverged":
            await self.fleet.mark_diverged(slot)
        return match != "diverged"

    async def _replace(
        self, slot: Slot, node: Node, chunk: ChunkId | None, fault: Fault, taken: Sequence[Step]
    ) -> None:
        """Restart an environment that failed during a lease, and replay the steps taken on that lease."""
        # A search that never restores may be running a task whose steps are not safe to repeat.
        if not self.branching:
            raise fault
        await self._close_failed(slot, fault)
        with self.stopwatch.during("restoring"):
            await self._bring_verified(slot, node, ())
            for step in taken:
                self.emit(Prepared(replayed_steps=1))
                await slot.repeat(step, chunk)
                if await slot.compare(step.observation) == "diverged":
                    raise fault

    async def _close_failed(self, slot: Slot, fault: Fault) -> None:
        self.emit(Setback(what="desktop", problem=describe(fault)))
        slot.invalidate()
        await slot.environment.close()
