"""The stand-in refuses a conversation that leaves a call unanswered, or changes before any thinking."""

import io
import json
import random
from dataclasses import replace

import pytest
import typer
from PIL import Image

import alpha
from alpha import Config, InputError, Observation, Path, Proposal, Reflection, Step
from alpha.actions import Click, Done, Fail, Keys, Type
from alpha.cli.run_output import finish
from alpha.policies.computer.policy import ComputerPolicy
from alpha.search.records import Screenshot
from tests import toy
from tests.stand_in import CutOff, Use
from tests.tool_calls import GPT, Claude, function, uses

SCREEN = (1920, 1080)
CHECK = {"id": "sc_1", "code": "malicious_instructions", "message": "The page gives orders."}


only_claude = pytest.mark.parametrize("tool", [Claude()])
only_gpt = pytest.mark.parametrize("tool", [GPT()])


@pytest.fixture(params=[Claude(), GPT()], ids=["anthropic", "openai"])
def tool(request):
    return request.param


def colour(image):
    return image.convert("RGB").getpixel((0, 0))


def colours(*words):
    return [colour(Image.open(io.BytesIO(toy.screen(word).screenshot.png))) for word in words]


def then(path, proposal, screen):
    """The path continued, with a proposal that has been through a journal."""
    saved = Proposal.model_validate_json(proposal.model_dump_json())
    return path.then(
        [Step(proposal=saved, observation=toy.screen(screen) if isinstance(screen, str) else screen)]
    )


@pytest.fixture
def records():
    return []


@pytest.fixture
def propose(server, resources, tool, records):
    """Each proposal comes from a new policy, so that nothing but the path can carry the conversation."""

    async def propose(path, *replies, reflection=None, task=toy.TASK, siblings=None, **settings):
        queue = list(replies)
        server.answer = lambda _: queue.pop(0) if queue[1:] else queue[0]
        call = replace(toy.call(task=task)[0], record=records.append, siblings=siblings)
        return await ComputerPolicy(resources(model=tool.model, **settings)).propose(call, path, reflection)

    return propose


async def test_a_batch_of_calls_is_one_step_in_the_screens_pixels(server, tool, propose):
    reply = uses(tool.click(640, 360), tool.type("a"), function("note", text="code 7"), text="fill the field")
    proposal = await propose(Path(start=toy.screen("", SCREEN)), reply)
    assert proposal.actions == (Click(at=(960, 540)), Type(text="a"))
    assert (proposal.intent, proposal.note) == ("fill the field", "code 7")
    [request] = server.requests
    assert request.body["tools"][0]["type"] in ("computer_toolset_20260801", "computer")
    assert [image.size for image in request.images] == [(1280, 720)]


async def test_done_and_fail_are_functions(tool, propose):
    done = await propose(toy.path(), uses(tool.type("a"), function("done", answer="42")))
    failed = await propose(toy.path(), uses(function("fail", reason="no such menu")))
    assert (done.actions, failed.actions) == (
        (Type(text="a"), Done(answer="42")),
        (Fail(reason="no such menu"),),
    )


async def test_each_branch_has_its_own_conversation(server, tool, propose):
    root = toy.path()
    left = then(root, await propose(root, uses(tool.type("left"))), "L")
    right = then(root, await propose(root, uses(tool.type("right"))), "R")
    await propose(right, uses(tool.type("more")))
    left = then(left, await propose(left, uses(tool.screenshot), uses(tool.type("more"))), "LL")
    await propose(left, uses(tool.type("more")))
    on_right, *_, on_left = server.requests[2:]
    assert list(map(colour, on_right.images)) == colours("", "R")
    assert list(map(colour, on_left.images)) == colours("", "L", "L", "LL")
    assert ['"text": "left"' in json.dumps(request.body) for request in (on_left, on_right)] == [True, False]


async def test_a_look_makes_no_step_and_each_reply_has_its_own_key(server, tool, propose, records):
    replies = uses(tool.screenshot), uses(function("note", text="code 7")), uses(tool.type("a"))
    proposal = await propose(toy.path(), *replies)
    assert (proposal.actions, proposal.note) == ((Type(text="a"),), "code 7")
    assert [(record.key.turn, record.problem) for record in records] == [(0, None), (1, None), (2, None)]
    assert "screenshot" in records[0].tools
    assert [len(request.images) for request in server.requests] == [1, 2, 2]


async def test_a_model_that_only_looks_is_warned_and_then_given_up(server, tool, propose):
    assert await propose(toy.path(), uses(tool.screenshot)) is None
    assert ["last look" in request.text for request in server.requests] == [False, False, False, True]


@only_claude
async def test_a_zoom_is_cut_from_the_screens_own_pixels(server, tool, propose):
    image = Image.new("RGB", SCREEN, "white")
    image.paste("red", (960, 540, 1111, 691))
    image.save(png := io.BytesIO(), "PNG")
    start = Observation(screenshot=Screenshot(png=png.getvalue(), size=SCREEN))
    await propose(
        Path(start=start), uses(Use("zoom", {"region": [640, 360, 740, 460]})), uses(tool.type("a"))
    )
    _, zoomed = server.requests[1].images
    assert zoomed.size == (720, 720)
    assert [colour for _, colour in zoomed.crop((20, 20, 700, 700)).getcolors()] == [(255, 0, 0)]


async def test_code_is_a_tool_only_where_it_is_allowed_and_is_answered_with_its_output(server, propose):
    reply = uses(Use("code", {"language": "bash", "source": "ls"}, computer=False))
    proposal = await propose(toy.path(), reply, allow_code=True)
    assert proposal.actions == (alpha.Code(source="ls"),)
    step = Step(proposal=proposal, observation=toy.screen(""), outputs=[alpha.Output(text="a.txt", status=2)])
    await propose(toy.path().then([step]), reply, allow_code=True)
    assert "exit status 2, output" in json.dumps(server.requests[1].body)
    await propose(toy.path(), uses(function("done")))
    assert "bash" not in json.dumps(server.requests[2].body)


@only_claude
async def test_a_screenshot_between_two_actions_is_never_answered_with_a_later_screen(server, tool, propose):
    reply = uses(tool.type("a"), tool.screenshot, tool.type("b"), tool.screenshot)
    await propose(then(toy.path(), await propose(toy.path(), reply), "ab"), uses(tool.type("c")))
    *results, steps_left = server.requests[1].body["messages"][2]["content"]
    assert steps_left["text"] == "Steps left, this one included: 49."
    answers = [(result["content"][0]["type"], result.get("is_error", False)) for result in results]
    assert answers == [("text", False), ("text", True), ("text", False), ("image", False)]


@only_claude
async def test_a_key_pressed_many_times_counts_as_one_action(propose):
    proposal = await propose(toy.path(), uses(Use("key", {"text": "Down", "repeat": 30})))
    assert proposal.actions == (Keys(keys=("down",)),) * 30


async def test_an_unusable_reply_is_asked_for_again_and_the_conversation_goes_on(
    server, tool, propose, records
):
    for reply, cause in [
        ("All done!", "called no tool"),
        (uses(tool.click(5000, 1)), "outside"),
        (uses(function("bash", command="ls")), "no function 'bash'"),
        (uses(function("done"), tool.type("a")), "nothing may follow"),
        (uses(*(tool.type(f"{n}") for n in range(21))), "at most 20"),
        (uses(*[tool.click(1, 1)] * 21), "at most 20"),
        (CutOff("", [tool.type("half a sen")]), "it ended in max_"),
    ]:
        proposal = await propose(toy.path(), reply, uses(tool.type("a")))
        assert proposal.actions == (Type(text="a"),)
        assert cause in records[-2].problem
        assert cause in server.requests[-1].text
        assert await propose(then(toy.path(), proposal, "a"), uses(tool.type("b")))


async def test_text_that_a_journal_could_not_hold_is_no_proposal(tool, propose, records):
    assert await propose(toy.path(), uses(tool.click(1, 1), text="\ud83d")) is None
    assert all(record.model_dump_json() for record in records)


async def test_a_long_path_keeps_its_notes_few_screens_and_a_prefix_to_cache(server, tool, propose):
    path = toy.path()
    for number in range(1, 31):
        note = [function("note", text="The code is KX-4471.")] * (number == 3)
        reflection = Reflection(advice=f"Advice {number}.")
        proposal = await propose(path, uses(tool.type(f"w{number}"), *note), reflection=reflection)
        path = then(path, proposal, f"{number}")
    requests = server.requests
    assert [len(request.images) for request in requests] == [*range(1, 11)] * 3
    assert [colour(request.images[-1]) for request in requests[1:]] == colours(*map(str, range(1, 30)))
    rewritten = [n for n in range(1, 30) if not requests[n].text.startswith(requests[n - 1].text)]
    assert rewritten == [10, 20]
    assert all(words in requests[-1].text for words in ("KX-4471", "write('w20')", "Advice 30."))


@only_claude
async def test_the_cache_is_marked_before_what_differs_between_samples(server, tool, propose):
    path = then(toy.path(), await propose(toy.path(), uses(tool.type("a"))), "a")
    await propose(path, uses(tool.type("c")), siblings=(toy.proposal("b"),))
    opening, _, latest = (message["content"] for message in server.requests[1].body["messages"])
    assert "cache_control" in opening[-1]
    assert ["cache_control" in block for block in latest] == [False, True, False]
    assert "write('b')" in latest[-1]["text"]


@only_claude
async def test_the_fullest_conversation_of_noisy_screens_is_within_the_limits(server, tool, propose):
    size = (2000, 1125)
    noise = Image.frombytes("RGB", size, random.Random(0).randbytes(size[0] * size[1] * 3))
    noise.save(png := io.BytesIO(), "PNG")
    screen = Observation(screenshot=Screenshot(png=png.getvalue(), size=size))
    zooms = [Use("zoom", {"region": [left, 0, 2000, 1125]}) for left in range(1, 10)]
    path = Path(start=screen)
    for looks in (2, 3, 0):
        proposal = await propose(
            path, *[uses(*zooms)] * looks, uses(tool.type("a"), *zooms[:2]), image_size=2000
        )
        path = then(path, proposal, screen)
    assert max(len(request.images) for request in server.requests) == 19
    assert max(len(json.dumps(request.body)) for request in server.requests) < 20_000_000


async def test_the_context_the_widgets_and_another_policys_steps_are_shown(server, tool, propose):
    task = toy.TASK.model_copy(update={"context": "The password is swordfish."})
    path = toy.path("foreign")
    proposal = await propose(path, uses(tool.type("a")), task=task, observation="both")
    await propose(then(path, proposal, "in the field"), uses(tool.type("b")), task=task, observation="both")
    assert all(
        words in server.requests[1].text for words in ("swordfish", "write('foreign')", "in the field")
    )


@only_gpt
async def test_an_action_with_a_safety_check_is_neither_taken_nor_asked_for_again(tool, propose, records):
    assert await propose(toy.path(), uses(replace(tool.type("a"), safety_checks=[CHECK]))) is None
    [record] = records
    assert [check.model_dump() for check in record.safety_checks] == [CHECK]
    assert "acknowledge_safety_checks is off" in record.problem


@only_gpt
async def test_a_safety_check_is_acknowledged_and_recorded_when_the_user_opts_in(
    server, tool, propose, records
):
    reply = uses(replace(tool.type("a"), safety_checks=[CHECK]))
    proposal = await propose(toy.path(), reply, acknowledge_safety_checks=True)
    await propose(then(toy.path(), proposal, "a"), uses(tool.type("b")), acknowledge_safety_checks=True)
    assert server.requests[1].body["input"][-2]["acknowledged_safety_checks"] == [CHECK]
    assert [(len(record.safety_checks), record.problem) for record in records] == [(1, None), (0, None)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "local"}, "needs a chat model"),
        ({"base_url": "http://127.0.0.1:1/v1"}, "needs the Responses API"),
        ({"observation": "accessibility"}, "works on plain screenshots"),
        ({"coordinates": "grid"}, "works in pixels"),
        ({"grounder_model": "openai/stand-in"}, "finds its own points"),
    ],
)
async def test_an_impossible_combination_is_refused(resources, settings, message):
    with pytest.raises(InputError, match=message):
        ComputerPolicy(resources(**{"model": "openai/stand-in", **settings}))


async def test_a_search_in_chunks_solves_a_task_and_journals_every_reply_once(server, tool, tmp_path):
    def answer(request):
        typed = dict(zip(colours("", "a", "ab"), "ab.", strict=True)).get(colour(request.images[-1]))
        if len(server.requests) % 4 == 1:
            return uses(tool.screenshot)
        if typed is None or "Already being tried" in request.text.rpartition("<image>")[2]:
            return uses(tool.type("z"))
        return uses(function("done", answer="") if typed == "." else tool.type(typed))

    server.answer = answer
    settings = {**toy.SETTINGS, "policy": "computer", "width": 2, "chunk": 2, "tell_siblings": True}
    config = Config(**settings, policy_model=tool.model, out=tmp_path / "run")
    [result] = (await alpha.run_async(toy.write_tasks(tmp_path / "tasks", "ab"), config)).tasks
    [history] = alpha.read_run(config.out)
    assert (result.score, result.stop, result.nodes) == (1, "confirmed", 5)
    keys = [call.key for call in history.calls if call.key.role == "policy"]
    assert len(set(keys)) == len(keys) == len(server.requests)


@pytest.mark.parametrize(("acknowledge", "score"), [(False, 0), (True, 1)])
async def test_a_run_shows_its_safety_checks_either_way(server, tmp_path, capsys, acknowledge, score):
    server.says(uses(replace(GPT().type("a"), safety_checks=[CHECK])))
    settings = {**toy.SETTINGS, "policy": "computer", "width": 1, "iterations": 1, "out": tmp_path / "run"}
    config = Config(**settings, policy_model=GPT.model, acknowledge_safety_checks=acknowledge)
    summary = await alpha.run_async(toy.write_tasks(tmp_path / "tasks", "a"), config)
    with pytest.raises(typer.Exit):
        finish(summary, as_json=False)
    assert summary.success_rate == score
    assert "safety checks: 1." in capsys.readouterr().out
