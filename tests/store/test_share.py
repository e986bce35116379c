from random import Random

import pytest

from alpha.store.share import Share
from alpha.store.statistics import wilson


@pytest.mark.parametrize("alike", [0.2, 2, 1000], ids=["tasks differ much", "somewhat", "not at all"])
@pytest.mark.parametrize("tasks", [5, 30])
def test_the_interval_covers_the_true_share_although_values_are_clustered_by_task(tasks, alike):
    random, truth, held, widths = Random(0), 0.7, 0, 0
    for _ in range(1000):
        chances = [random.betavariate(alike * truth, alike * (1 - truth)) for _ in range(tasks)]
        share = Share.of(
            (task, random.random() < p)
            for task, p in enumerate(chances)
            for _ in range(random.randint(1, 12))
        )
        held += share.interval[0] <= truth <= share.interval[1]
        widths += share.interval[1] - share.interval[0]
    low, high = wilson(truth, tasks)
    assert held >= 920
    assert widths / 1000 < 1.25 * (high - low)


def test_no_values_give_no_share():
    assert Share.of([]) is None
