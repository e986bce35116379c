"""What `adaptive` saves: siblings that did the same are merged, and a path that gains needs no reflection."""

import json
from pathlib import Path

import pytest

import alpha
from alpha import Click, Code, Config, Element, Keys, Observation, Output, Proposal, Reflection, Step, Verdict
from alpha.policies.merging import same_outcome
from alpha.search.course import on_course
from tests import toy

pytestmark = pytest.mark.usefixtures("own_folder")

PLAIN = Observation(screenshot=toy.screen("before").screenshot)
BUTTONS = [("OK", (0, 0, 80, 30)), ("Cancel", (84, 0, 80, 30))]
DIALOG = PLAIN.model_copy(
    update={"elements": tuple(Element(role="push button", name=name, box=box) for name, box in BUTTONS)}
)


def step(action, intent="", screen="after", **fields):
    action = Click(at=action) if isinstance(action, tuple) else action
    return Step(proposal=Proposal(actions=(action,), intent=intent), observation=toy.screen(screen), **fields)


def printing(text):
    return step(Code(source="date"), outputs=[Output(text=text, status=0)])


@pytest.mark.parametrize(
    ("start", "first", "second", "merged"),
    [
        (PLAIN, step((40, 15)), step((51, 15)), True),
        (PLAIN, step((40, 15), "click the Edit menu"), step((40, 26), "open Edit"), True),
        (DIALOG, step((10, 15)), step((70, 15)), True),
        (PLAIN, step((40, 15)), step((51, 15), screen="another"), False),
        # These leave equal screens, and may have done opposite things.
        (PLAIN, step((40, 15)), step((124, 15)), False),
        (PLAIN, step((40, 15)), step((40, 38)), False),
        (DIALOG, step((76, 15)), step((87, 15)), False),
        (PLAIN, step((76, 15), "click OK"), step((87, 15), "click Cancel"), False),
        (PLAIN, step((40, 15)), step(Click(at=(41, 15), button="middle")), False),
        (PLAIN, step(Keys(keys=["enter"])), step(Keys(keys=["esc"])), False),
        (PLAIN, step(Code(source="touch a")), step(Code(source="touch b")), False),
        (PLAIN, printing("1"), printing("2"), False),
    ],
)
def test_siblings_merge_if_their_actions_are_alike_and_their_results_identical(start, first, second, merged):
    assert same_outcome(start, [first], [second]) is same_outcome(start, [second], [first]) is merged


@pytest.mark.parametrize(
    ("expansions", "node", "expected"),
    [
        ([(0, [0.3, 0.1])], 1, True),
        ([(0, [0.3, 0.1]), (1, [0.4])], 3, True),
        ([(0, [0.3, 0.1]), (1, [0.3])], 3, False),
        ([(0, [0.3, 0.1]), (1, [None])], 3, False),
        ([(0, [0.3, 0.2]), (1, [0.1])], 2, False),
        ([(0, [0.3]), (1, [0.1])], 1, False),
        ([(0, [0.3, ("DONE", 0.05)])], 1, False),
        ([(0, [("a", 0.3)]), (1, [("a", 0.4)])], 2, False),
    ],
    ids=["a gain", "another", "no gain", "unscored", "a jump", "widening", "a false done", "no change"],
)
def test_a_path_is_on_course_only_while_each_new_step_gains(expansions, node, expected):
    tree = toy.tree(*expansions)
    assert on_course(tree, tree.nodes[node]) is expected


class Clicks(toy.Backend):
    """A click types the letter of its column, which is 30 pixels wide."""

    def create(self, spec, *, accessibility):
        async def act(actions, seen=None):
            line.text += "abc"[actions[0].at[0] // 30]

        (line := super().create(spec, accessibility=accessibility)).act = act
        return line


class Agent:
    """At first, every sample makes the same mistake."""

    told, reflected = [], []

    def __init__(self, resources):
        pass

    async def judge(self, call, path, chunks):
        scores = {"": 0.1, "a": 0.4, "ab": 0.8}
        paths = map(path.then, chunks)
        return [Verdict(score=1 if p.ending else scores.get(toy.shown(p.observation), 0)) for p in paths]

    async def propose(self, call, path, reflection):
        self.told.append(reflection and (reflection.advice, reflection.age))
        if (text := toy.shown(path.observation)) == "ab":
            return toy.proposal("DONE")
        column = 2 if (call.key.node, call.key.expansion) == (0, 0) else min(len(text), 2)
        sample = call.key.sample
        return Proposal(actions=(Click(at=(30 * column + 2 + 11 * (sample > 0), 30)),), note="Seen." * sample)

    async def reflect(self, call, tree, node):
        self.reflected.append(node.id)
        return Reflection(advice="Not c.", stagnant=True)


async def search(tmp_path, **settings):
    Agent.told[:] = Agent.reflected[:] = []
    config = Config(env=Clicks, policy=Agent, judge=Agent, reflector=Agent, width=3, out="run", **settings)
    [result] = (await alpha.run_async(toy.write_tasks(tmp_path / "toys", "ab"), config)).tasks
    return result, next(alpha.read_run("run"))


async def test_after_a_unanimous_mistake_the_search_goes_back_and_then_needs_no_more_reflection(tmp_path):
    result, history = await search(tmp_path, preset="adaptive")
    nodes = history.tree.nodes
    assert [(toy.shown(n.observation), n.samples) for n in nodes[1:]] == [
        *(("c", 2), ("cb", 2)),
        *(("a", 3), ("ab", 2), ("ab", 2)),
    ]
    assert (result.score, result.stop, Agent.reflected) == (1, "confirmed", [1, 0])
    assert [*dict.fromkeys(Agent.told)] == [None, ("Not c.", 0), ("Not c.", 1), ("Not c.", 2)]
    assert nodes[1].steps[0].proposal.note == "Seen."
    assert history.tree.spent.steps == 4 * 2 + result.replayed_steps


async def test_a_run_that_began_without_these_savings_is_resumed_without_them(tmp_path):
    without = {"merge": False, "reflect_on_course": True, "anchor_endings": True}
    await search(tmp_path, preset="adaptive", iterations=12, **without)
    [file] = Path("run/journals").iterdir()
    first, *others = file.read_text().splitlines()
    started = json.loads(first)
    started["config"] = {name: value for name, value in started["config"].items() if name not in without}
    file.write_text("\n".join([json.dumps(started), *others[:3], ""]))
    result, history = await search(tmp_path, preset="adaptive", iterations=12)
    assert (result.resumes, len(Agent.reflected)) == (1, result.iterations - 1)
    assert not any(each.steps for event in history.expansions for each in event.duplicates)


async def test_paper_merges_nothing_and_always_reflects(tmp_path):
    result, history = await search(tmp_path, iterations=3)
    assert (len(history.tree.root.children), len(Agent.reflected)) == (2, result.iterations - 1)
