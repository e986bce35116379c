"""An event loop whose clock jumps to the next timer, so that hours of waiting take no time."""

import asyncio
import selectors


class _Jumping(selectors.DefaultSelector):
    now, spins = 0.0, 0

    def select(self, timeout=None):
        self.spins = 0 if timeout else self.spins + 1
        assert self.spins < 10_000, "something loops without ever waiting"
        assert timeout is not None, "everything waits, and nothing will ever happen"
        self.now += timeout
        return []


def simulate(coroutine):
    """Run it on a simulated clock. It must use no thread and no socket."""
    selector = _Jumping()
    loop = asyncio.SelectorEventLoop(selector)
    loop.time = lambda: selector.now
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        return runner.run(coroutine)
