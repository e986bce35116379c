"""The judge `checking`. In the toy world a hyphen hides what was typed, until a question mark shows it."""

import re

import pytest

import alpha
from alpha import Code, Config, Fault, Proposal
from judges.checking import CheckingJudge
from tests import toy
from tests.osworld_adapter.tasks import command, prints, task
from tests.test_docs import blocks

pytestmark = pytest.mark.usefixtures("own_folder")

GOAL = "a-"


class Line(toy.Line):
    async def act(self, actions, seen=None):
        if any(getattr(action, "text", "") == "kill" for action in actions):
            raise Fault("it died")
        await super().act(actions, seen)

    async def observe(self):
        return toy.screen("hidden" if self.text.endswith("-") else self.text)

    async def compare(self, recorded, upcoming=()):
        return "exact" if recorded == await self.observe() else "diverged"


class Backend(toy.Backend):
    lines = []

    def create(self, spec, *, accessibility):
        self.lines.append(Line(GOAL))
        return self.lines[-1]


class Policy:
    """Its first try is wrong, and looks the same as its second."""

    def __init__(self, resources):
        pass

    async def propose(self, call, path, reflection):
        return toy.proposal("DONE" if path.steps else ["b-", GOAL][call.key.sample % 2])


def kind(request):
    if request.role != "judge":
        return request.role
    return (
        "list" if "# First screen" in request.text else "check" if "# Conditions" in request.text else "grade"
    )


def findings(status, evidence=""):
    return {"findings": [{"condition": 1, "status": status, "evidence": evidence}]}


def typing(text):
    return {"observed": "It is hidden.", "actions": [{"kind": "type", "text": text}]}


def checks(request):
    if shown := re.search(r'text "(\w-)\?"', request.text):
        return findings("met" if shown[1] == GOAL else "unmet", f"It holds {shown[1]}.")
    return typing("?")


def answering(check, done=0.95):
    def answer(request):
        match kind(request):
            case "list":
                return {"conditions": ["The line holds a-."]}
            case "check":
                return check(request)
            case "reflector":
                return {"advice": "Go on."}
        parts = request.text.split("# Candidate ")[1:]
        scores = [done if re.search("DONE|FAIL", p) else 0.5 + 0.1 * ("'b-'" in p) for p in parts]
        return {"grades": [{"candidate": p[0], "score": s} for p, s in zip(parts, scores, strict=True)]}

    return answer


@pytest.fixture
def run(server, tmp_path):
    async def run(check=checks, done=0.95, **settings):
        server.answer, Backend.lines[:] = answering(check, done), []
        usual = {
            "env": Backend,
            "policy": Policy,
            "judge": "checking",
            "model": "openai/stand-in",
            "width": 2,
        }
        config = Config(**{**usual, "observation": "both", "out": "run", **settings})
        [result] = (await alpha.run_async(toy.write_tasks(tmp_path / "toys", "word"), config)).tasks
        return result, next(alpha.read_run(config.out))

    return run


@pytest.mark.parametrize("envs", [1, 2, 5])
async def test_a_false_done_is_disproved_on_a_copy_and_the_search_goes_on(server, run, envs):
    result, history = await run(envs=envs)
    assert (result.score, result.stop, result.check_steps) == (1, "confirmed", 2)
    wrong, right = (node.verdict for node in history.tree.nodes if node.ending)
    assert [(v.score, v.conditions[0].met, len(v.steps)) for v in (wrong, right)] == [
        (0.05, False, 1),
        (1, True, 1),
    ]
    assert [*map(kind, server.requests)].count("list") == 1
    assert "found this to be false" in (told := server.asked("reflector")[-1].text)
    assert "It holds b-." in told
    assert history.tree.spent.steps == result.steps - 1 + result.extra_steps
    [scored] = (line for line in Backend.lines if "evaluate" in line.log)
    assert scored.log[-4:] == ["reset", GOAL, "evaluate", "close"]
    assert not any("spelled" in request.text + request.system for request in server.requests)


async def test_the_comparative_judge_believes_the_false_done(run):
    assert (await run(judge="comparative"))[0].score == 0


@pytest.mark.parametrize("envs", [2, 5])
async def test_the_desktop_that_took_the_steps_is_the_one_that_is_scored(run, envs):
    class Once(Policy):
        async def propose(self, call, path, reflection):
            return Proposal(actions=(*toy.proposal(GOAL).actions, alpha.Done()))

    await run(policy=Once, envs=envs, look_ahead=False)
    assert [line.log for line in Backend.lines] == [
        ["reset", GOAL, "evaluate", "close"],
        ["reset", GOAL, "?", "close"],
    ]


@pytest.mark.parametrize(
    ("check", "settings"),
    [
        (lambda _: findings("unknown"), {}),
        (lambda _: findings("unknown"), {"preset": "adaptive", "iterations": 4, "confirm": 0.6}),
        (lambda _: "Sorry?", {}),
        (lambda _: {"findings": []}, {}),
        (lambda _: typing("."), {"check_turns": 2}),
        (lambda _: {"actions": [{"kind": "code", "source": "ls"}]}, {}),
        (checks, {"max_calls": 4, "reflect": False}),
    ],
)
async def test_a_claim_that_was_not_shown_to_be_true_does_not_end_the_search(run, check, settings):
    result, history = await run(check, **settings)
    assert (result.status, result.stop != "confirmed") == ("scored", True)
    claims = [node for node in history.tree.nodes if node.ending]
    assert claims
    assert all(node.verdict.conditions[0].met is None and 0.5 < node.score < 0.7 for node in claims)
    assert result.model_calls <= settings.get("max_calls", 99)


async def test_under_paper_a_line_of_agreeing_samples_can_put_a_disproved_claim_right(server, run):
    class Agrees(Policy):
        async def propose(self, call, path, reflection):
            return toy.proposal("-" if reflection and call.siblings else "DONE" if path.steps else "a")

    result, _ = await run(lambda r: findings("met" if "'-'" in r.text else "unmet"), policy=Agrees)
    assert (result.score, result.stop) == (1, "confirmed")


async def test_unchecked_claims_keep_their_order_and_share_a_disproof(server, resources):
    def answer(request):
        parts = request.text.split("# Candidate ")[1:]
        grades = [{"candidate": p[0], "score": float(re.search(r"0\.\d+", p)[0])} for p in parts]
        return {"grades": grades} if parts else answering(lambda _: findings("unmet"))(request)

    def done(grade, *typed):
        return [
            toy.step("DONE").model_copy(
                update={"proposal": Proposal(actions=(*typed, alpha.Done(answer=grade)))}
            )
        ]

    server.answer, other = answer, alpha.Type(text="x")
    judge = CheckingJudge(resources(model="openai/stand-in", judge="checking"))
    chunks = [done("0.99"), done("0.98"), done("0.97"), done("0.8", other), done("0.9", other)]
    verdicts = await judge.judge(toy.call("judge")[0], toy.path("a"), chunks)
    assert [each.score for each in verdicts] == pytest.approx([0.05, 0.05, 0.05, 0.62, 0.66])


async def test_a_judge_that_nests_two_copies_is_told_so(run):
    class Nests(toy.Reader):
        async def judge(self, call, path, chunks):
            async with call.desktop(0), call.desktop(1):
                pass

    assert "one copy of a desktop at a time" in (await run(judge=Nests))[0].error


async def test_a_claim_that_the_screens_disprove_costs_no_check(server, run):
    await run(done=0.1)
    assert {*map(kind, server.requests)} == {"grade", "reflector"}


async def test_a_copy_that_dies_costs_only_the_check(server, run):
    result, _ = await run(lambda r: findings("unknown") if "not performed" in r.text else typing("kill"))
    assert (result.status, result.stop, result.setbacks) == ("scored", "exhausted", ("desktop: it died",))


async def test_a_fail_is_checked_for_being_impossible(server, run):
    class GivesUp(Policy):
        async def propose(self, call, path, reflection):
            return toy.proposal("FAIL")

    result, history = await run(lambda _: findings("unmet"), policy=GivesUp)
    assert (history.chosen.id, result.check_steps) == (0, 0)
    assert '1. "The task cannot be done' in server.asked("judge")[-1].text


async def test_a_resumed_check_pays_for_no_reply_twice(server, run):
    _, whole = await run()
    paid, server.requests[:] = len(server.requests), []
    for cap in range(1, 99):
        result, _ = await run(out="parts", cap_tokens=cap * whole.paid[0].usage.tokens)
        if result.status == "scored":
            break
    assert cap > 3
    assert (len(server.requests), result.score) == (paid, 1)


async def test_whole_rollouts_are_checked_too(run):
    class Turns(Policy):
        turns = iter(["b-", GOAL])

        async def propose(self, call, path, reflection):
            return toy.proposal("DONE" if path.steps else next(self.turns))

    result, _ = await run(search="best-of-n", policy=Turns)
    assert (result.score, result.check_steps) == (1, 2)


async def test_with_no_copy_it_only_looks(server, resources):
    zoom = {"actions": [{"kind": "zoom", "x": 0, "y": 0, "to_x": 20, "to_y": 20}]}
    server.answer = answering(lambda r: findings("met") if "The zoom that" in r.text else zoom)
    judge = CheckingJudge(resources(model="openai/stand-in", judge="checking"))
    [verdict] = await judge.judge(toy.call("judge")[0], toy.path("a"), [[toy.step("DONE")]])
    assert verdict.score == 1
    assert "You cannot act" in server.requests[-1].system
    assert '"click"' not in str(server.requests[-1].body)


async def test_a_task_that_cannot_branch_gets_no_action_from_the_judge(server, run, monkeypatch):
    load = Backend.load
    monkeypatch.setattr(
        Backend, "load", lambda *a: [s.model_copy(update={"branching": False}) for s in load(*a)]
    )
    await run()
    assert ([line.log for line in Backend.lines], server.requests) == (
        [["reset", "b-", "evaluate", "close"]],
        [],
    )


@pytest.mark.slow
async def test_the_docs_own_judge_runs_code_on_a_copy():
    exec(blocks("checking.md", "python")[0], example := {})  # noqa: S102
    settings = {"policy": Writes, "judge": example["ListsFiles"], "width": 1, "envs": 2, "restore": "replay"}
    minutes = task(command("touch Documents/minutes"))
    [result] = (await alpha.run_async(minutes, Config(**settings, allow_code=True))).tasks
    assert (result.stop, result.check_steps) == ("confirmed", 1)


class Writes(Policy):
    async def propose(self, call, path, reflection):
        return toy.proposal("DONE") if path.steps else Proposal(actions=(Code(source="echo 42 > answer"),))


@pytest.mark.parametrize(
    ("restore", "envs"),
    [pytest.param("fork", 1, marks=pytest.mark.heavy), pytest.param("replay", 2, marks=pytest.mark.slow)],
)
async def test_on_real_desktops_a_rough_check_leaves_its_candidate_unchanged(server, restore, envs):
    rough = {"actions": [{"kind": "code", "source": "rev answer; echo ruined > answer; rev answer"}]}
    server.answer = answering(lambda r: findings("met") if '"24\\ndeniur' in r.text else rough)
    settings = {"policy": Writes, "judge": "checking", "model": "openai/stand-in", "width": 1, "out": "run"}
    config = Config(**settings, allow_code=True, restore=restore, envs=envs)
    [result] = (await alpha.run_async(task(evaluator=prints("cat answer", "42\n")), config)).tasks
    assert (result.score, result.stop, result.check_steps, result.diverged) == (1, "confirmed", 1, 0)
    assert (result.forks > 0, result.resets > 1) == (restore == "fork", restore == "replay")


@pytest.mark.heavy
async def test_the_command_that_it_is_given_shows_which_files_changed_on_a_fork(server):
    class Moves(Policy):
        async def propose(self, call, path, reflection):
            work = Code(source="echo 1 >> Desktop/edited; mv Documents/moved Downloads")
            return toy.proposal("DONE") if path.steps else Proposal(actions=(work,))

    def check(request):
        listing = {"kind": "code", "source": re.search("run `(find .*?)`", request.system)[1]}
        return findings("met") if "# Your check" in request.text else {"actions": [listing]}

    server.answer = answering(check)
    files = command("mkdir -p Desktop Downloads; touch Desktop/edited Desktop/kept Documents/moved")
    settings = {"policy": Moves, "judge": "checking", "model": "openai/stand-in", "width": 1, "out": "run"}
    await alpha.run_async(task(files), Config(**settings, allow_code=True, restore="fork", envs=2))
    [step] = next(alpha.read_run("run")).chosen.verdict.steps
    latest = {line.split("/home/user")[1] for line in step.outputs[0].text.splitlines()[:3]}
    assert latest == {"/Desktop/edited", "/Documents", "/Downloads"}
