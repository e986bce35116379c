"""Run blocking code from a coroutine, and a coroutine from blocking code."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeVar

T = TypeVar("T")


async def despite_cancellation(job: Callable[..., T], *arguments: object) -> T:
    """Run `job` on a thread even if the caller is cancelled, as stopping a machine requires.

    A cancelled `asyncio.to_thread` drops a job that no thread has started yet.
    """
    return await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, job, *arguments))


def in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def run_anywhere(coroutine: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, which is moved to another thread where this one has a loop, as a notebook's has."""
    return run_blocking(coroutine) if in_event_loop() else asyncio.run(coroutine)


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, but it also works on a thread that is already running an event loop."""
    with closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1) as thread:
        task = loop.create_task(coroutine)
        try:
            return thread.submit(loop.run_until_complete, task).result()
        finally:
            # After Ctrl-C, only the coroutine's clean-up is waited for.
            loop.call_soon_threadsafe(task.cancel)
