import json
import re
import shutil
from pathlib import Path

import pytest

from alpha import Config, judge, read_run, run, run_async
from alpha.trial.judges import JudgeChoices, build_judges
from judges.self_consistency import SelfConsistencyJudge
from tests import toy
from tests.command import alpha
from tests.stand_in import Refusal

pytestmark = pytest.mark.usefixtures("own_folder")


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "run"
    run("sim:30", Config(out=folder))
    alpha("audit", folder)
    return folder


@pytest.fixture
def audited(simulated, own_folder):
    shutil.copytree(simulated, "run")


def entering(*names):
    return [word for name in names for word in ("--judge", f"tests.trial.judges:{name}")]


def trial(*flags, status=0):
    figures = json.loads(alpha("judge", "run", "--json", *flags, status=status).stdout)
    return figures, {judge["name"].split(":")[-1]: judge for judge in figures["judges"]}


def holds(share, value):
    return share["interval"][0] <= value <= share["interval"][1]


@pytest.mark.slow
def test_a_truthful_judge_ranks_above_a_noisy_one_above_a_random_one(audited):
    figures, judges = trial(*entering("Random", "Truthful", "Noisy"))
    assert [name for name in judges if name != "recorded"] == ["Truthful", "Noisy", "Random"]
    assert [each["different"] for each in figures["differences"]] == [True] * 3
    assert holds(judges["Random"]["good_first"], figures["good_first_by_chance"])
    truthful, noisy, random = (judges[name] for name in ("Truthful", "Noisy", "Random"))
    exact = [truthful[figure]["value"] for figure in ("precision", "recall", "brier", "winner_changed")]
    assert exact == [1, 1, 0, 0]
    assert 0 < noisy["brier"]["value"] < random["brier"]["value"]
    assert [(band["low"], band["succeeded"]["value"]) for band in truthful["calibration"]] == [
        (0, 0),
        (0.9, 1),
    ]
    assert figures["simulated"]


@pytest.mark.slow
def test_a_judge_that_prefers_the_first_candidate_is_exposed(audited):
    said = alpha("judge", "run", *entering("First", "Truthful")).stdout
    assert re.findall(r":(\w+) (?:dis)?favours the first candidate: it wins (\d+)%", said) == [
        ("First", "100")
    ]
    [file] = Path("run/trials").glob("*.json")
    [first] = [judge for judge in json.loads(file.read_text())["judges"] if judge["name"].endswith("First")]
    assert first["winner_changed"]["value"] == 1


@pytest.mark.slow
def test_disagreements_are_the_sets_with_different_winners(audited):
    figures, _ = trial(*entering("Truthful", "Random"), "--sets", "40")
    assert figures["sets"] == 40
    assert 0 < len(figures["disagreements"]) < 40
    for dispute in figures["disagreements"]:
        if not any(candidate["ends"] for candidate in dispute["candidates"]):
            for pair in dispute["pairs"]:
                a, b = ([verdict["score"] for verdict in dispute["verdicts"][name]] for name in pair)
                assert a.index(max(a)) != b.index(max(b))


@pytest.mark.slow
def test_unreadable_verdicts_are_counted_and_do_no_better_than_chance(audited):
    figures, judges = trial(*entering("Mute"))
    assert judges["Mute"]["unreadable"]["value"] == 1
    assert judges["Mute"]["good_first"]["value"] == pytest.approx(figures["good_first_by_chance"])
    assert (judges["Mute"]["precision"], judges["Mute"]["recall"]["value"]) == (None, 0)


@pytest.mark.slow
def test_without_labels_it_gives_what_needs_none(audited):
    shutil.rmtree("run/audit")
    figures, judges = trial(*entering("First"), "--sets", "20")
    assert [judges["First"][name] for name in ("good_first", "precision", "recall", "brier")] == [None] * 4
    assert judges["First"]["winner_changed"]["value"] == 1
    assert figures["differences"] == []
    assert "`alpha audit` gives labels" in alpha("judge", "run", "--sets", "5").stdout


@pytest.mark.slow
def test_an_audit_that_found_no_success_is_not_asked_for_again():
    alpha("run", "sim:1", "--iterations", "2", "--out", "short")
    alpha("audit", "short")
    assert "The labels show none: run more tasks." in alpha("judge", "short").stdout


@pytest.mark.slow
def test_the_recorded_verdicts_are_not_tested_against_their_own_judge(audited):
    said = alpha("judge", "run").stdout
    assert "The labels favour `recorded`" in said
    assert "is better" not in said
    assert "no audit" not in said


@pytest.mark.slow
def test_an_audit_of_the_failures_alone_is_pointed_out(audited):
    shutil.rmtree("run/audit")
    alpha("audit", "run", "--failed")
    solved = sum(history.ended.score == 1 for history in read_run("run"))
    assert f"Tasks with no audit: {solved}." in alpha("judge", "run").stdout


async def test_a_new_model_gets_the_judge_of_the_runs_strategy(server):
    await run_async(
        toy.write_tasks(Path("toys"), "a"),
        Config(**toy.SETTINGS | {"judge": None}, search="best-first", iterations=1, out="run"),
    )
    started = next(read_run("run")).started
    async with build_judges(started, JudgeChoices(models=["openai/stand-in"]), {}, elements=True) as built:
        assert isinstance(built["again"].part, SelfConsistencyJudge)


@pytest.mark.slow
def test_a_simulated_run_takes_no_model(audited, server):
    assert "take no model" in alpha("judge", "run", "--model", "openai/stand-in", status=2).stderr


@pytest.mark.slow
def test_what_was_heard_before_a_judge_crashed_is_kept(audited):
    figures, _ = trial(*entering("Tiring"), status=1)
    [file] = Path("run/trials").glob("*.jsonl")
    cases = [json.loads(line) for line in file.read_text().splitlines()]
    # The sets that were under way, from the next task too, are finished.
    assert {"sim-1", "sim-2"} <= {case["task"] for case in cases} <= {"sim-1", "sim-2", "sim-4"}
    assert figures["sets"] == len(cases)


def model(request):
    """Reads the candidates under the built-in prompt, and takes the first under any other."""
    shown = re.findall(r"# Candidate (\w)\s+(.*)", request.text)
    if request.system.startswith("You judge"):
        scores = [0.5 * ("'a'" in step.replace('"', "'")) for _, step in shown]
    else:
        scores = [0.5] + [0.1] * (len(shown) - 1)
    return {"grades": [{"candidate": label, "score": s} for (label, _), s in zip(shown, scores, strict=True)]}


@pytest.fixture
def paid_for(server):
    server.answer = model
    Path("mine.md").write_text("Prefer whatever\ncomes first.\n")
    settings = toy.SETTINGS | {"judge": None, "judge_model": "openai/gpt-5.4-mini", "reflect": False}
    run(toy.write_tasks(Path("words"), "aab", "aac"), Config(**settings, iterations=3, out="run"))
    server.requests.clear()


@pytest.mark.slow
def test_a_prompt_is_compared_with_the_built_in_one_at_the_stated_number_of_calls(server, paid_for):
    prompts = ["--judge-prompt", "mine.md", "--judge-prompt", "builtin"]
    assert "with no retries: 24." in alpha("judge", "run", *prompts, "--dry-run").stderr
    assert server.requests == []

    _, judges = trial(*prompts)
    assert len(server.requests) == judges["mine.md"]["calls"] + judges["builtin"]["calls"] == 24
    assert judges["mine.md"]["first_shown_won"]["value"] == judges["mine.md"]["winner_changed"]["value"] == 1
    assert judges["builtin"]["winner_changed"]["value"] == 0
    assert judges["builtin"]["cost_usd"] == pytest.approx(2 * judges["recorded"]["cost_usd"], rel=0.01)
    assert not any("spelled" in json.dumps(request.body) for request in server.requests)


@pytest.mark.slow
def test_a_set_whose_call_fails_is_left_out_and_the_rest_are_heard(server, paid_for):
    sets = json.loads(alpha("judge", "run", "--dry-run", "--json").stdout)["sets"]
    server.answer = lambda request: Refusal(400) if len(server.requests) == 1 else model(request)
    figures, judges = trial("--orders", "1", status=1)
    assert judges["again"]["calls"] == sets
    assert (figures["sets"], len(server.requests)) == (sets - 1, sets)


def test_one_faulty_prompt_stops_the_trial_before_any_call(server, paid_for):
    Path("bad.md").write_text("{{ task }}")
    said = alpha("judge", "run", "--judge-prompt", "mine.md", "--judge-prompt", "bad.md", status=2).stderr
    assert "bad.md, line 1" in said
    assert server.requests == []


def test_asking_again_uses_the_prompt_that_was_recorded_and_not_its_file(server, paid_for):
    config = next(read_run("run")).started.config
    shutil.rmtree("run")
    run("words", Config(**dict(config) | {"judge_prompt": "mine.md", "out": "run"}))
    Path("mine.md").unlink()
    server.requests.clear()
    trial()
    assert {request.system.splitlines()[0] for request in server.requests} == {"Prefer whatever"}


@pytest.mark.slow
def test_after_editing_one_of_two_prompts_a_trial_makes_half_the_calls(server, paid_for):
    prompts = ["--judge-prompt", "mine.md", "--judge-prompt", "builtin"]
    _, first = trial(*prompts)
    assert len(server.requests) == 24
    Path("mine.md").write_text("Prefer the first.")
    forecast = json.loads(alpha("judge", "run", *prompts, "--dry-run", "--json").stdout)
    assert (forecast["model_calls"], forecast["cached_calls"], forecast["cost_usd"] > 0) == (12, 12, True)
    _, second = trial(*prompts)
    assert len(server.requests) == 36
    assert [(second[name]["calls"], second[name]["cached_calls"]) for name in prompts[1::2]] == [
        (12, 0),
        (0, 12),
    ]
    assert (second["builtin"]["cost_usd"], second["builtin"]["winner_changed"]) == (
        0,
        first["builtin"]["winner_changed"],
    )
    assert (second["mine.md"]["prompt"], second["mine.md"]["model"]) == (
        "Prefer the first.",
        "openai/gpt-5.4-mini",
    )
    for change in (
        ["--no-cache"],
        ["--image-size", "300"],
        ["--temperature", "0.3"],
        ["--model", "openai/stand-in"],
    ):
        assert (
            json.loads(alpha("judge", "run", *prompts, *change, "--dry-run", "--json").stdout)["model_calls"]
            == 24
        )
    report = Path(json.loads(alpha("report", "run", "--json").stdout)["path"])
    pages = re.findall(r'href="(../trials/[^"]*)"', report.read_text())
    assert len(pages) == 2
    assert "The judges differ" in (report.parent / pages[1]).read_text()


@pytest.mark.slow
def test_in_python_judge_model_is_one_more_model(server, paid_for):
    judge("run", models=["openai/stand-in"], judge_model="openai/gpt-5.4-mini", sets=1, orders=1)
    assert sorted(request.body["model"] for request in server.requests) == ["gpt-5.4-mini", "stand-in"]


def test_each_model_is_tried_and_a_second_server_is_not_dropped_in_silence(server, paid_for):
    _, judges = trial(
        "--judge-prompt",
        "mine.md",
        "--model",
        "openai/stand-in",
        "--judge-model",
        "openai/gpt-5.4-mini",
        "--sets",
        "1",
    )
    assert judges.keys() == {"recorded", "mine.md (openai/stand-in)", "mine.md (openai/gpt-5.4-mini)"}
    assert (
        sorted(request.body["model"] for request in server.requests)
        == ["gpt-5.4-mini"] * 2 + ["stand-in"] * 2
    )
    servers = ["--base-url", server.url, "--base-url", f"{server.url}/v1"]
    assert "--base-url is given twice" in alpha("judge", "run", *servers, status=2).stderr


@pytest.mark.slow
def test_a_cap_stops_a_trial_and_the_next_pays_only_for_the_rest(server, paid_for):
    assert (
        "needs a price"
        in alpha("judge", "run", "--model", "openai/stand-in", "--cap-dollars", "1", status=2).stderr
    )
    flags = ["--parallel-calls", "1", "--orders", "1"]
    figures, _ = trial(*flags, "--cap-tokens", "1", status=1)
    assert "cap_tokens" in figures["stopped"]
    assert figures["sets"] == len(server.requests) < 6
    assert trial(*flags)[0]["sets"] == len(server.requests) == 6


@pytest.mark.slow
def test_labelled_sets_are_asked_first(audited):
    everything, _ = trial(*entering("First"), "--orders", "1")
    assert everything["ranked_sets"] < everything["sets"]
    some, _ = trial(*entering("First"), "--sets", str(everything["ranked_sets"]))
    assert some["sets"] == some["ranked_sets"] == everything["ranked_sets"]


@pytest.mark.slow
def test_unreadable_replies_stop_a_trial_with_their_cause_and_are_not_cached(server, paid_for):
    server.answer = lambda request: {"grades": [{"candidate": "A", "score": 70}]}
    stderr = alpha("judge", "run", "--parallel-calls", "1", status=1).stderr
    assert "no reply of again could be used (it must grade each of" in stderr
    assert len(server.requests) < 24
    server.answer = model
    assert trial()[1]["again"]["unreadable"]["value"] == 0


@pytest.mark.slow
def test_a_benchmark_shares_its_runs_verdicts(server, paid_for):
    alpha("audit", "run", "--all")
    alpha("benchmark", "run", "--out", "bench")
    flags = ["--model", "openai/gpt-5.4-mini", "--labelled-only", "--out", "out", "--json"]
    from_run, from_benchmark = (json.loads(alpha("judge", each, *flags).stdout) for each in ("run", "bench"))
    [asked], [cached] = ([j for j in each["judges"] if j["model"]] for each in (from_run, from_benchmark))
    assert (cached["calls"], cached["cached_calls"]) == (0, len(server.requests))
    assert (cached["good_first"], cached["accuracy"]) == (asked["good_first"], asked["accuracy"])


@pytest.mark.slow
def test_a_strangers_run_imports_nothing_and_its_links_are_not_written_through(server, paid_for):
    Path("theirs.py").write_text("open('imported', 'w')")
    for file in Path("run/journals").iterdir():
        file.write_text(file.read_text().replace('"judge":null', '"judge":"theirs:Judge"', 1))
    flags = ["--judge-prompt", "builtin", "--model", "openai/stand-in"]
    assert "would be imported" in alpha("judge", "run", *flags, status=2).stderr
    assert not Path("imported").exists()
    Path("run/trials").mkdir()
    Path("run/trials/verdicts.cache").symlink_to(Path("theirs.py").resolve())
    assert "is a link" in alpha("judge", "run", "--judge", "comparative", status=2).stderr
    assert Path("theirs.py").read_text()


@pytest.mark.slow
def test_a_judge_that_sees_one_candidate_at_a_time_is_asked_once_and_a_bad_reply_is_not_retried(
    server, paid_for
):
    server.answer = lambda request: (
        "Sorry?" if "aac" in request.text and "'c'" in request.text else model(request)
    )
    flags = ["--judge", "independent", "--parallel-calls", "1"]
    first = trial(*flags)[1]["independent"]
    assert (first["askings"], first["winner_changed"]) == (6, None)
    assert 0 < first["unreadable"]["value"] < 1
    again = trial(*flags)[1]["independent"]
    assert (again["calls"], again["unreadable"]) == (0, first["unreadable"])
