"""Send a request until it is answered, through rate limits and outages."""

import asyncio
import logging
import random
from asyncio import sleep
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from alpha.errors import Halt
from alpha.models.chat import ModelError, Refused, Unavailable
from alpha.models.rate_limiter import RateLimiter
from alpha.models.settings import ModelSpec
from alpha.search.stopwatch import now

T = TypeVar("T")

FIRST_WAIT, LONGEST_WAIT = 0.5, 60
# Shorter waits are routine, and are not announced.
QUIET_SECONDS = 5
# A call that is still unanswered after this long is announced.
SLOW_SECONDS = 120
# A request that has met this many timeouts or internal errors may itself be their cause.
SUSPECT_AFTER = 3

_LOG = logging.getLogger(__name__)


class TimedOut(ModelError):
    """No reply came in time. The provider may have billed the request all the same."""


@dataclass
class Retries:
    """The attempts at one request."""

    spec: ModelSpec
    limiter: RateLimiter
    greet: Callable[[], Awaitable[None]]
    timeout: float
    outage_minutes: float
    resend: Callable[[TimedOut], bool]
    """Accounts for a request that timed out, and returns whether another may be sent."""
    cancelled: Callable[[], None]
    """Accounts for a request that was cancelled in flight."""

    async def send(self, request: Callable[[], Awaitable[T]]) -> T:
        """Raises `ModelError` if this request cannot be answered, and `Halt` if the provider stays down."""
        deadline, failures, suspicious, server_works = None, 0, 0, False
        while True:
            try:
                async with self.limiter.request(self.spec):
                    return await self._in_time(request)
            except (Unavailable, TimedOut) as error:
                failure = error
            if isinstance(failure, TimedOut) or failure.status == 500:
                if server_works:
                    raise failure if isinstance(failure, TimedOut) else Refused(str(failure))
                server_works = (suspicious := suspicious + 1) >= SUSPECT_AFTER and await self._server_works()
            if isinstance(failure, TimedOut) and not self.resend(failure):
                raise failure
            deadline = deadline or now() + 60 * self.outage_minutes
            await self._wait(failure, failures, deadline)
            failures += 1

    async def _in_time(self, request: Callable[[], Awaitable[T]]) -> T:
        notice = "%s has not answered a call in %d s. It is given %g s.", self.spec.model, SLOW_SECONDS
        slow = asyncio.get_running_loop().call_later(SLOW_SECONDS, _LOG.warning, *notice, self.timeout)
        try:
            return await asyncio.wait_for(request(), self.timeout)
        except TimeoutError:
            _LOG.warning("%s", message := f"{self.spec.model} gave no answer within {self.timeout:g} s")
            raise TimedOut(message) from None
        except asyncio.CancelledError:
            self.cancelled()
            raise
        finally:
            slow.cancel()

    async def _server_works(self) -> bool:
        try:
            await asyncio.wait_for(self.greet(), self.timeout)
        except (Unavailable, TimeoutError):
            return False
        except ModelError:
            pass  # A refusal is an answer too.
        return True

    async def _wait(self, failure: ModelError, failures: int, deadline: float) -> None:
        asked = failure.retry_after if isinstance(failure, Unavailable) else 0
        if (left := deadline - now()) <= 0 or asked > left:
            limit = f"outage_minutes, which is {self.outage_minutes:g}"
            state = f"asks for a wait of {asked:.0f} s, beyond" if left > 0 else "has been unavailable for"
            raise self.limiter.halt(f"a provider {state} {limit} ({str(failure).rstrip('.')})")
        backoff = min(FIRST_WAIT * 2 ** min(failures, 10), LONGEST_WAIT) * random.uniform(0.75, 1)
        if (seconds := asked if asked > 0 else min(backoff, left)) >= QUIET_SECONDS:
            self.limiter.announce(
                f"{failure} Trying again in {seconds:.0f} s, for up to {left / 60:.0f} min more."
            )
        # The run may halt meanwhile, for another reason.
        until = now() + seconds
        while (remaining := until - now()) > 0:
            await sleep(min(remaining, QUIET_SECONDS))
            if self.limiter.halted:
                raise Halt(self.limiter.halted)
