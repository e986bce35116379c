"""One input for each kind of fault that users of similar tools report. `replies.jsonl` is model-labelled."""

import json
from pathlib import Path

import pytest

import alpha
from alpha import Config, Platform, parse_actions
from alpha.actions import Click, Done, Drag, Keys, Scroll, Type
from tests import toy
from tests.runs.models import chat
from tests.stand_in import Page, Refusal

SCREEN = (1920, 1080)
LINES = [json.loads(line) for line in Path(__file__).with_name("replies.jsonl").read_text().splitlines()]
CASES = {line["kind"]: line["input"] for line in LINES}
CLICK = (Click(at=(960, 540)),)
ANSWER = {"actions": [{"kind": "click", "x": 640, "y": 360}]}

PARSED = {
    "long-scroll": Scroll(down=1000),
    "chord-spellings": Keys(keys=("ctrl", "o")),
    "clipboard-typing": Type(text="Grüße"),
    "bent-drag": Drag(start=(100, 100), via=((300, 100),), end=(300, 300)),
}
# The first step's actions, or else a part of the task's error.
REPLIES = {
    "code-in-thinking": CLICK,
    "fence-in-prose": CLICK,
    "draft-in-unopened-or-unclosed-think": CLICK,
    "think-then-bare-pyautogui": CLICK,
    "unknown-fields-dropped": "pixels_down",
    "key-sequence-as-chord": (
        Keys(keys=("ctrl", "end")),
        *[Keys(keys=("backspace",))] * 3,
        Keys(keys=("ctrl", "s")),
    ),
    "named-box-corner": CLICK,
    "not-found-becomes-click": "not found",
    "other-point-conventions": CLICK,
    "mixed-units": "mixes a fraction",
    "opencua-functions": (Done(),),
    "native-policy-formats": CLICK,
    "nearly-json": (Type(text="first\nsecond"),),
}
BODIES = ["content-as-parts", "answer-in-reasoning-field", "partial-usage"]
OTHERS = ["thinking-tokens-uncounted", "passing-error-in-200", "json-schema-refused", "model-list"]
OTHERS += ["reply-limit-name", "image-limit"]


class Desktop(alpha.Environment):
    """It takes any action, and shows a new screen after each step."""

    async def reset(self):
        self.steps = []

    async def act(self, actions, seen=None):
        self.steps.append(actions)

    async def observe(self):
        return toy.screen(repr(self.steps), SCREEN)

    async def evaluate(self, ending):
        return 1


class Desktops(toy.Backend):
    def create(self, spec, *, accessibility):
        return Desktop()

    def check(self):
        return Platform()


@pytest.fixture
def run(server, tmp_path):
    def run(**settings):
        own = {"model": "openai/stand-in", "base_url": f"{server.url}/v1", "api_key_env": "STAND_IN_KEY"}
        out = tmp_path / f"run-{len(server.requests)}"
        settings = {"search": "greedy", "max_steps": 1, "dedup": False, **own, **settings}
        summary = alpha.run(
            toy.write_tasks(out.with_suffix(".tasks"), "a"), Config(env=Desktops, out=out, **settings)
        )
        [history] = alpha.read_run(out)
        return summary, history

    return run


def first_step(history):
    assert history.ended.status == "scored", history.ended.error
    return history.chosen.steps[0].proposal.actions


def page(body):
    return Page(json.dumps(body).encode())


def test_every_line_has_a_test():
    assert sorted([*PARSED, *REPLIES, *BODIES, *OTHERS]) == sorted(CASES)


@pytest.mark.parametrize("kind", PARSED)
def test_code(kind):
    assert parse_actions(CASES[kind], SCREEN) == (PARSED[kind],)


@pytest.mark.parametrize("kind", REPLIES)
def test_a_reply(server, run, kind):
    case, plan = CASES[kind], {"actions": [{"kind": "click", "target": "Save"}]}
    server.answer = lambda request: case["content"] if request.role == case["role"] else plan
    _, history = run(**({"grounder_model": "openai/stand-in-large"} if case["role"] == "grounder" else {}))
    if isinstance(expected := REPLIES[kind], str):
        assert (history.ended.status, len(history.tree.nodes)) == ("error", 1)
        assert expected in history.ended.error
    else:
        assert first_step(history) == expected


@pytest.mark.parametrize("kind", BODIES)
def test_a_servers_own_shape(server, run, kind):
    server.says(page(CASES[kind]["body"]))
    summary, history = run(prices={"openai/stand-in": {"input": 1, "output": 1, "cache_read": 1}})
    assert first_step(history) == CLICK
    assert (summary.cost_usd is None) == (kind == "partial-usage")


@pytest.mark.parametrize("change", [{"finish_reason": "length"}, {"finish_reason": None}, {"content": "Hm."}])
def test_reasoning_is_no_answer_beside_content_or_after_an_abnormal_end(server, run, change):
    [choice] = (body := CASES["answer-in-reasoning-field"]["body"])["choices"]
    server.says(page(body | {"choices": [choice | change | {"message": choice["message"] | change}]}))
    assert "none of the policy's 4 replies could be used" in run()[1].ended.error


def test_thinking_tokens_count_against_the_cap(server, run):
    server.says(page(CASES["thinking-tokens-uncounted"]["body"]))
    summary, history = run(cap_tokens=5000, max_steps=5)
    assert "cap_tokens" in summary.stopped
    assert [call.usage.tokens for call in history.calls] == [9000]


@pytest.mark.parametrize(
    "body",
    [CASES["passing-error-in-200"]["body"], {"choices": [{"error": {"code": 502}}]}, {"error": "overloaded"}],
)
def test_an_error_with_status_200_is_retried(server, run, monkeypatch, body):
    monkeypatch.setattr("alpha.models.retries.FIRST_WAIT", 0)
    server.says(page(body), ANSWER)
    assert (first_step(run()[1]), len(server.requests)) == (CLICK, 2)


def test_a_server_that_takes_no_schema(server, run):
    refusal = Refusal(400, CASES["json-schema-refused"]["body"]["error"]["message"])
    server.answer = lambda request: refusal if "json_schema" in str(request.body) else ANSWER
    assert "--reply-schema none" in run()[1].ended.error
    assert [first_step(run(reply_schema=kind)[1]) for kind in ("json_object", "none")] == [CLICK] * 2
    assert [request.body.get("response_format") for request in server.requests[-2:]] == [
        {"type": "json_object"},
        None,
    ]


@pytest.mark.parametrize(
    "listed", [CASES["model-list"]["models"], {"data": [{"id": "models/stand-in"}]}, {"data": 1}]
)
def test_an_odd_list_of_models(server, run, listed):
    server.description = page(listed)
    server.says(ANSWER)
    assert first_step(run()[1]) == CLICK


def test_the_reply_limit_has_the_name_that_the_server_takes(server, run):
    server.says(Refusal(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."), ANSWER)
    assert first_step(run(max_reply_tokens=300)[1]) == CLICK
    limits = [{name: value for name, value in each.body.items() if "max" in name} for each in server.requests]
    assert limits == [{"max_tokens": 300}, {"max_completion_tokens": 300}]


def test_a_server_that_takes_one_image(server, run):
    def answer(request):
        if len(request.images) > CASES["image-limit"]["max_images"]:
            return Refusal(400, "At most 1 image(s) may be provided in one request.")
        return ANSWER if request.role == "policy" else chat(request)

    server.answer, search = answer, {"search": "mcts", "width": 2, "iterations": 3, "max_steps": 3}
    assert "--max-images" in run(**search)[1].ended.error
    # The policy can do without the previous screen, and is refused only once.
    [alone] = run(max_steps=4)[0].tasks
    assert (alone.steps, alone.roles["policy"].failed_calls) == (4, 1)
    assert first_step(run(**search, max_images=1)[1]) == CLICK
    assert "'Picture 3'" in server.asked("judge")[-1].text


def test_a_task_with_no_usable_reply_is_asked_anew_when_it_is_retried(server, tmp_path):
    tasks = toy.write_tasks(tmp_path / "tasks", "a")
    settings = {"search": "greedy", "max_steps": 1, "model": "openai/stand-in", "dedup": False}
    config = Config(env=Desktops, out=tmp_path / "run", retry_errors=True, **settings)
    server.says(*["Hm."] * 4, ANSWER)
    assert [alpha.run(tasks, config).tasks[0].status for _ in range(2)] == ["error", "scored"]
