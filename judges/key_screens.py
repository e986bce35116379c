"""The earlier screens that a judge most needs in order to believe a done."""

import functools
import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from alpha.search.records import Path, Screenshot

# The most that a judge is shown of one path.
KEY_SCREENS = 4
# Only this many of the latest steps are looked at.
STEPS = 50
THUMBNAIL = 192, 108
# Of the screen. A caret, a clock or a highlight is less.
LEAST_SHARE = 0.003


def key_screens(path: Path, most: int, start: int = 0) -> list[int]:
    """Up to `most` indices of the path's observations, in order, from `start` on and without the last.

    They are the first screen, and those with the most that the next step took out of sight for good, such as
    a dialog just before it was confirmed.
    """
    screens = [each.screenshot for each in path.observations]

    def lost_from_sight(index: int) -> float:
        then, following, last = (_thumbnail(screens[at]) for at in (index, index + 1, -1))
        return float(((then != following) & (then != last)).mean())

    shares = {at: lost_from_sight(at) for at in range(max(start, len(screens) - STEPS), len(screens) - 1)}
    ranked = sorted((at for at in shares if shares[at] >= LEAST_SHARE), key=lambda at: (-shares[at], -at))
    # Equal screens are shown once.
    distinct: dict[Screenshot, int] = {screens[-1]: -1}
    for at in (*[0] * (start == 0), *ranked):
        distinct.setdefault(screens[at], at)
    return sorted([*distinct.values()][1 : 1 + max(most, 0)])


@functools.lru_cache(maxsize=256)
def _thumbnail(screenshot: Screenshot) -> NDArray[np.uint8]:
    image = Image.open(io.BytesIO(screenshot.png)).convert("L")
    return np.asarray(image.resize(THUMBNAIL, Image.Resampling.BOX))
