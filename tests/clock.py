"""An event loop whose clock jumps to the next timer, so that hours of waiting take no time."""

import asyncio
import selectors


class _Jumping(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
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
