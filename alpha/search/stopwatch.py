"""Where a search's time goes."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, get_args

Activity = Literal["reflecting", "proposing", "judging", "acting", "scoring", "starting", "restoring"]


def now() -> float:
    """By the event loop's clock, which a simulation can replace."""
    return asyncio.get_running_loop().time()


class Stopwatch:
    """Each moment goes to one activity: of those under way, the first in the order of `Activity`.

    So "restoring" is only the time in which the search waited for an environment and for nothing else.
    """

    def __init__(self) -> None:
        self.seconds: dict[Activity, float] = dict.fromkeys(get_args(Activity), 0.0)
        self._under_way = dict.fromkeys(self.seconds, 0)
        self._since = 0.0

    @contextmanager
    def during(self, activity: Activity) -> Iterator[None]:
        self._change(activity, 1)
        try:
            yield
        finally:
            self._change(activity, -1)

    def _change(self, activity: Activity, by: int) -> None:
        since, self._since = self._since, now()
        for first, count in self._under_way.items():
            if count:
                self.seconds[first] += self._since - since
                break
        self._under_way[activity] += by
