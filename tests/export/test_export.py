import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from alpha import Proposal, Verdict
from alpha.actions import Click, Done, Drag, Fail, Frame, Keys, Move, Scroll, Type, Wait
from alpha.export.replies import write_reply
from alpha.models.marks import markable
from alpha.replies.proposals import read_marked, read_proposal
from tests import toy
from tests.command import TOY, alpha

pytestmark = pytest.mark.usefixtures("own_folder")


class Gullible(toy.Reader):
    """Prefers b to a, and believes any path that has typed one letter and ends."""

    async def judge(self, call, path, chunks):
        def score(path):
            text = toy.shown(path.observation)
            return {"a": (0.5, 0.9), "b": (0.7, 0.95)}.get(text, (0, 0))[path.ending is not None]

        return [Verdict(score=score(path.then(chunk))) for chunk in chunks]


def run(*flags, word="ab", **fields):
    alpha("run", toy.write_tasks(Path("toys"), word, **fields), *TOY, "--out", "run", *flags)


def export(*flags):
    return json.loads(alpha("export", "run", "--json", *flags).stdout)


def records(kind):
    file = Path("run/export", kind, "metadata.jsonl")
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def did(message):
    [action] = json.loads(message["content"][0]["text"])["actions"]
    return action.get("text", action["kind"])


def test_an_export_without_pairs_says_so():
    run("--width", "1")
    assert "there are no preference pairs" in alpha("export", "run").stdout
    assert records("preferences") == []


@pytest.mark.slow
def test_an_export_loads_with_datasets_and_its_images_open(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    from datasets import load_dataset

    run(word="aé")
    export()
    steps, pairs = (
        load_dataset(
            "imagefolder", data_dir=f"run/export/{kind}", split="train", cache_dir=tmp_path / "cache"
        )
        for kind in ("trajectories", "preferences")
    )
    assert [did(step["completion"][0]) for step in steps] == ["a", "é", "done"]
    assert [message["role"] for message in steps[0]["prompt"]] == ["system", "user"]
    assert (did(pairs[0]["chosen"][0]), did(pairs[0]["rejected"][0])) == ("a", "é")
    for step, typed in zip(steps, ["", "a", "aé"], strict=True):
        *earlier, image = step["images"]
        assert len(earlier) == bool(typed)
        assert [part["type"] for part in step["prompt"][1]["content"]].count("image") == len(step["images"])
        assert image.getpixel((0, 0)) == Image.open(io.BytesIO(toy.screen(typed).screenshot.png)).getpixel(
            (0, 0)
        )
    assert all(pair["images"][0].size == (64, 48) for pair in pairs)


def test_an_export_with_no_images_loads_as_json(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    from datasets import load_dataset

    run()
    export("--observation", "accessibility")
    file = "run/export/trajectories/metadata.jsonl"
    steps = load_dataset("json", data_files=file, split="train", cache_dir=tmp_path / "cache")
    replies = [json.loads(step["completion"][0]["content"]) for step in steps]
    assert [reply["actions"][0].get("text") for reply in replies] == ["a", "b", None]


def test_a_folder_with_some_other_export_json_is_left_alone():
    run()
    Path("mine/trajectories").mkdir(parents=True)
    Path("mine/export.json").write_text("{}")
    assert "not an empty folder" in alpha("export", "run", "--out", "mine", status=2).stderr
    assert Path("mine/export.json").read_text() == "{}"


def test_a_record_is_the_prompt_that_the_policy_was_sent_and_a_reply_like_its_own(server):
    Path("policy.md").write_text("You operate a typewriter for {{ instruction }}.")
    replies = [
        {
            "state_check": "Empty.",
            "intent": "spell",
            "actions": [{"kind": "type", "text": "ab"}],
            "note": "ok",
        },
        {"state_check": "Spelled.", "intent": "", "actions": [{"kind": "done", "answer": ""}], "note": ""},
    ]
    server.says(*replies)
    run(
        "--policy",
        "model",
        "--model",
        "openai/stand-in",
        "--policy-prompt",
        "policy.md",
        "--search",
        "greedy",
    )
    Path("policy.md").unlink()
    assert export()["trajectories"] == 0
    export("--by", "evaluator")
    for record, request, reply in zip(records("trajectories"), server.requests, replies, strict=True):
        system, user, assistant = (message["content"] for message in record["prompt"] + record["completion"])
        assert system[0]["text"] == request.system
        assert "\n".join(part.get("text", "<image>") for part in user) == request.text
        assert json.loads(assistant[0]["text"]) == reply | {"summary": "", "doubt": False}
        assert (record["label_source"], record["policy"], record["score"]) == (
            "evaluator",
            "openai/stand-in",
            1,
        )


@pytest.mark.slow
def test_true_scores_overrule_the_judge_and_give_its_precision():
    run(
        "--judge",
        f"{__name__}:Gullible",
        "--confirm",
        "1",
        "--max-steps",
        "2",
        evaluator={"func": "is", "goal": "a"},
    )

    def paths():
        firsts = (r for r in records("trajectories") if r["step"] == 1)
        return [(did(r["completion"][0]), r["score"], r["label_source"]) for r in firsts]

    def pairs():
        return [
            (did(r["chosen"][0]), did(r["rejected"][0]), r["label_source"]) for r in records("preferences")
        ]

    # The run handed in b, which the judge gave 0.95 and the evaluator 0.
    before = export()
    assert paths() == [("a", 0.9, "judge")]
    assert before["trajectory_labels"] == {"judge": 1, "evaluator": 0, "withheld": 1}
    assert (before["trajectory_precision"]["passed"], before["trajectory_precision"]["precision"]) == (
        2,
        None,
    )
    assert ("b", "a", "judge") in pairs()
    assert "done" not in [did(r["chosen"][0]) for r in records("preferences") if r["chosen_score"] == 0.95]

    alpha("audit", "run")
    assert "paths at 0.9 or more: 50.0% (1 of the 2 that" in alpha("export", "run").stdout
    assert paths() == [("a", 1, "evaluator")]
    assert {r["labelled_by"] for r in records("trajectories")} == {"the task's evaluator"}
    assert ("b", "a", "judge") not in pairs()
    assert ("a", "done", "evaluator") in pairs()
    strict = export("--min-confidence", "0.95", "--min-margin", "0.2")
    assert (paths(), strict["trajectory_precision"]["precision"]) == ([("a", 1, "evaluator")], 0)
    # The judge put a above an early done, and b above a.
    assert (strict["pair_precision"]["checked"], strict["pair_precision"]["right"]) == (2, 1)

    export("--by", "evaluator")
    assert paths() == [("a", 1, "evaluator")]
    assert pairs() == [("a", "b", "evaluator"), ("a", "done", "evaluator")]


@pytest.mark.slow
def test_best_of_n_is_labelled_by_its_final_comparison(server):
    server.answer = lambda request: {"actions": [{"kind": "type", "text": "ab"}, {"kind": "done"}]}
    run("--policy", "model", "--model", "openai/stand-in", "--search", "best-of-n", "--width", "2")
    assert (export()["trajectories"], records("preferences")) == (2, [])


@pytest.mark.slow
def test_bad_input_is_refused_and_costs_no_earlier_export():
    run()
    export()
    earlier = records("trajectories")
    for flags, message in [
        (["--out", "toys"], "is not an empty folder"),
        (["--min-confidence", "90"], "runs from 0 to 1"),
        (["--min-margin", "nan"], "runs from 0 to 1"),
        (["--policy-prompt", "absent.md"], "Cannot read absent.md"),
    ]:
        assert message in alpha("export", "run", *flags, status=2).stderr
    assert "is not a run" in alpha("export", "toys", status=2).stderr
    alpha("run", "sim:1", "--out", "simulated")
    assert "Simulated tasks" in alpha("export", "simulated", status=2).stderr
    assert records("trajectories") == earlier


POINT = st.tuples(st.integers(0, 63), st.integers(0, 47)) | st.just((5, 5))
HOLD = st.sampled_from([(), ("ctrl",)])
INPUT = st.one_of(
    st.builds(
        Click,
        at=st.none() | POINT,
        button=st.sampled_from(["left", "right"]),
        count=st.integers(1, 3),
        hold=HOLD,
    ),
    st.builds(Drag, start=POINT, end=POINT, hold=HOLD).filter(lambda drag: drag.start != drag.end),
    st.builds(Scroll, at=st.none() | POINT, down=st.integers(1, 9), hold=HOLD),
    st.builds(Type, text=st.text("a\"é'{\n", min_size=1)),
    st.builds(Move, at=POINT),
    st.sampled_from([Keys(keys=("ctrl", "s")), Wait(seconds=1.5)]),
)
ENDING = st.sampled_from([(), (Done(answer='4 "2"'),), (Fail(reason="no"),)])


@given(INPUT, ENDING, st.sampled_from(["pixels", "fractions", "grid"]), st.booleans())
def test_the_policy_reads_back_the_reply_that_is_written(action, ending, coordinates, marks):
    seen, frame = toy.screen(""), Frame((64, 48), (64, 48), coordinates)
    text = write_reply(Proposal(actions=(action, *ending)), "", frame, markable(seen) if marks else None)
    read = read_marked(text, frame, markable(seen)) if marks else read_proposal(text, frame)
    assert [each.model_dump(exclude={"element"}) for each in read.actions] == [
        each.model_dump(exclude={"element"}) for each in (action, *ending)
    ]
