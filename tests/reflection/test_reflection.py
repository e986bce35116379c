import pytest

from alpha import Config, Output, Reflection, Resources, Step
from reflection.local import LocalReflector
from reflection.stagnation import measure_stagnation
from reflection.tree import TreeReflector
from tests import toy


@pytest.fixture
def reflect(server, resources):
    async def reflect(tree, node, reply=None, **settings):
        server.says(reply or {"advice": "Go on.", "stagnant": False, "infeasible": True})
        reflector = TreeReflector(resources(**{"model": "openai/stand-in", **settings}))
        return await reflector.reflect(toy.call("reflector")[0], tree, tree.nodes[node])

    return reflect


def chain(*steps):
    return toy.tree(*((node, [(step, 0.1 + node / 10)]) for node, step in enumerate(steps)))


async def test_the_reflector_is_shown_other_branches_steps_notes_scores_and_screens(server, route, reflect):
    tree = toy.tree(
        (0, [("left", 0.4), ("right", 0.3)]), (1, [(toy.step("deeper", note="A dead end."), 0.05)])
    )
    assert await reflect(tree, 2, **route) == Reflection(advice="Go on.", infeasible=True)
    [request] = server.requests
    present, other = request.text.split("# Branch 1")
    assert "'right'" in present
    assert all(words in other for words in ("'left'", "'deeper'", "A dead end.", "Score 0.05", "<image>"))


async def test_the_latest_scores_are_shown_oldest_first(server, reflect):
    await reflect(toy.tree(*((node, [node / 100]) for node in range(20))), 20)
    assert f"oldest first: {' '.join(f'0.{n:02}' for n in range(8, 20))}" in server.requests[0].text


async def test_the_prompt_does_not_grow_with_the_tree(server, reflect):
    for size in (30, 200):
        tree = toy.tree(*((node, [(node * k % 97) / 97 for k in range(1, 6)]) for node in range(size)))
        await reflect(tree, -1)
    small, large = server.requests
    assert large.text.count("# Branch") <= 12
    assert len(large.images) == len(small.images) == 3
    assert len(large.text) < 1.5 * len(small.text)


async def test_an_unusable_reply_is_no_reflection(reflect):
    assert await reflect(chain("a"), 1, reply="Keep going!") is None


@pytest.mark.parametrize(
    ("tree", "finding"),
    [
        (chain("a", "b", "c"), None),
        (chain("a", "b", "b"), "changed nothing"),
        # A dialog that was confirmed, and then opened again for another setting.
        (chain("page", "dialog", "ticked", "page"), None),
        (chain("page", "dialog", "ticked", "page", "dialog", "typed", "page"), None),
        (chain("a", "b", "a", "b"), "The last 2 steps showed just what the 2 before them did"),
        (chain("a", toy.step("a").model_copy(update={"outputs": (Output(text="1", status=0),)})), None),
        (
            chain(*(Step(proposal=toy.proposal("a"), observation=toy.screen(n)) for n in "123")),
            "taken 3 times",
        ),
    ],
)
def test_repetition_without_progress_is_noticed(tree, finding):
    findings = measure_stagnation(tree, tree.nodes[-1]).findings
    assert [finding in each for each in findings] == [True] * (finding is not None)


@pytest.mark.parametrize(("idle", "doubted"), [(4, False), (5, True)])
async def test_feasibility_is_questioned_after_long_failure(server, reflect, idle, doubted):
    tree = toy.tree((0, [0.3]), *((node, [0.31]) for node in range(1, idle + 1)))
    await reflect(tree, -1)
    assert ("# Feasibility" in server.requests[0].text) is doubted
    local = await LocalReflector(Resources(Config())).reflect(toy.call("reflector")[0], tree, tree.nodes[-1])
    assert bool(local and local.infeasible) is doubted
