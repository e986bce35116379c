"""Look-ahead, early steps and checkpoints. Times are those of a simulated clock."""

import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alpha import Verdict
from tests import toy
from tests.pool.bench import Bench, Copy, SlowLine

WORDS = tuple("abcdefghijklmnopqrstuvwxyz")


def spelled(node):
    return "".join(action.text for step in node.path.steps for action in step.proposal.inputs)


@given(
    st.builds(
        Bench,
        envs=st.integers(1, 7),
        way=st.sampled_from(["replay", "fork", "snapshot"]),
        look_ahead=st.booleans(),
        budget=st.sampled_from([100, 350, 10_000]),
        jitter=st.integers(0, 1000),
        settings=st.fixed_dictionaries(
            {
                "seed": st.integers(0, 50),
                "chunk": st.integers(1, 2),
                "preset": st.sampled_from(["paper", "adaptive"]),
            }
        ),
    )
)
@pytest.mark.slow
def test_the_tree_depends_on_neither_the_restore_method_nor_timing(bench):
    plain = Bench(envs=1, look_ahead=False, settings=bench.settings).run()
    assert bench.run().shape == plain.shape
    assert all(toy.shown(node.observation) == spelled(node) for node in bench.tree.nodes)
    assert bench.scored == spelled(bench.chosen)
    assert (bench.of("setback"), bench.disk) == ([], [])
    assert bench.way != "fork" or bench.peak <= bench.budget
    assert len(bench.lines) <= bench.envs
    assert {line.log[-1] for line in bench.lines} == {"close"}
    assert (1 + bench.tree.spent.resets, bench.tree.spent.steps) == (bench.done["reset"], bench.done["act"])
    assert sum(getattr(event, "forked", 0) for event in bench.events) == bench.done["fork"]


class DropsKeys(SlowLine):
    """It loses a third of what it is sent, in replays too."""

    async def act(self, actions, seen=None):
        await self.work("act")
        if random.Random(f"{self.bench.jitter} {self.bench.done['act']}").random() > 1 / 3:
            await toy.Line.act(self, actions)


@given(
    st.builds(
        Bench,
        line=st.just(DropsKeys),
        dedup=st.booleans(),
        words=st.sampled_from(["a", "ab", ("a", "a", "a", "b", "DONE")]),
        envs=st.integers(1, 7),
        way=st.sampled_from(["replay", "fork", "snapshot"]),
        look_ahead=st.booleans(),
        budget=st.sampled_from([100, 350, 10_000]),
        jitter=st.integers(0, 1000),
        strategy=st.sampled_from(["mcts", "best-first", "best-of-n"]),
        settings=st.fixed_dictionaries(
            {
                "seed": st.integers(0, 50),
                "chunk": st.integers(1, 2),
                "iterations": st.integers(1, 8),
                "max_steps": st.integers(1, 4),
                "preset": st.sampled_from(["paper", "adaptive"]),
            }
        ),
    )
)
@settings(max_examples=300)
@pytest.mark.slow
def test_on_unreliable_desktops_the_state_that_is_scored_is_the_chosen_nodes(bench):
    bench.run()
    assert bench.scored == toy.shown(bench.chosen.observation) or (
        bench.scored is None and bench.of("restored")[-1].match == "diverged"
    )


@pytest.mark.parametrize("way", ["replay", "fork"])
@pytest.mark.parametrize("faulty", [1, 2])
def test_of_two_siblings_that_typed_the_same_the_chosen_ones_desktop_is_scored(way, faulty):
    class DropsOne(SlowLine):
        async def act(self, actions, seen=None):
            self.bench.done["sent"] += 1
            await super().act(() if self.bench.done["sent"] == faulty else actions)

    class Reading(Bench):
        async def judge(self, call, path, chunks):
            await self.wait("call")
            return [Verdict(score=len(toy.shown(chunk[-1].observation)) / 2) for chunk in chunks]

    search = {"width": 2, "iterations": 1}
    bench = Reading(way=way, envs=2, line=DropsOne, words="a", dedup=False, settings=search).run()
    assert sorted(text for text, *_ in bench.shape[1:]) == ["", "a"]
    assert (bench.scored, [event.match for event in bench.of("restored")]) == ("a", ["exact"] * 2)


def test_look_ahead_overlaps_resets_with_model_calls():
    ahead, plain = (Bench(look_ahead=each, seconds={"reset": 5, "act": 0.5}).run() for each in (True, False))
    assert plain.of("prepared") == []
    assert plain.stopwatch.seconds["restoring"] > 40
    assert ahead.stopwatch.seconds["restoring"] < 5


def test_the_stopwatch_accounts_for_every_second():
    bench = Bench().run()
    seconds = bench.stopwatch.seconds
    assert (seconds["starting"], seconds["proposing"], seconds["judging"]) == (30, 100, 100)
    assert sum(seconds.values()) == pytest.approx(bench.elapsed)


def test_the_budget_of_resets_is_not_used_up_by_prefetching():
    bench = Bench(settings={"max_resets": 6, "iterations": 50}).run()
    assert (bench.stop, sum(event.reset for event in bench.of("prepared"))) == ("budget", 5)
    assert 6 <= bench.done["reset"] - 1 <= 6 + 5


class Staggered(Bench):
    """The first sample is by far the slowest."""

    async def propose(self, call, path, reflection):
        for _ in range(1 if call.key.sample else 9):
            await self.wait("call")
        return toy.proposal(self.words[call.key.sample])


@pytest.mark.parametrize(("words", "steps"), [("aab", 2), ("aAb", 3)])
def test_a_child_starts_when_its_proposal_arrives_and_is_dropped_if_an_earlier_one_does_the_same(
    words, steps
):
    bench = Staggered(way="fork", words=words, settings={"width": 3, "iterations": 1}).run()
    assert [text for text, *_ in bench.shape] == ["", "a", "b"]
    # Only a step that differs from every early step is taken after the proposals.
    assert (bench.done["act"], bench.stopwatch.seconds["acting"]) == (steps, 2 * (steps - 2))


@pytest.mark.parametrize("envs", [1, 2, 5])
def test_with_forks_there_is_one_reset_and_no_replay(envs):
    bench = Bench(way="fork", envs=envs, words=WORDS).run()
    assert (bench.done["reset"], bench.done["act"]) == (1, len(bench.tree.nodes) - 1)


def test_evicting_the_unlikely_saves_more_replays_than_evicting_the_old():
    def replayed(**ranking):
        runs = [{"iterations": 20, "seed": seed} for seed in range(3)]
        benches = (
            Bench(way="fork", words=WORDS, budget=2000, settings=each, **ranking).run() for each in runs
        )
        return sum(getattr(event, "replayed_steps", 0) for bench in benches for event in bench.events)

    assert 0 < replayed() < replayed(likely=lambda tree, _: tree.nodes[::-1]) / 2


def test_checkpoints_that_share_their_content_stay_within_the_budget(monkeypatch):
    """Together they hold 600 bytes, and 50 more for each. So an eviction frees less than its size."""
    monkeypatch.setattr(Copy, "size", property(lambda copy: 600 / max(len(copy.disk), 1) + 50))
    counts = []

    class Sharing(SlowLine):
        async def checkpoint(self):
            self.bench.disk.append(copy := Copy(self.text, self, self.bench.disk))
            counts.append(len(self.bench.disk))
            return copy

    bench = Bench(way="fork", words=WORDS, budget=2000, line=Sharing, settings={"iterations": 20}).run()
    assert len(counts) > 40
    assert 1000 < 600 + 50 * max(counts) <= 2000
    assert bench.shape == Bench(words=WORDS, settings={"iterations": 20}).run().shape


def test_a_checkpoint_that_is_larger_than_the_budget_is_reported():
    bench = Bench(way="fork", budget=99).run()
    assert "more than checkpoint_gb" in bench.of("setback")[0].problem
    assert (bench.done["checkpoint"], bench.shape) == (3, Bench().run().shape)


@pytest.mark.parametrize(("broken", "what"), [("checkpoint", "checkpoint"), ("restore", "fork")])
def test_when_forking_fails_the_search_replays_and_says_why(broken, what):
    bench = Bench(way="fork", fails=lambda work: work == broken).run()
    assert {(event.what, event.problem) for event in bench.of("setback")} == {(what, f"no {broken}")}
    assert (bench.shape, bench.disk) == (Bench().run().shape, [])


def test_a_reset_that_fails_during_look_ahead_does_not_affect_the_search():
    resets = itertools.count(1)
    bench = Bench(fails=lambda work: work == "reset" and next(resets) == 2, seconds={"reset": 1}).run()
    assert [event.what for event in bench.of("setback")] == ["look-ahead"]
    assert bench.shape == Bench().run().shape


class BadCopies(SlowLine):
    async def restore(self, copy):
        await super().restore(copy)
        self.text += "?"


def test_a_fork_that_diverges_is_tried_again_by_replay():
    bench = Bench(way="fork", envs=1, look_ahead=False, line=BadCopies, words=WORDS).run()
    attempts = [(event.forked, event.reset, event.match) for event in bench.of("restored")]
    assert attempts[1:3] == [(True, False, "diverged"), (False, True, "exact")]
    assert bench.shape == Bench(words=WORDS).run().shape


class Unrepeatable(SlowLine):
    async def act(self, actions, seen=None):
        await super().act(actions)
        self.text += str(self.bench.done["act"])


def test_a_desktop_that_cannot_replay_loses_nodes_unless_it_forks():
    replayed, forked = (Bench(way=way, line=Unrepeatable, words=WORDS).run() for way in ("replay", "fork"))
    assert replayed.of("lost")
    assert (forked.of("lost"), {event.match for event in forked.of("restored")}) == ([], {"exact"})
    for node in replayed.tree.nodes[1:]:
        assert toy.shown(node.observation).startswith(toy.shown(node.parent.observation))


@pytest.mark.parametrize(("seconds", "pays"), [(1, True), (200, False)])
def test_a_vms_snapshots_are_used_only_where_they_measure_cheaper(seconds, pays):
    costs = {"checkpoint": seconds, "restore": seconds}
    bench, plain = (Bench(way=way, envs=1, seconds=costs).run() for way in ("snapshot", "replay"))
    if pays:
        assert (bench.done["reset"], bench.peak) == (1, 3 * Copy.size)
        assert bench.elapsed < plain.elapsed / 2
    else:
        assert (bench.done["checkpoint"], bench.done["restore"]) == (1, 1)


def test_one_bad_replay_that_was_snapshotted_loses_no_node():
    class Glitch(SlowLine):
        async def act(self, actions, seen=None):
            await super().act(actions)
            if seen and not self.bench.done["glitch"]:
                self.bench.done["glitch"], self.text = 1, "?"

    bench = Bench(way="snapshot", line=Glitch, seconds={"reset": 3}).run()
    assert "diverged" in [event.match for event in bench.of("restored")]
    assert bench.shape == Bench().run().shape


def test_a_task_is_scored_although_look_ahead_cannot_create_an_environment():
    def only_one(bench):
        if bench.lines:
            raise OSError("no more")
        return SlowLine(bench)

    bench = Bench(envs=2, line=only_one, words="a", settings={"width": 2, "iterations": 3}).run()
    assert (bench.scored, bench.lines[0].log[-1]) == (spelled(bench.chosen), "close")


def test_a_finished_path_on_a_moving_screen_is_scored_although_its_fork_would_not_match():
    class Playing(SlowLine):
        async def compare(self, recorded, upcoming=()):
            return "diverged" if self.text else "exact"

    class Finishing(Bench):
        async def propose(self, call, path, reflection):
            return toy.proposal("DONE" if path.steps and not call.key.sample else "a")

        async def judge(self, call, path, chunks):
            return [Verdict(score=1 if chunk[-1].proposal.ending else 0.5) for chunk in chunks]

    bench = Finishing(way="fork", envs=2, line=Playing).run()
    assert (bench.stop, bench.scored) == ("confirmed", "a")
