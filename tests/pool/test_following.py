"""Checkpoints while `long` follows one path."""

from dataclasses import dataclass
from itertools import pairwise

from alpha import Verdict
from tests import toy
from tests.pool.bench import Bench, Copy


@dataclass
class Walker(Bench):
    """It types an a at each step, but for an x at its first try after 293."""

    strategy: str = "long"
    way: str = "fork"
    budget: float = 1e9

    async def propose(self, call, path, reflection):
        await self.wait("call")
        self.kept = [len(path.steps) - len(copy.text) for copy in self.disk]
        return toy.proposal("x" if len(path.steps) == 293 and not call.siblings else "a")

    async def judge(self, call, path, chunks):
        await self.wait("call")
        return [Verdict(score=0.1 if "x" in toy.shown(path.then(c).observation) else 0.9) for c in chunks]


SETTINGS = {"iterations": 400, "max_steps": 300}


def test_checkpoints_are_dense_near_the_present_and_sparse_behind_and_cost_no_time():
    bench, without = (Walker(settings=SETTINGS, way=way).run() for way in ("fork", "replay"))
    assert bench.scored == without.scored == "a" * 300
    assert [(each.node, each.forked, each.replayed_steps) for each in bench.of("restored")] == [
        (293, True, 0)
    ]
    ages = sorted(age for age in bench.kept if age >= 0)
    assert {*range(12)} <= {*ages}
    assert all(older <= 2 * newer + 2 for newer, older in pairwise(ages))
    assert (ages[-1], bench.peak <= 32 * Copy.size) == (299, True)
    # Without forks, going back takes a reset and 293 steps.
    assert without.elapsed - bench.elapsed == 30 + 293 * 2 - 1


def test_a_quick_policy_seldom_waits_for_a_slow_checkpoint():
    bench = Walker(settings=SETTINGS, seconds={"call": 0, "checkpoint": 6}).run()
    assert bench.scored == "a" * 300
    assert 15 < bench.done["checkpoint"] < 30
