"""`--agent` on a toy desktop, where a program types the letters that it would."""

import asyncio
import itertools
import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

import alpha
from alpha import Config, InputError, Output, Reflection
from alpha.actions import Program, Type, readable
from alpha.runs.plan import planned
from alpha.runs.runner import run_saved
from osworld_adapter.agents import memory
from osworld_adapter.agents.advice import HEADING
from osworld_adapter.agents.settings import AgentSettings
from osworld_adapter.agents.usage import model_of, price_of, usage_in
from osworld_adapter.programs import PREFIX, request_for
from osworld_adapter.vm.installation import BUILT
from tests import toy
from tests.command import alpha as command
from tests.osworld_adapter.tasks import command as launch
from tests.osworld_adapter.tasks import prints, task
from tests.processes import alive, descendants, wait_for
from tests.stand_in import Refusal

pytestmark = pytest.mark.usefixtures("own_folder")


class Line(toy.Line):
    async def act(self, actions, seen=None):
        outputs = []
        for action in actions:
            await super().act(
                [Type(text=action.source)]
                if getattr(action, "route", "") == "run_bash_script"
                else readable([action])
            )
            outputs.append(Output(text="", status=0, answer={"output": self.text}))
        return outputs


class Backend(toy.Backend):
    runs_code = True

    def create(self, spec, *, accessibility):
        return Line(spec.definition["evaluator"]["goal"])


class Advises(toy.Reader):
    uses_model = False

    async def reflect(self, call, tree, node):
        return Reflection(advice="Mind the é.")


def done_in(request):
    return re.search(r"Done: (.*)\.", request.text)[1].split()


def settings_for(agent, args=None, **settings):
    parts = {"env": Backend, "judge": Advises, "reflector": Advises, "agent": f"tests.agents.own:{agent}"}
    usual = {"width": 3, "agent_timeout": 60, "out": "run", "agent_args": args or {}, "dedup": False}
    return Config(**parts | usual | settings)


def cut_after_the_last_call():
    [file] = Path("run/journals").iterdir()
    lines = file.read_text().splitlines(keepends=True)
    last_call = max(n for n, line in enumerate(lines) if json.loads(line)["event"] == "called")
    file.write_text("".join(lines[: last_call + 1]))


@pytest.fixture
def run(server, tmp_path):
    """The model gives the letters a, b and c in turn for each history, and DONE after two."""
    letters = {}

    def answer(request):
        done = tuple(done_in(request))
        return "DONE" if len(done) == 2 else next(letters.setdefault(done, itertools.cycle("abc")))

    server.answer = answer

    async def run(agent="Remembers", args=None, **settings):
        config = settings_for(agent, args, **settings)
        summary = await alpha.run_async(toy.write_tasks(tmp_path / "toys", "cb"), config)
        return summary.tasks[0], next(alpha.read_run(config.out))

    return run


def asked_at(history):
    """What the agent's memory should have held in each call."""
    nodes = (history.tree.nodes[call.key.node] for call in history.paid)
    return sorted([*toy.shown(node.observation)] for node in nodes)


@pytest.mark.parametrize(
    "args", [{}, {"sdk": "anthropic"}, {"pool": True}], ids=["openai", "anthropic", "threads"]
)
async def test_each_sample_has_its_own_paths_memory_and_its_calls_are_counted(server, run, args):
    server.latency, before = 0.05, descendants(os.getpid())
    name = f"{args.get('sdk', 'openai')}/stand-in"
    prices = {name: {"input": 1e6, "output": 0, "cache_read": 1e6, "cache_write": 1e6}}
    result, history = await run(args=args, prices=prices, exploration=9)
    assert (result.score, result.failed_samples) == (1, 0), result.first_failed_sample
    assert sorted(map(done_in, server.requests)) == asked_at(history)
    assert len({node.parent for node in history.tree.nodes}) > 4
    assert (result.model_calls, result.models) == (len(server.requests), {"policy": (name,)})
    assert result.cost_usd == result.roles["policy"].input_tokens > 0
    assert history.chosen.parent.steps[0].proposal.reasoning == "I think.\nAction: type b"
    assert history.chosen.parent.steps[0].proposal.intent == "type b"
    wait_for(lambda: not alive(descendants(os.getpid()) - before), 10)


async def test_a_blocking_predict_keeps_no_other_sample_waiting(run):
    assert (await run("Meets", iterations=1))[0].nodes == 4


async def test_a_memory_that_was_evicted_is_rebuilt_at_no_cost(server, run, monkeypatch):
    monkeypatch.setattr(memory, "MAX_PROCESSES", 1)
    result, history = await run(exploration=9)
    assert (result.score, sorted(map(done_in, server.requests))) == (1, asked_at(history))


async def test_a_resumed_search_pays_for_no_call_twice(server, run):
    for cap in (1, None):
        result, _ = await run(cap_tokens=cap, width=1, max_steps=3, tell_siblings=True)
    assert (result.steps, result.failed_samples, result.resumes > 0) == (3, 0, True), result.error
    assert [*map(done_in, server.requests)] == [[], ["a"], ["a", "a"]]


async def test_a_request_that_is_cancelled_in_flight_leaves_the_cost_known(server, run):
    server.latency = 5
    running = asyncio.create_task(run(search="greedy", max_steps=1))
    await asyncio.to_thread(wait_for, lambda: server.requests)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    server.latency = 0
    result, _ = await run(search="greedy", max_steps=1)
    assert (result.cancelled_calls, result.model_calls, result.roles["policy"].estimated_calls) == (1, 1, 0)


@pytest.mark.parametrize("module", ["edited.py", "prompts.py"])
async def test_an_edited_agent_is_not_resumed(module):
    agent = "from prompts import WORD\nclass Agent:\n    def predict(self, instruction, obs):\n"
    Path("edited.py").write_text(agent + "        return '', [WORD]")
    Path("prompts.py").write_text("WORD = 'DONE'")
    config = settings_for("Agent", search="greedy").model_copy(update={"agent": "edited:Agent"})
    for _ in range(2):
        await alpha.run_async(toy.write_tasks(Path("toys"), "a"), config)
    Path(module).write_text(Path(module).read_text() + "\nWORD = 'FAIL'")
    with pytest.raises(InputError, match="The agent edited:Agent changed"):
        await alpha.run_async("toys", config)


async def test_an_interrupted_step_reuses_its_reply(server, run):
    await run(search="greedy", max_steps=2)
    cut_after_the_last_call()
    result, _ = await run(search="greedy", max_steps=2)
    assert (result.steps, result.model_calls, len(server.requests)) == (2, 2, 2)


async def test_calls_that_cannot_be_seen_have_an_unknown_cost_and_are_never_repeated(server, run):
    result, _ = await run(args={"sdk": "urllib"}, search="greedy", cap_tokens=1)
    assert (result.status, result.model_calls, result.cost_usd) == ("interrupted", 1, None)
    result, _ = await run(args={"sdk": "urllib"}, search="greedy")
    assert (result.status, len(server.requests)) == ("error", 1)
    assert "replies cannot be journaled" in result.error


async def test_a_budget_of_calls_is_never_exceeded(server, run):
    result, _ = await run(max_calls=5)
    assert (result.stop, len(server.requests)) == ("budget", result.model_calls)
    assert result.model_calls <= 5


@pytest.mark.parametrize(
    ("mishap", "problem", "traceback"),
    [
        ("raises", "KeyError: 'no such widget'", "in fails"),
        ("hangs", "more than agent_timeout", "in hangs"),
        ("exits", "SystemExit", "in predict"),
        ("dies", "Its last output: out of memory", "noise"),
        ("nothing", "it returned no action", ""),
    ],
)
async def test_a_mishap_costs_only_its_sample(server, run, mishap, problem, traceback):
    server.says("x", "a", "b")
    result, history = await run(
        args={"mishap": mishap},
        iterations=1,
        tell_siblings=True,
        agent_timeout=8 if mishap == "hangs" else 99,
    )
    assert (result.status, result.nodes, result.model_calls, result.failed_samples) == ("scored", 3, 3, 1)
    assert problem in result.first_failed_sample
    assert traceback in history.failures[0].traceback


async def test_an_agent_that_never_gives_a_step_makes_its_task_an_error(server, run):
    server.answer = lambda _: Refusal(400, "no such model")
    result, _ = await run(search="greedy")
    assert (result.status, result.roles["policy"].failed_calls) == ("error", 2)
    assert "no such model" in result.error


@pytest.mark.parametrize("advice", [True, False])
async def test_the_search_speaks_through_the_instruction(server, run, advice):
    await run(agent_advice=advice, iterations=2, tell_siblings=True, width=2)
    assert server.requests[0].text.startswith("cb Done:")
    heard = [words in server.requests[-1].text for words in (HEADING, "Mind the é.", "pyautogui.write('a')")]
    assert heard == [advice] * 3


async def test_samples_that_always_agree_are_warned_of(server, run, caplog):
    await run(iterations=2)
    assert "agree" not in caplog.text
    server.says("a")
    await run(iterations=2, out="again")
    assert caplog.text.count("always agree") == 1


@pytest.mark.parametrize("settings", [{"envs": 1}, {"envs": 2, "chunk": 2}, {"envs": 5}])
async def test_what_an_agent_runs_inside_predict_is_part_of_its_step_on_its_own_desktop(
    server, run, settings
):
    result, history = await run("Acts", **settings, exploration=9, iterations=6, confirm=1)
    assert (result.failed_samples, result.diverged, result.error) == (0, 0, None), result.first_failed_sample
    for node in history.tree.nodes[1:]:
        ran = [a.source for s in node.path.steps for a in s.proposal.inputs if a.route == "run_bash_script"]
        assert toy.shown(node.observation) == "".join(ran)
    # Each program's output is its own branch's text, and not a sibling's.
    assert all(
        done[1].startswith(done[0]) and len(done[1]) == 2
        for done in map(done_in, server.requests)
        if done[1:]
    )
    assert len(history.tree.root.children) == 3


async def test_greedy_runs_each_of_those_programs_once(server, run):
    result, _ = await run("Acts", search="greedy")
    assert (result.steps, result.resets, result.replayed_steps) == (3, 1, 0)


class SlowToReset(Backend):
    def check(self):
        return alpha.Platform(reset_seconds=1)


async def test_an_agent_that_only_sometimes_acts_is_left_a_desktop(run):
    result, _ = await run("SometimesActs", env=SlowToReset, envs=2, iterations=1, agent_timeout=5)
    assert (result.nodes, result.failed_samples) == (4, 0)


@pytest.mark.slow
async def test_the_wait_for_a_desktop_is_not_the_agents_time(run):
    result, _ = await run("ActsAndWaits", envs=1, iterations=1, agent_timeout=4)
    assert (result.nodes, result.failed_samples) == (4, 0)


async def test_a_single_attempt_is_not_repeated_after_the_agent_has_acted_and_failed(run):
    result, _ = await run("ActsAndFails", search="greedy")
    assert (result.resets, "after it had acted" in result.error) == (1, True)


async def test_an_early_failure_does_not_make_a_finished_search_an_error(server, run):
    server.answer = lambda _: "x" if len(server.requests) == 1 else "a"
    result, _ = await run(args={"mishap": "raises"}, widen=2, max_steps=1, dedup=True, doubt=0)
    assert (result.status, result.stop, result.failed_samples) == ("scored", "exhausted", 1)


async def test_unseen_calls_of_samples_that_fail_count_against_the_budget(server, run):
    server.says("x")
    result, _ = await run(args={"sdk": "urllib", "mishap": "raises"}, max_calls=3)
    assert (len(server.requests), result.cost_usd) == (result.model_calls, None)
    assert 0 < result.model_calls <= 3


async def test_a_step_that_may_have_been_paid_for_through_a_program_is_never_repeated(run, caplog):
    await run("AsksAProgram", search="greedy", cap_tokens=1)
    assert "has to start again" in caplog.text
    assert "cannot be journaled" in (await run("AsksAProgram", search="greedy"))[0].error


@pytest.mark.slow
async def test_a_helper_process_ends_with_its_copy_of_the_agent(run):
    async with planned(
        toy.write_tasks(Path("toys"), "cb"), settings_for("KeepsAHelper", iterations=1)
    ) as plan:
        await run_saved(plan, lambda history, event: None)
        helpers = {*map(int, Path("helpers").read_text().split())}
        # The run has not yet killed all that the agent started.
        await asyncio.to_thread(wait_for, lambda: not alive(helpers), 10)
    assert len(helpers) == 4


@pytest.mark.parametrize("refusal", [Refusal(401), Refusal(429, "insufficient_quota")], ids=["key", "credit"])
async def test_a_refused_account_halts_the_run(server, run, refusal):
    server.says(refusal)
    result, _ = await run(search="greedy")
    assert (result.status, len(server.requests)) == ("interrupted", 1)


async def test_a_budget_in_dollars_halts_before_a_model_with_no_price_is_asked(server, run):
    result, _ = await run(max_dollars=1)
    assert (result.status, server.requests) == ("interrupted", [])
    assert "[prices] for the agent's model openai/stand-in" in Path("run/summary.json").read_text()


async def test_an_action_that_holds_a_secret_is_not_taken_or_saved(server, run):
    server.key = secret = "hunter2-is-long"
    server.says(secret)
    result, _ = await run(args={"api_key": secret}, search="greedy")
    assert "give it as --client-password too" in result.error
    assert not any(secret.encode() in file.read_bytes() for file in Path("run").rglob("*.json*"))


@pytest.mark.parametrize("name", ["api_keys", "credentials", "default_headers", "extraHeaders"])
def test_all_that_is_inside_a_secret_is_secret(name):
    settings = AgentSettings(agent_args={name: {"azure": "k1k2k3k4k5"}, "api_key": " "})
    assert "k1k2" not in settings.model_dump_json()


async def test_a_reply_that_followed_a_retry_is_not_paid_for_again(server, run):
    server.says(Refusal(500, headers={"retry-after-ms": "1"}), "a")
    settings = {"args": {"max_retries": 1}, "search": "greedy", "max_steps": 1}
    await run(**settings)
    cut_after_the_last_call()
    assert ((await run(**settings))[0].steps, len(server.requests)) == (1, 2)


async def test_long_goes_back_to_the_memory_from_before_the_mistake(server, run):
    server.answer = lambda r: (
        "DONE" if len(done := done_in(r)) == 2 else "b" if done else "ac"["have been tried" in r.text]
    )
    result, history = await run(preset="long", dedup=True)
    assert (result.score, result.stop) == (1, "confirmed")
    assert sorted(map(done_in, server.requests)) == asked_at(history)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"agent": "Absent"}, "has no attribute 'Absent'"),
        ({"agent": "SEEN"}, "neither a class nor a function"),
        ({"agent": "nothing"}, "has no method predict"),
        ({"agent": "Scripted"}, "missing 1 required"),
        (
            {"agent": "Scripted", "args": {"steps": [], "action_space": "computer_13"}},
            '"action_space": "pyautogui"',
        ),
        ({"agent_python": "/no/python"}, "no Python at"),
        ({"agent_python": "/bin/false"}, "its process ended"),
        ({"env": toy.Backend}, "needs a desktop"),
    ],
)
async def test_an_agent_that_cannot_be_built_is_refused_before_any_desktop_starts(
    run, settings, message, monkeypatch
):
    monkeypatch.delattr(Backend, "create")
    with pytest.raises(InputError, match=message):
        await run(**settings)
    assert not Path("run").exists()


@pytest.mark.slow
def test_no_file_or_message_holds_a_key_from_its_arguments(server):
    server.key = key = "not-a-usual-key"
    server.answer = lambda _: Refusal(400, f"bad {key}") if len(server.requests) == 1 else "a"
    toy.write_tasks(Path("toys"), "a")
    args = json.dumps({"api_key": key, "base_url": f"{server.url}/v1"})
    run = ["run", "toys", f"--env={__name__}:Backend", "--agent=tests.agents.own:Remembers", "--out=run"]
    done = command(
        *run, f"--agent-args={args}", "--judge=tests.toy:Reader", "--width=2", "--iterations=1", "--no-dedup"
    )
    assert "Samples in which the agent failed: 1" in done.stdout
    command("report", "run")
    saved = b"".join(file.read_bytes() for file in Path("run").rglob("*") if file.is_file())
    assert (key.encode() in saved, key in done.stdout + done.stderr, b"bad [agent_args]" in saved) == (
        False,
        False,
        True,
    )
    assert "If you trust it, give --agent" in command("label", "run", status=2).stderr


def stream(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]"


def used(sent, written, **more):
    return {"usage": {"input_tokens": sent, "output_tokens": written, **more}}


CHAT = {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 4}}


@pytest.mark.parametrize(
    ("body", "tokens"),
    [
        (json.dumps({"usage": CHAT}), (9, 4, 2)),
        (json.dumps(used(5, 2, cache_read_input_tokens=4)), (9, 4, 2)),
        (stream({"message": used(9, 1)}, used(None, 2)), (9, 0, 2)),
        (stream({"usage": None}, {"response": used(9, 2)}), (9, 0, 2)),
        (json.dumps(used(9, None)), None),
        ("[]", None),
        ("<html>", None),
    ],
)
def test_usage_is_read_from_each_api_and_is_otherwise_unknown(body, tokens):
    usage = usage_in(body)
    assert (usage and (usage.input_tokens, usage.cache_read_tokens, usage.output_tokens)) == tokens


def test_only_a_providers_own_host_has_its_list_prices():
    def price(host):
        model = model_of({"host": host, "path": "/v1/chat/completions", "model": "gpt-4o"})
        return price_of(model, alpha.Usage(input_tokens=1000), {})

    assert (price("api.openai.com") > 0, price("localhost")) == (True, None)


async def test_an_agent_that_steps_its_env_itself_ends_through_it(run):
    result, history = await run("Steps", search="greedy")
    assert (result.score, result.steps, result.stop) == (1, 3, "finished"), result.error
    assert history.chosen.steps[0].proposal.reasoning == "response: I saw 3 screens."


@pytest.mark.slow
async def test_on_a_desktop_any_python_runs_and_the_tree_is_the_guests_own(tmp_path):
    loop = "pass\nfor n in range(3): open('log', 'a').write(str(n))"
    steps = [[loop, "1 / 0", "WAIT"], ["pyautogui.click(10, 20)", "DONE", "open('log', 'w')"]]
    args = {"steps": steps, "observation_type": "a11y_tree"}
    config = Config(
        agent="tests.agents.own:Scripted", agent_args=args, search="greedy", out="run", result_dir="results"
    )
    editor = task(launch("mousepad", "launch"), evaluator=prints("cat log", "012"))
    [result] = (await alpha.run_async(editor, config)).tasks
    first, second = next(alpha.read_run("run")).chosen.path.steps
    assert (result.score, [each.status for each in first.outputs], second.outputs) == (1, [0, 1], ())
    assert first.proposal.reasoning.startswith("<desktop-frame")
    assert readable(second.proposal.inputs) == (alpha.Click(at=(10, 20)),)
    lines = map(json.loads, next(Path("results").rglob("traj.jsonl")).read_text().splitlines())
    assert [line["action"] for line in lines] == [loop, "1 / 0", "time.sleep(2)", *steps[1][:2]]
    assert json.loads(command("replay", "run", "--json").stdout)["success_rate"] == 1


@pytest.mark.heavy
def test_a_program_is_rewritten_exactly_as_osworld_rewrites_it():
    draw = random.Random(0)
    pieces = [
        "pyautogui.typewrite(",
        "pyautogui.press(",
        ")",
        "'",
        '"',
        "<",
        "\\u003c",
        "\\x",
        "é",
        "a",
        "\n",
        "')",
        "'<",
    ]
    sources = ["".join(draw.choices(pieces, k=9)) for _ in range(5000)]
    code = "import json, sys, types; sys.modules['easyocr'] = types.ModuleType('easyocr')"
    code += "; from desktop_env.desktop_env import _fix_pyautogui_less_than_bug as fix"
    code += "; print(json.dumps([*map(fix, json.load(sys.stdin))]))"
    printed = subprocess.check_output([BUILT / "bin/python", "-c", code], input=json.dumps(sources).encode())
    theirs = json.loads(printed.splitlines()[-1])
    ours = [request_for(Program(source=each))[1]["command"][2].removeprefix(PREFIX) for each in sources]
    assert ours == theirs
    assert sum(map(str.__ne__, ours, sources)) > 50
