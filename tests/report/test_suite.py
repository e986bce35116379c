"""Finding tasks, and reading their outcomes, in a stored run with domains, costs, errors and long reasons."""

import json
import re

import pytest
from playwright.sync_api import expect

from alpha import Called, Config, Usage, Verdict, read_run
from alpha.report.pages import write_report
from alpha.runs import runner
from tests import toy
from tests.command import alpha

pytestmark = pytest.mark.heavy

# By domain and id: the word that the agent is told to spell, and the one that the evaluator wants.
TASKS = {
    "gimp": {"solved": ("ab", "ab"), "missed": ("osos", "x"), "overshot": ("ab", "a")},
    "os": {"first": ("ba", "ba"), "second": ("b", "x")},
    "vlc": {"broken": ("c", "c"), "late": ("cd", "cd")},
}


class Speller(toy.Speller):
    uses_model = False


class Wordy(toy.Reader):
    async def judge(self, call, path, chunks):
        call.claim()
        call.record(Called(key=call.key, model="m", usage=Usage(input_tokens=900), cost_usd=0.0004))
        verdicts = await super().judge(call, path, chunks)
        # 0.125 is 0.12 in Python and 0.13 in JavaScript.
        return [
            Verdict(score=each.score or 0.125, reason="The line has changed. " * 200) for each in verdicts
        ]


class Breaks(toy.Backend):
    def create(self, spec, *, accessibility):
        async def evaluate(ending):
            raise OSError("The evaluator's file is missing. " * 20)

        line = super().create(spec, accessibility=accessibility)
        if spec.task.id == "broken":
            line.evaluate = evaluate
        return line


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The last task is added later, with a larger budget. The run is then audited."""
    folder = tmp_path_factory.mktemp("stored")
    files = []
    for domain, tasks in TASKS.items():
        (folder / domain).mkdir()
        for id, (word, goal) in tasks.items():
            task = {"id": id, "instruction": word, "evaluator": {"func": "spelled", "goal": goal}}
            files.append(folder / domain / f"{id}.json")
            files[-1].write_text(json.dumps(task))
    settings = toy.SETTINGS | {
        "env": f"{__name__}:Breaks",
        "policy": f"{__name__}:Speller",
        "judge": f"{__name__}:Wordy",
        "out": folder / "run",
    }
    runner.run(files[:-1], Config(**settings, iterations=3))
    runner.run(files, Config(**settings, iterations=9))
    alpha("audit", folder / "run", status=1)
    write_report(folder / "run")
    return folder / "run"


@pytest.fixture
def index(stored, page):
    page.goto((stored / "report/index.html").as_uri())
    return page


def listed(page):
    return page.locator("#tasks a:visible")


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("gimp failed", ["missed", "overshot"]),
        ("os", ["first", "second"]),
        ('"os" gimp', ["missed"]),
        ("0.00", ["missed", "overshot", "second"]),
        ("  VLC, os   Solved", ["first", "late"]),
        ("1 os", ["first"]),
        ("judge", ["overshot", "second"]),
        ('"passed over"', ["overshot"]),
        ("error", ["broken"]),
        ("shot ab", ["overshot"]),
        ("$0", []),
    ],
)
def test_a_word_that_names_a_domain_outcome_cause_or_score_means_that(index, query, ids):
    index.get_by_role("searchbox").fill(query)
    expect(listed(index)).to_have_text(ids)
    expect(index.get_by_role("status")).to_contain_text(f"{len(ids)} of 7 tasks")


def test_next_and_previous_follow_the_filter_and_the_order(index):
    index.get_by_role("searchbox").fill("failed gimp")
    index.get_by_role("button", name="Task").click(click_count=2)
    index.get_by_role("link", name="overshot").click()
    for link, task in (("Next", "missed"), ("Previous", "overshot")):
        index.get_by_role("link", name=link).click()
        expect(index.locator("nav .grow")).to_have_text(task)
    index.locator("a[rel=index]").click()
    expect(listed(index)).to_have_text(["overshot", "missed"])
    index.get_by_role("link", name="missed").click()
    index.get_by_role("link", name="Next").click()
    expect(index).to_have_url(re.compile(r"index\.html\?q=failed\+gimp&sort=-task$"))


def test_the_filter_and_the_order_survive_back_and_a_reload(index):
    index.get_by_role("searchbox").fill("failed")
    index.get_by_label("Domain").select_option("gimp")
    index.get_by_role("button", name="Task").click(click_count=2)
    index.get_by_role("link", name="missed").click()
    for move in (index.go_back, index.reload):
        move()
        expect(listed(index)).to_have_text(["overshot", "missed"])
        expect(index).to_have_url(re.compile(r"\?q=failed&domain=gimp&sort=-task$"))
    index.get_by_label("Cause").select_option("policy")
    expect(index.get_by_role("status")).to_have_text(
        "1 of 7 tasks: domain gimp, cause policy, outcome failed"
    )


def test_the_header_tells_of_errors_and_mixed_budgets(index):
    expect(index.locator("header")).to_contain_text("cost $0.0076")
    expect(index.locator("header")).to_contain_text("not all tasks had the same iterations")
    index.locator("header .notice", has_text="error").get_by_role("link", name="1 of 7 tasks").click()
    expect(listed(index)).to_have_text(["broken"])
    expect(index.locator("#tasks .error")).to_contain_text("The evaluator's file is missing.")
    assert index.locator(".sheet").evaluate("sheet => sheet.scrollWidth <= sheet.clientWidth")


def test_a_submitted_node_that_failed_says_so_and_links_to_the_one_that_succeeded(index):
    index.get_by_role("link", name="overshot").click()
    facts = index.locator("#node .facts")
    expect(facts.locator(".badge")).to_have_text(["✗ submitted, and scored 0.00"])
    winner = index.locator("header .facts a").first.text_content()
    index.locator(".successes").get_by_role("link", name=winner, exact=True).click()
    expect(index.locator("h2 small")).to_have_text(winner)
    expect(facts.locator(".badge")).to_have_text(["✓ true score 1.00"])


def test_a_score_is_the_same_wherever_it_is_shown(index):
    index.get_by_role("link", name="overshot").click()
    index.locator("#row-2").click()
    expect(index.locator("#row-2 .score")).to_have_text("0.12")
    expect(index.locator(".card[aria-current=true] strong")).to_have_text("0.12")
    expect(index.locator("#node .facts")).to_contain_text("judge's score 0.12")
    expect(index.locator("#node h3").first).to_contain_text("cost $0.0004")


@pytest.mark.parametrize("hash", ["#99", "#1x", "#-1", "#length"])
def test_a_node_that_does_not_exist_is_not_replaced_by_another(stored, page, hash):
    page.goto((stored / "report/1.html").as_uri() + hash)
    last = len(next(read_run(stored)).tree.nodes) - 1
    expect(page.locator("#node")).to_have_text(
        f"There is no node {hash}. This task's nodes are #0 to #{last}."
    )
    expect(page.locator("[aria-selected]")).to_have_count(0)
    page.keyboard.press("ArrowDown")
    expect(page.locator("h2 small")).to_have_text("#0")


def test_another_node_s_details_start_at_their_top(index):
    index.get_by_role("link", name="solved").click()
    index.locator("#row-1").click()
    panel = index.locator("#node")
    assert panel.evaluate("panel => (panel.scrollTop = 200, panel.scrollTop)") == 200
    index.locator("#row-0").click()
    assert panel.evaluate("panel => [panel.scrollTop, panel.scrollHeight > panel.clientHeight + 200]") == [
        0,
        True,
    ]


def test_the_whole_legend_can_be_seen(index):
    index.get_by_role("link", name="solved").click()
    expect(index.locator(".legend b")).to_have_text(["✓", "✗", "!", "?"])
    edge = index.locator("#search").bounding_box()["width"]
    for entry in index.locator(".legend > *").all():
        box = entry.bounding_box()
        assert box["x"] + box["width"] <= edge
        assert box["y"] + box["height"] <= 720
