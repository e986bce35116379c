import asyncio

import pytest

import alpha
from alpha import Step
from alpha.actions import Type
from alpha.pool import pool as pools
from alpha.pool.fleet import Fleet
from alpha.search.protocols import Unreachable
from tests import toy


def typed(letter, text):
    return Step(proposal=toy.proposal(letter), observation=toy.screen(text)), 0.5


ROOT, A, B, AC = toy.tree((0, [typed("a", "a"), typed("b", "b")]), (1, [typed("c", "ac")])).nodes


class Pool(pools.Pool):
    def __init__(self, size=1, kind=toy.Line):
        self.lines, self.restores = [], []
        super().__init__(
            Fleet(lambda: self.lines.append(kind("ac")) or self.lines[-1], size), self.restores.append
        )

    async def visit(self, node, *letters, making=None):
        async with self.at(node, (), making and making.chunk) as lease:
            return [
                toy.shown((await lease.step(toy.step(letter).proposal)).observation) for letter in letters
            ]

    @property
    def costs(self):
        return [(restore.reset, restore.replayed_steps, restore.match) for restore in self.restores]


async def test_an_environment_on_the_path_is_reused_and_still_checked():
    pool = Pool(size=3)
    await pool.start()
    await pool.visit(ROOT, "a", making=A)
    await pool.visit(A)
    await pool.visit(AC)
    assert pool.costs == [(False, 0, "exact"), (False, 0, "exact"), (False, 1, "exact")]
    assert [line.log for line in pool.lines] == [["reset", "a", "c"]]


async def test_another_branch_is_reached_by_reset_and_replay():
    pool = Pool()
    await pool.visit(B)
    assert await pool.visit(AC, "d") == ["acd"]
    assert pool.lines[0].log == ["reset", "b", "reset", "a", "c", "d"]


async def test_the_environment_furthest_along_the_path_is_taken():
    pool = Pool(size=2)
    async with pool.at(ROOT), pool.at(A):
        pass
    await pool.visit(AC)
    assert pool.costs[-1] == (False, 1, "exact")


async def test_an_equal_screen_does_not_imply_an_equal_state():
    pool = Pool()
    await pool.visit(A, ".")
    await pool.visit(A)
    assert pool.costs[-1] == (True, 1, "exact")


async def test_an_environment_that_drifted_is_counted_and_restored_again():
    pool = Pool()
    await pool.visit(A)
    pool.lines[0].text = "a pop-up"
    assert await pool.visit(A, "z") == ["az"]
    assert pool.costs[1:] == [(False, 0, "diverged"), (True, 1, "exact")]


async def test_a_diverged_environment_is_never_leased():
    class Drifts(toy.Line):
        async def reset(self):
            self.text = "?"

    pool = Pool(kind=Drifts)
    with pytest.raises(Unreachable):
        await pool.visit(A, "z")
    assert pool.costs == [(True, 1, "diverged")] * 2
    assert "z" not in pool.lines[0].log


async def test_a_lease_cannot_score_and_a_scored_environment_is_reset():
    pool = Pool()
    async with pool.at(AC) as lease:
        assert [name for name in dir(lease) if not name.startswith("_")] == ["act", "begin", "step"]
    assert await pool.evaluate(AC) == 1
    await pool.visit(AC)
    assert pool.lines[0].log == ["reset", "a", "c", "evaluate", "reset", "a", "c"]


async def test_more_siblings_than_environments_take_turns():
    class Slow(toy.Line):
        async def act(self, actions, seen):
            await asyncio.sleep(0)
            await super().act(actions)

    pool = Pool(size=2, kind=Slow)
    assert await asyncio.gather(*(pool.visit(A, letter) for letter in "wxyz")) == [
        ["aw"],
        ["ax"],
        ["ay"],
        ["az"],
    ]
    assert len(pool.lines) == 2


async def test_a_crash_closes_every_environment():
    with pytest.raises(OSError, match="crashed"):
        async with Pool(size=2) as pool, pool.at(B):
            await pool.visit(A, "!")
    assert [line.log[-1] for line in pool.lines] == ["close", "close"]


async def test_a_task_keeps_its_score_if_its_desktop_fails_to_close(monkeypatch, tmp_path):
    async def close(self):
        raise OSError("it is stuck")

    monkeypatch.setattr(toy.Line, "close", close)
    config = alpha.Config(**toy.SETTINGS, out=tmp_path / "run")
    [task] = (await alpha.run_async(toy.write_tasks(tmp_path / "toys", "ab"), config)).tasks
    assert (task.score, task.setbacks) == (1, ("desktop: it did not close: it is stuck",))


async def test_the_desktop_that_took_a_path_is_scored_however_it_has_drifted():
    pool = Pool()
    await pool.visit(A, "c", making=AC)
    pool.lines[0].text = "a pop-up"
    assert await pool.evaluate(AC) == 0
    assert pool.lines[0].log == ["reset", "a", "c", "evaluate"]


async def test_a_replay_is_told_what_each_step_saw_and_what_comes_next():
    told = []

    class Listens(toy.Line):
        async def act(self, actions, seen=None):
            told.append(toy.shown(seen))
            await super().act(actions)

        async def compare(self, recorded, upcoming):
            told.append(upcoming)
            return "exact"

    async with Pool(kind=Listens).at(AC, [Type(text="d")]):
        assert told == ["", "a", [Type(text="d")]]
