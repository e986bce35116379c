"""What an environment may add, so that a person can see why it scored as it did, or use it."""

import asyncio
from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from alpha.record import Record
from alpha.redaction import Redacted

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Check(Record):
    """One comparison that a task's evaluator made, in words."""

    metric: str
    """The name of what compared them."""
    source: Redacted = ""
    """What it looked at, such as a file or a command."""
    expected: Redacted = ""
    """What it was told to expect."""
    found: Redacted = ""
    """What was there."""
    score: float | None = None
    """None if it failed to give one."""
    output: Redacted = ""
    """What it printed, and the traceback if it raised."""


@runtime_checkable
class Explaining(Protocol):
    """What an `Environment` adds so that `alpha replay` can say why it scored as it did."""

    async def explain(self) -> Sequence[Check]:
        """Every check, even those that scoring skipped. It follows `evaluate`, even if that raised."""


class Viewable(Protocol):
    """What an `Environment` adds for `alpha open`, if its `Platform` is `viewable`."""

    async def connect_vnc(self) -> Streams:
        """A new connection to a VNC server that shows the desktop, and asks for no password."""
