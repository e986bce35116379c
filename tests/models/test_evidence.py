"""What each role is shown of the path so far."""

import io
from dataclasses import replace

import pytest
from PIL import Image, ImageDraw

import alpha
from alpha import Click, Done, Element, Observation, Path, Proposal, Screenshot, Step, Verdict
from alpha.models.rings import RADIUS
from alpha.policies.model import ModelPolicy
from judges.comparative import ComparativeJudge
from judges.key_screens import key_screens
from tests import toy
from tests.runs.models import MODELS, chat

SIZE = 1280, 720
MAGENTA = 224, 0, 224
SAVE = Element(role="push button", name="Save", box=(100, 100, 80, 30))
MODEL = {"model": "openai/stand-in"}
OLD = {"alpha.policies": "You operate it.", "judges": "You judge it.", "reflection": "You review it."}


def screen(*boxes):
    image = Image.new("RGB", SIZE, "white")
    for box, colour in boxes:
        ImageDraw.Draw(image).rectangle(box, colour)
    image.save(png := io.BytesIO(), "PNG")
    return Observation(screenshot=Screenshot(png=png.getvalue(), size=SIZE), elements=(SAVE,))


DIALOG, TICK = ((300, 200, 900, 600), "grey"), ((320, 220, 340, 240), "black")
PAGE, MENU, OPENED, TICKED = (
    screen(),
    screen(((0, 0, 200, 300), "blue")),
    screen(DIALOG),
    screen(DIALOG, TICK),
)


def click(after, at=(140, 110)):
    return Step(proposal=Proposal(actions=(Click(at=at),)), observation=after)


PATH = Path(start=PAGE, steps=[*map(click, (MENU, OPENED, TICKED, PAGE))])
DONE = Step(proposal=Proposal(actions=(Done(),)), observation=PAGE)


def ringed(image, x, y):
    image = image.convert("RGB")
    return image.getpixel((x - RADIUS, y)) == MAGENTA != image.getpixel((x, y))


def test_the_key_screen_is_the_dialog_as_it_was_confirmed():
    assert key_screens(PATH, 1) == [3]
    assert key_screens(PATH, 4) == [1, 3]
    assert key_screens(Path(start=MENU, steps=PATH.steps[1:]), 1) == [0]
    assert key_screens(PATH, 0) == key_screens(Path(start=PAGE), 4) == []


async def test_the_judge_sees_key_screens_only_for_a_done_and_where_each_click_landed(server, resources):
    server.answer = chat
    judge = ComparativeJudge(resources(**MODEL, observation="both"))
    call = replace(toy.call("judge")[0], shuffled=True)
    await judge.judge(call, PATH, [[click(MENU)], [click(OPENED, (500, 400))]])
    await judge.judge(call, PATH, [[DONE]])
    clicks, done = server.requests
    assert [ringed(clicks.images[0], *at) for at in ((140, 110), (500, 400))] == [True, True]
    assert ['It clicked push button "Save".' in part for part in clicks.text.split("# Candidate")[1:]] == [
        True,
        False,
    ]
    assert "Earlier screen" not in clicks.text
    assert "Earlier screen, before step 4" in done.text
    assert done.images[1].convert("RGB").getpixel((330, 230)) == (0, 0, 0)
    await judge.judge(call, PATH, [[click(screen(((0, 0, 9, n), "red")))] for n in range(17)] + [[DONE]])
    assert len(server.requests[-1].images) <= 20


async def test_the_judge_is_told_what_it_saw_on_this_path_and_on_no_other(server, resources):
    server.answer = chat
    tree = toy.tree((0, [0.3, 0.2]), (1, [0.4]))
    for node, reason in zip(tree.nodes[1:], ("A box is ticked.", "Elsewhere.", "It is closed."), strict=True):
        node.verdict = Verdict(score=0.3, reason=reason)
    call = replace(toy.call("judge")[0], node=tree.nodes[3])
    await ComparativeJudge(resources(**MODEL)).judge(call, tree.nodes[3].path, [[DONE]])
    assert 'After step 1: "A box is ticked."\nAfter step 2: "It is closed."' in server.requests[0].text
    assert "Elsewhere" not in server.requests[0].text


@pytest.fixture
def propose(server, resources):
    async def propose(*replies, path=PATH, **settings):
        server.requests.clear()
        server.says(*replies)
        return await ModelPolicy(resources(**MODEL, **settings)).propose(toy.call()[0], path, None)

    return propose


async def test_the_policy_sees_the_previous_screen_and_its_steps_left_but_no_budget(server, propose):
    await propose("DONE", max_steps=15, iterations=3)
    [request] = server.requests
    previous, present = request.images
    assert (previous.convert("RGB").getpixel((330, 230)), ringed(previous, 140, 110)) == ((0, 0, 0), True)
    assert present.convert("RGB").getcolors() == [(1280 * 720, (255, 255, 255))]
    assert "Steps left, this one included: 11." in request.text
    assert "Save" not in request.text, "a run on screenshots is told nothing from the tree"
    await propose("DONE", max_steps=15, max_calls=999)
    assert server.requests[0].body == request.body


@pytest.mark.parametrize(
    "settings", [{"max_images": 1}, {"profile": "ui-tars"}, {"path": PATH.then([click(PAGE)])}]
)
async def test_the_previous_screen_is_left_out_where_it_has_no_room_or_no_use(server, propose, settings):
    await propose("DONE", **settings)
    assert len(server.requests[0].images) == 1


async def test_the_policy_may_zoom_once_and_its_points_stay_those_of_the_screen(server, propose):
    zoom = {"actions": [{"kind": "zoom", "x": 320, "y": 220, "to_x": 339, "to_y": 239}]}
    proposal = await propose(zoom, "pyautogui.click(330, 230)", path=Path(start=TICKED))
    assert proposal.actions == (Click(at=(330, 230)),)
    magnified = server.requests[1].images[-1].convert("RGB")
    assert (magnified.size, magnified.getpixel((360, 360))) == ((720, 720), (0, 0, 0))
    assert await propose(zoom) is None
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("settings", "target", "named"),
    [
        ({"observation": "marks"}, "0", 'clicked push button "Save"'),
        ({"grounder_model": "openai/stand-in"}, "the left button", 'aimed at "the left button"'),
    ],
)
async def test_the_policy_is_reminded_of_the_widget_that_it_named(server, propose, settings, target, named):
    proposal = await propose({"actions": [{"kind": "click", "target": target}]}, "(140, 110)", **settings)
    await propose("DONE", path=PATH.then([Step(proposal=proposal, observation=MENU)]), **settings)
    assert f"It {named}." in server.requests[0].text.partition("5. ")[2]


@pytest.mark.parametrize(("max_calls", "offered"), [(7, True), (6, False)])
def test_a_zoom_never_takes_the_judges_call(server, tmp_path, max_calls, offered):
    server.answer = chat
    config = alpha.Config(
        **toy.SETTINGS | MODELS | {"iterations": 1}, max_calls=max_calls, out=tmp_path / "run"
    )
    alpha.run(toy.write_tasks(tmp_path / "toys", "a"), config)
    assert ['"zoom"' in each.system for each in server.asked("policy")] == [offered] * 3


@pytest.mark.parametrize("compared", [False, True])
def test_a_run_that_began_with_other_built_in_prompts_keeps_them(server, tmp_path, monkeypatch, compared):
    server.answer, tasks, out = chat, toy.write_tasks(tmp_path / "toys", "a", "b"), tmp_path / "run"
    config = alpha.Config(**toy.SETTINGS | MODELS, out=out)

    def run(count):
        files = sorted(tasks.iterdir())[:count]
        return (
            alpha.compare(files, {"chunk": [1, 2, 3][: 1 + count]}, config, seeds=1)
            if compared
            else alpha.run(files, config)
        )

    with monkeypatch.context() as earlier:
        earlier.setattr("alpha.models.resources.built_in", lambda package, file: OLD[package])
        run(1)
    server.requests.clear()
    run(2)
    assert {request.system.partition("\n")[0] for request in server.requests} == {*OLD.values()}
