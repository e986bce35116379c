import asyncio
import json
import shutil
import signal
import subprocess
from functools import cache
from itertools import combinations
from pathlib import Path
from statistics import fmean

import pytest

from alpha import Config, Platform, read_run, run
from alpha.sim.world import State, Worlds
from alpha.store.labels import Value, known_order
from tests import toy
from tests.command import ALPHA, alpha
from tests.processes import wait_for
from tests.runs.models import chat
from tests.stand_in import Refusal

pytestmark = pytest.mark.usefixtures("own_folder")

HORIZON = 9


def label(*flags, status=0):
    return json.loads(alpha("label", "run", "--json", *flags, status=status).stdout)


def journals():
    return [file.read_bytes() for file in sorted(Path("run").glob("journals/*"))]


@cache
def true_value(world, state, steps):
    """The chance that the simulated policy ends in success, worked out exactly."""
    if not steps or any(mistake.startswith("fatal") for mistake in state.mistakes):
        return float(world.solved(state))
    place, repeat = world._place(state), world._settings.sim_repetition
    fresh = [
        (place.right, place.chance),
        *((each, (1 - place.chance) / len(place.wrong)) for each in place.wrong),
    ]
    return sum(
        chance
        * (world.solved(state) if step.ending else true_value(world, state.after(step.actions), steps - 1))
        for step, chance in [(place.favourite, repeat), *((step, p * (1 - repeat)) for step, p in fresh)]
    )


@pytest.mark.exhaustive
def test_simulated_siblings_are_ranked_as_their_true_values_are_and_the_intervals_cover():
    config = Config(out="run", sim_min_depth=3, sim_max_depth=5, max_steps=HORIZON, sim_repetition=0.2)
    run("sim:80", config)
    before, worlds, covered, ordered, far_apart, used = journals(), Worlds(config), [], [], [], []
    trees = {history.started.spec.task.id: history.tree for history in read_run("run")}
    for task in label()["tasks"]:
        world, nodes = worlds.of(task["id"]), trees[task["id"]].nodes
        for siblings in (each["siblings"] for each in task["sets"]):
            for each in siblings:
                state = State.of((node := nodes[each["node"]]).observation)
                each["true"] = true_value(world, state, 0 if node.ending else HORIZON - node.depth)
                if not node.ending:
                    covered.append(each["interval"][0] - 1e-9 <= each["true"] <= each["interval"][1] + 1e-9)
                    used.append(each["rollouts"])
            for low, high in combinations(sorted(siblings, key=lambda each: each["true"]), 2):
                if {low["better"], high["better"]} == {True, False}:
                    ordered.append(high["better"])
                if high["true"] - low["true"] > 0.3:
                    far_apart.append(high["value"] > low["value"])
    print(*((len(each), fmean(each)) for each in (covered, ordered, far_apart, used)))
    assert min(map(len, (covered, ordered, far_apart))) > 100
    assert fmean(covered) > 0.93
    assert fmean(ordered) > 0.98
    assert fmean(far_apart) > 0.95
    assert (min(used), max(used)) == (4, 16)
    assert journals() == before


def test_an_order_is_known_only_where_intervals_lie_apart():
    def values(*successes):
        return [Value.of(each, 8, ended=False) for each in successes]

    assert known_order(values(8, 7, 4, 0)) == [True, True, None, False]
    assert known_order(values(5, 3)) == [None, None]
    assert [a.in_doubt(b) for a, b in (values(5, 3), values(8, 0), values(0, 0))] == [True, False, False]


@pytest.fixture
def paid_for(server):
    """Two siblings. The model goes on from one to success, and from the other to failure."""
    turns = iter("ab")
    server.answer = lambda request: f"pyautogui.write('{next(turns)}')"
    settings = toy.SETTINGS | {"policy": None, "model": "openai/gpt-5.4-mini", "width": 2, "iterations": 1}
    run(toy.write_tasks(Path("words"), "aa"), Config(**settings | {"max_steps": 3}, out="run"))
    server.answer = lambda request: "DONE" if "\n2. " in request.text else chat(request)
    server.requests.clear()


@pytest.mark.slow
def test_it_is_priced_capped_and_resumed_with_no_call_paid_twice(server, paid_for):
    forecast = label("--dry-run")
    assert (forecast["fewest_rollouts"], forecast["most_rollouts"], forecast["model_calls"]) == (8, 32, 64)
    assert forecast["cost_usd"] > 0
    assert (server.requests, Path("run/labels").exists()) == ([], False)

    assert "cap_tokens" in label("--cap-tokens", "1", "--envs", "1", status=1)["stopped"]
    assert len(server.requests) == 1
    [task] = label()["tasks"]
    [found] = task["sets"]
    assert sorted((each["successes"], each["rollouts"], each["better"]) for each in found["siblings"]) == [
        (0, 4, False),
        (4, 4, True),
    ]
    assert len(server.requests) == task["model_calls"] == 16
    assert (label()["tasks"], len(server.requests)) == ([task], 16)
    assert "with max_steps=3" in alpha("label", "run", "--max-steps", "9", status=2).stderr
    assert "within --max-steps" in alpha("label", "run", "--max-steps", "1", status=2).stderr
    label("--max-steps", "2", "--out", "apart", "--dry-run")
    assert not Path("apart/labels").exists()
    assert label("--max-steps", "2", "--out", "apart", "--id", "all")["tasks"][0]["model_calls"] == 8
    alpha("benchmark", "run", "apart", "--out", "bench")
    figures = json.loads(alpha("judge", "run", "--judge", "tests.toy:Reader", "--json").stdout)
    assert (figures["ranked_sets"], figures["labelled_by"]) == (1, {"rollouts": 1})


@pytest.mark.slow
def test_a_call_that_ctrl_c_cancels_is_listed_and_counts_against_the_cap(server, paid_for):
    server.latency = 30
    with subprocess.Popen([ALPHA, "label", "run", "--envs=1"], stderr=subprocess.DEVNULL) as labelling:
        wait_for(lambda: server.requests)
        labelling.send_signal(signal.SIGINT)
    server.latency = 0
    halted = label("--cap-tokens", "100", status=1)
    assert ("cap_tokens" in halted["stopped"], len(server.requests)) == (True, 1)
    assert [(task["cancelled_calls"], task["model_calls"]) for task in halted["tasks"]] == [(1, 0)]


@pytest.mark.slow
def test_a_rollout_whose_policy_fails_is_no_failure_of_its_node(server, paid_for):
    working, server.answer = server.answer, lambda request: Refusal(400)
    [task] = label(status=1)["tasks"]
    assert (task["sets"], task["rollouts"]) == ([], 0)
    assert "no usable step" in task["errors"][0]
    server.answer = working
    assert [(task["rollouts"], task["errors"]) for task in label()["tasks"]] == [(8, [])]


class Forking(toy.Backend):
    def check(self):
        return Platform(restore="replay" if self.settings.restore == "replay" else "fork")

    def create(self, spec, *, accessibility):
        return ForkingLine(spec.definition["evaluator"]["goal"])


class ForkingLine(toy.Line):
    class Saved(str):
        size = 1

        async def discard(self):
            pass

    async def reset(self):
        Path("resets").write_text(Path("resets").read_text() + ".")
        await asyncio.sleep(0.05)
        await super().reset()

    async def checkpoint(self):
        return self.Saved(self.text)

    async def restore(self, checkpoint):
        self.text = str(checkpoint)


@pytest.mark.parametrize("words", [["audit", "--all"], ["label", "--rollouts=4"]])
@pytest.mark.slow
def test_forks_give_what_replays_do_with_one_reset(words):
    Path("resets").touch()
    run(
        toy.write_tasks(Path("words"), "aba"),
        Config(**toy.SETTINGS | {"env": Forking, "max_steps": 5}, out="run"),
    )
    shutil.copytree("run", "copy")
    found = []
    for folder, restore in (("run", "auto"), ("copy", "replay")):
        Path("resets").write_text("")
        printed = alpha(*words, folder, "--restore", restore, "--json").stdout
        found.append((printed, len(Path("resets").read_text())))
    (by_fork, few), (by_replay, many) = found
    assert by_fork == by_replay
    assert few == 1 < 10 <= many
