"""Limits on all of a run's model calls: each provider's rate, the spending cap, and halting the run."""

import asyncio
import logging
import math
import sys
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from alpha.errors import Halt
from alpha.models.chat import AccountError
from alpha.models.settings import CallLimits, ModelSpec
from alpha.redaction import describe
from alpha.search.budget import Spent
from alpha.search.calls import Called, CallKey, Cancelled, Role
from alpha.search.stopwatch import now

# When one role's calls fail in this many tasks with no success between, the tasks are not to blame.
MAX_FAILING = 3
ANNOUNCE_SECONDS = 30


class _Provider:
    def __init__(self, settings: CallLimits) -> None:
        self.in_flight = asyncio.Semaphore(settings.parallel_calls or sys.maxsize)
        self._gap = 60 / (settings.calls_per_minute or math.inf)
        self._due = -math.inf

    async def pace(self) -> None:
        self._due = max(self._due + self._gap, now())
        await asyncio.sleep(self._due - now())


class RateLimiter:
    def __init__(self, settings: CallLimits) -> None:
        self.spent = Spent()
        self.halted: str | None = None
        """Why, once the run has to stop."""
        self._settings = settings
        self._providers = defaultdict[tuple[str, str | None], _Provider](lambda: _Provider(settings))
        self._failing = defaultdict[Role, set[str]](set)
        self._announced = -math.inf

    def count(self, call: Called | Cancelled) -> None:
        if isinstance(call, Cancelled):
            self.spent.tokens += call.estimate.tokens
            self.spent.dollars += call.estimate.dollars
        elif not call.cached:
            self.spent.add(call)

    def halt(self, reason: str) -> Halt:
        """Allow no more calls. The first reason given is the one that is reported."""
        self.halted = self.halted or reason
        return Halt(self.halted)

    def admit(self) -> None:
        """Raise `Halt` unless more may be spent."""
        for name, spent in (("cap_dollars", self.spent.dollars), ("cap_tokens", self.spent.tokens)):
            if (cap := getattr(self._settings, name)) and spent >= cap:
                self.halt(f"it has reached {name}, which is {cap:,}")
        if self.halted:
            raise Halt(self.halted)

    def announce(self, waiting: str) -> None:
        """Many calls wait for the same outage, and it is mentioned only now and then."""
        if now() - self._announced >= ANNOUNCE_SECONDS:
            self._announced = now()
            logging.getLogger(__name__).warning("%s", waiting)

    def note_outcome(self, key: CallKey, failure: Exception | None) -> None:
        """Raises `Halt` for a failure that every task is likely to meet."""
        if not failure:
            self._failing.pop(key.role, None)
            return
        self._failing[key.role].add(key.task)
        if len(self._failing[key.role]) >= MAX_FAILING:
            raise self.halt(
                f"the {key.role}'s calls failed in {MAX_FAILING} tasks in a row ({describe(failure)})"
            )

    @asynccontextmanager
    async def request(self, spec: ModelSpec) -> AsyncIterator[None]:
        """Around each request that is sent."""
        provider = self._providers[spec.provider, spec.base_url]
        async with provider.in_flight:
            await provider.pace()
            self.admit()
            try:
                yield
            except AccountError as error:
                raise self.halt(f"the key or the account was refused ({error})") from None
            except Halt as halt:
                raise self.halt(str(halt)) from None
