"""Write a journal while its search goes on."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress

from alpha.search.calls import Called
from alpha.store.history import Event
from alpha.store.journal import Journal

Saving = Callable[[], AbstractContextManager[None]]


class JournalWriter:
    """Appends in order, on a thread, so that the event loop never waits for the disk.

    Args:
        journal: The file to append to.
        announce: Is called with each event in order, and with a `Called` only once it is on disk.
        saving: Surrounds each write, and may raise another exception for its failure. No write follows one.
    """

    def __init__(self, journal: Journal, announce: Callable[[Event], None], saving: Saving) -> None:
        self._journal, self._announce, self._saving = journal, announce, saving
        self._thread = ThreadPoolExecutor(1)
        self._last: Future[None] = self._thread.submit(lambda: None)
        self._unannounced: deque[tuple[Event, Future[None]]] = deque()

    def append(self, event: Event) -> None:
        self._last = self._thread.submit(self._write, event, self._last)
        self._unannounced.append((event, self._last))
        self._announce_ready()

    async def flush(self) -> None:
        """Wait until every event so far is on disk."""
        if not (last := self._last).done():
            # Unlike a plain await, this does not cancel the write if the search is cancelled.
            await asyncio.wait([asyncio.wrap_future(self._thread.submit(lambda: None))])
        last.result()
        self._announce_ready()

    def close(self) -> None:
        """Like `flush`, but it blocks, so a task that is being cancelled can call it.

        An event is still unannounced only if the task failed or was cancelled. An exception from `announce`
        is dropped here, so that the first cause is the one recorded.
        """
        self._thread.shutdown()
        self._last.result()
        while self._unannounced:
            with suppress(Exception):
                self._announce_ready()

    def _announce_ready(self) -> None:
        while self._unannounced:
            event, written = self._unannounced[0]
            if isinstance(event, Called) and (not written.done() or written.exception()):
                return
            self._announce(self._unannounced.popleft()[0])

    def _write(self, event: Event, previous: Future[None]) -> None:
        previous.result()
        with self._saving():
            self._journal.append(event, durably=isinstance(event, Called) and not event.free, moving=True)
