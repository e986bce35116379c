"""One task's checkpoints, kept within a disk budget by evicting the least needed."""

import asyncio
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import pairwise
from typing import cast

from alpha.envs.backend import Checkpoint, Forkable
from alpha.pool.slot import Slot, is_prefix
from alpha.redaction import describe
from alpha.search.events import Setback
from alpha.search.node import Node, StepIds

# After this many consecutive failures, assume that the desktop cannot be checkpointed and stop trying.
MAX_FAILURES = 3
# A checkpoint's size is unknown until it is written, so reserve this multiple of the largest so far.
GROWTH = 1.25
# While one path is followed, so many of the latest are kept. Further back, a gap may be as long as its age.
RECENT = 16


@dataclass(eq=False)
class Entry:
    """A checkpoint of one state. It is pending, with no `checkpoint` yet, until `ready` is set."""

    step_ids: StepIds
    owner: Slot | None
    """The only slot that can load it, or None if any slot can."""
    reserved: float = 0
    checkpoint: Checkpoint | None = None
    ready: asyncio.Event = field(default_factory=asyncio.Event)
    readers: int = 0
    judged: bool = False
    """Whether the search has judged this state yet. Until then, the entry is not evicted."""

    @property
    def size(self) -> float:
        return self.checkpoint.size if self.checkpoint else self.reserved


@dataclass
class Checkpoints:
    """Saves, loads and evicts the checkpoints of one task.

    Args:
        portable: Whether any environment can load a checkpoint. If not, each is a snapshot of one VM.
        budget: The most disk space to use, in bytes.
        likely: Returns the nodes that the search may need. The first is the one that it would submit now,
            and the rest follow from the most likely to the least.
        emit: Records a failure to save or load.
    """

    portable: bool
    budget: float
    likely: Callable[[], Sequence[Node]]
    emit: Callable[[Setback], None]

    def __post_init__(self) -> None:
        self._entries: list[Entry] = []
        self._expanding: StepIds = []
        self._following = False
        self._rejected: list[StepIds] = []
        self._largest = 0
        self._failures = 0
        self._evicting = asyncio.Lock()
        # Leave one core to encode the judge's images, which the search waits for. VM snapshots are
        # disk-bound, so they need no limit.
        cores = max((os.cpu_count() or 1) - 1, 1)
        self._writers = asyncio.Semaphore(cores) if self.portable else nullcontext()

    def nearest(self, goal: StepIds, slot: Slot | None = None) -> Entry | None:
        """The deepest entry on the path to `goal` that `slot` can load. It may still be pending."""
        usable = (e for e in self._entries if e.owner in (None, slot) and is_prefix(e.step_ids, goal))
        return max(usable, key=lambda entry: len(entry.step_ids), default=None)

    def holds(self, step_ids: StepIds) -> bool:
        """Whether exactly this state has been written to disk, and any environment can load it."""
        entry = self.nearest(step_ids)
        return entry is not None and entry.step_ids == step_ids and entry.checkpoint is not None

    def reserve(self, slot: Slot) -> Entry | None:
        """Add a pending entry for the slot's state. Returns None if it has one, or should not be saved."""
        if slot.step_ids is None or slot.outputs_differ:
            return None
        if slot.step_ids in self._rejected or self._failures >= MAX_FAILURES:
            return None
        if (earlier := self.nearest(slot.step_ids, slot)) and earlier.step_ids == slot.step_ids:
            return None
        self._entries.append(entry := Entry(slot.step_ids, None if self.portable else slot))
        return entry

    def on_expand(self, node: Node, *, following: bool = False) -> None:
        """Note that `node` is being expanded, which means that every existing node has been judged."""
        self._expanding, self._following = node.step_ids, following
        # Only this node may be tried again. Other rejected states would evict more useful checkpoints.
        self._rejected = [step_ids for step_ids in self._rejected if step_ids != node.step_ids]
        for entry in self._entries:
            entry.judged = True

    async def save(self, entry: Entry, slot: Slot) -> None:
        """Write a pending entry. A failure is recorded, not raised."""
        try:
            async with self._writers:
                written = await self._write(entry, slot)
            if not written:
                self._rejected.append(entry.step_ids)
                await self.drop(entry)
        except Exception as error:  # noqa: BLE001 - The state can still be restored by replay.
            self._failures += 1
            self._rejected.append(entry.step_ids)
            await self.drop(entry)
            self.emit(Setback(what="checkpoint", problem=describe(error)))
        finally:
            entry.ready.set()
        # Each snapshot is as large as the VM's memory, so keep only a VM's first and latest.
        for old in [other for other in self._entries if other.owner is slot][1:-1]:
            await self.drop(old)
        for old in self._too_dense() if self._following else ():
            await self.drop(old)

    async def load(self, entry: Entry, slot: Slot) -> bool:
        """Load the entry into the slot, and return whether that worked. If not, the entry is dropped."""
        await entry.ready.wait()
        if entry.checkpoint is None:
            await self.drop(entry)
            return False
        slot.invalidate()
        entry.readers += 1
        try:
            with slot.costs.timing("load"):
                await cast(Forkable, slot.environment).restore(entry.checkpoint)
        except Exception as error:  # noqa: BLE001 - The state can still be restored by replay.
            await self.drop(entry)
            self.emit(Setback(what="fork", problem=describe(error)))
            return False
        finally:
            entry.readers -= 1
        slot.step_ids, slot.forked, slot.outputs_differ = entry.step_ids, True, False
        return True

    async def drop(self, entry: Entry) -> None:
        checkpoint, entry.checkpoint = entry.checkpoint, None
        if entry in self._entries:
            self._entries.remove(entry)
        if checkpoint:
            await checkpoint.discard()

    async def clear(self) -> None:
        await asyncio.gather(*map(self.drop, list(self._entries)))

    def _too_dense(self) -> list[Entry]:
        """Of the older entries: those beside the path, and those that would leave only a small gap in it."""
        present, best = len(self._expanding), self.nearest(self.likely()[0].step_ids)
        older = [e for e in self._entries[:-RECENT] if e.checkpoint and not e.readers and e is not best]
        on_path = [entry for entry in self._entries if is_prefix(entry.step_ids, self._expanding)]
        on_path.sort(key=lambda entry: len(entry.step_ids))
        kept = on_path[:1]
        for entry, following in pairwise(on_path[1:]):
            start, end = len(kept[-1].step_ids), len(following.step_ids)
            kept += [entry] * (end - start > present - end or present - end < RECENT)
        return [entry for entry in older if entry not in (*kept, *on_path[-1:])]

    async def _write(self, entry: Entry, slot: Slot) -> bool:
        """Returns False if the checkpoint does not fit the budget, or too many saves have failed."""
        expected = min(self._largest * GROWTH, self.budget)
        if self._failures >= MAX_FAILURES or not await self._make_room(entry, expected):
            return False
        with slot.costs.timing("save"):
            entry.checkpoint = await cast(Forkable, slot.environment).checkpoint()
        if (size := entry.checkpoint.size) > self.budget:
            raise OSError(f"it takes {size / 1e9:.2f} GB, which is more than checkpoint_gb")
        self._largest, self._failures = max(self._largest, size), 0
        return await self._make_room(entry, 0)

    async def _make_room(self, entry: Entry, reserve: float) -> bool:
        """Evict others until `entry` fits with `reserve` more bytes. Returns False if it cannot."""

        def excess() -> float:
            return reserve + sum(other.size for other in self._entries) - self.budget

        async with self._evicting:
            # Where checkpoints share their content, an eviction may free less than the evicted one's size.
            while excess() > 0:
                evictable = [e for e in self._eviction_order() if e is not entry and not e.readers]
                if sum(other.size for other in evictable) < excess():
                    return False
                await self.drop(evictable[0])
            entry.reserved = reserve
            return True

    def _eviction_order(self) -> Iterable[Entry]:
        """The entries that may be evicted, in order. Each ranks as the likeliest node that would load it."""
        needed = dict.fromkeys(self.nearest(node.step_ids) for node in self.likely())
        order = [*(entry for entry in self._entries if entry not in needed), *reversed(needed)]
        protected = (self.nearest(self._expanding), next(iter(needed), None))
        return (e for e in order if e and e.judged and e.checkpoint and e not in protected)
