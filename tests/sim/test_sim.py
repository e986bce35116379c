from random import Random
from statistics import fmean, stdev

import pytest

from alpha import InputError
from alpha.actions import Type
from alpha.sim.backend import LongSimBackend, suite
from alpha.sim.settings import SimSettings
from alpha.sim.world import KINDS, State, World


def after(*words):
    return State().after([Type(text=word) for word in words])


def test_the_settings_are_those_that_were_fixed_before_any_tuning():
    assert list(SimSettings().model_dump().values()) == [4, 15, 0.2, 0.3, 0.1, 0.5, 0.05, 0.05, 0.1, 0, 0]
    assert LongSimBackend.defaults == {"sim_min_depth": 100, "sim_max_depth": 300, "sim_hard_steps": 0.015}
    assert KINDS["sim-long"] == ((0.97, 1), 0.55, 0.2)


def test_a_stray_step_can_be_undone_and_a_fatal_one_cannot():
    world = World("t", SimSettings(sim_min_depth=2, sim_max_depth=2))
    assert world.solved(after("next", "stray0", "undo", "next"))
    assert not world.solved(after("next", "fatal0", "undo", "next"))
    assert not world.solved(after("next", "stray0", "next"))
    assert not world.solved(after("next", "next", "next"))


def test_fresh_noise_differs_between_calls_and_lasting_noise_between_tasks():
    def scores(tasks, **noise):
        settings = SimSettings(sim_min_depth=10, sim_max_depth=10, **noise)
        return [World(task, settings).perceive(State(5), False, Random(n), 0) for n, task in enumerate(tasks)]

    same, different = ["t"] * 500, [str(n) for n in range(500)]
    assert len(set(scores(same, sim_noise=0))) == 1
    for spread in (scores(same, sim_lasting_noise=0), scores(different, sim_noise=0)):
        assert (fmean(spread), stdev(spread)) == pytest.approx((0.45, 0.05), abs=0.007)


def test_outliers_are_wrong_states_that_look_finished():
    world = World("t", SimSettings(sim_outliers=1, sim_noise=0, sim_lasting_noise=0))
    assert [world.perceive(state, False, Random(0), 0) for state in (State(), after("stray0"))] == [0.1, 0.95]


def test_a_policy_that_always_repeats_itself_gives_one_proposal():
    def distinct(repetition):
        world = World("t", SimSettings(sim_repetition=repetition, sim_hard_steps=1))
        return len({world.propose(State(), Random(n)) for n in range(50)})

    assert distinct(1) == 1 < distinct(0)


def test_a_suite_is_a_count_or_a_range():
    assert [spec.task.id for spec in (*suite("2"), *suite("7-8"))] == ["sim-1", "sim-2", "sim-7", "sim-8"]


@pytest.mark.parametrize("argument", ["", "0", "-3", "five", "9-8", "100001", "9" * 5000])
def test_any_other_is_refused(argument):
    with pytest.raises(InputError, match="Write sim:N"):
        suite(argument)
