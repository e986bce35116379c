import json
from pathlib import Path

import pytest

from alpha import Verdict, read_run
from alpha.store.findings import labels
from tests import toy
from tests.command import TOY, alpha

pytestmark = pytest.mark.usefixtures("own_folder")


class Contrary(toy.Reader):
    """Likes the first path that holds a b as much as any other."""

    async def judge(self, call, path, chunks):
        return [Verdict(score=0.3 * ("b" in toy.shown(c[-1].observation)) + 0.1) for c in chunks]


class Credulous(toy.Reader):
    async def judge(self, call, path, chunks):
        return [Verdict(score=float(bool(path.then(chunk).ending))) for chunk in chunks]


class Fickle(toy.Backend):
    """Its desktops do what the file `mood` says."""

    def create(self, spec, *, accessibility):
        line = super().create(spec, accessibility=accessibility)
        mood = Path("mood").read_text() if Path("mood").exists() else ""

        async def diverge(*_):
            return "diverged"

        async def crash(*_):
            raise OSError("the evaluator crashed")

        async def deny(*_):
            return 0

        patches = {
            "drifts": {"compare": diverge},
            "crashes": {"evaluate": crash},
            "denies": {"evaluate": deny},
        }
        vars(line).update(patches.get(mood, {}))
        return line


def search(*words, flags=()):
    toy.write_tasks(Path("words"), *words)
    alpha("run", "words", *TOY, "--env", f"{__name__}:Fickle", "--out", "run", *flags)


def audit(*flags, status=0):
    return json.loads(alpha("audit", "run", "--json", *flags, status=status).stdout)


def findings(report):
    return [task["finding"] for task in report["tasks"]]


def stored():
    return {file: file.read_bytes() for file in [*Path("run/journals").iterdir(), Path("run/summary.json")]}


@pytest.mark.slow
def test_it_tells_a_path_that_was_passed_over_from_none_and_changes_no_score():
    search(
        "ab",
        "bba",
        "bb",
        flags=["--judge", f"{__name__}:Contrary", "--iterations", "3", "--exploration", "9"],
    )
    before, report = stored(), audit()
    assert findings(report) == ["passed_over", "not_found", "passed_over"]
    assert (report["success_rate"], report["upper_bound"]) == (0, pytest.approx(2 / 3))
    history = next(read_run("run"))
    assert {toy.shown(history.tree.nodes[id].observation) for id in report["tasks"][0]["successes"]} == {"ab"}
    assert stored() == before
    assert "That is no result" in alpha("audit", "run").stdout


@pytest.mark.slow
def test_a_search_that_ended_on_a_false_done_is_the_judges_failure():
    search("ab", flags=["--judge", f"{__name__}:Credulous"])
    report = audit()
    assert (findings(report), report["causes"]["judge"]) == (["wrongly_confirmed"], 1)


@pytest.mark.slow
def test_a_chosen_path_that_succeeds_when_it_is_replayed_was_badly_restored():
    Path("mood").write_text("denies")
    search("ab")
    Path("mood").unlink()
    assert findings(audit()) == ["bad_restore"]


@pytest.mark.parametrize(
    ("mood", "finding", "status"), [("drifts", "bad_restore", 0), ("crashes", "not_audited", 1)]
)
@pytest.mark.slow
def test_a_node_that_cannot_be_scored_gets_no_label_and_is_tried_again(mood, finding, status):
    search("abab", flags=["--iterations", "1"])
    Path("mood").write_text(mood)
    assert findings(audit(status=status)) == [finding]
    assert labels(next(read_run("run"))) == {}
    Path("mood").unlink()
    assert findings(audit()) == ["not_found"]


@pytest.mark.slow
def test_an_unexplored_branch_is_unknown_and_only_an_ended_one_is_bad():
    search("ab")
    audit()
    [history] = read_run("run")
    known = {(toy.shown(node.observation), bool(node.ending)): good for node, good in labels(history).items()}
    leading = {("", False), ("a", False), ("ab", False), ("ab", True)}
    assert known == dict.fromkeys(leading, True) | {("", True): False, ("a", True): False}


@pytest.mark.slow
def test_it_scores_only_what_is_left():
    def resets(*flags):
        return int(alpha("audit", "run", "--dry-run", *flags).stderr.split(":")[1].strip(" .\n"))

    search("ab")
    assert (resets(), resets("--all"), resets("--failed")) == (7, 10, 0)
    audit()
    assert (resets(), resets("--all")) == (0, 3)
    [file] = Path("run/audit").iterdir()
    file.write_bytes(file.read_bytes()[:-5])
    assert resets() == 1
    assert audit()["tasks"][0]["audited"] == 7


@pytest.mark.parametrize("command", ["audit", "judge", "report"])
@pytest.mark.slow
def test_a_folder_that_is_no_run_is_refused(command):
    assert "is not a run" in alpha(command, ".", status=2).stderr
