"""The benchmarks use the project's inner parts, and must keep up with them."""

import pkgutil
from importlib import import_module

import pytest

import benchmarks
from benchmarks import lookahead


@pytest.mark.heavy
def test_each_can_be_imported():
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    assert "restores" in names
    for name in names:
        assert import_module(f"benchmarks.{name}").__doc__


def test_look_ahead_grows_the_trees_of_replay_in_less_simulated_time():
    (slow, _, replayed), (fast, _, trees) = (
        lookahead.measure(lookahead.Setting(way=way), lookahead.TASKS[:2]) for way in ("replay", "look-ahead")
    )
    assert (trees, fast < slow) == (replayed, True)
