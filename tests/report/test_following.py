"""Following a search, iteration by iteration and while it runs."""

import json
import re
import signal
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from alpha import Config, read_run
from alpha.search.events import Lost
from alpha.store.folder import LOCK, locked
from alpha.store.runs import journals
from tests import toy
from tests.command import ALPHA, alpha
from tests.report.pages import open_report, run, search

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("own_folder")]

DEEP = {"iterations": 80, "sim_min_depth": 25, "sim_max_depth": 30, "sim_repetition": 0.1}

# For each iteration in turn: the link to the expanded node, and the new nodes that can be seen.
SLIDE = """slider => Array.from({length: slider.max}, (_, before) => {
    slider.value = before + 1;
    slider.dispatchEvent(new Event("input"));
    const tree = document.getElementById("tree").getBoundingClientRect();
    const inSight = ({top, bottom}) => top >= tree.top - 1 && bottom <= tree.bottom + 1;
    const fresh = [...document.querySelectorAll(".row.fresh")];
    const rows = fresh.filter(row => inSight(row.getBoundingClientRect()));
    const ids = rows.map(row => +row.dataset.nodes).sort((a, b) => a - b);
    return [document.querySelector("#expansion a").hash, ids];
})"""


def test_the_slider_names_the_expanded_node_and_shows_the_new_ones(page):
    run("sim:2-2", Config(**DEEP, out="run"))
    [history] = read_run("run")
    open_report(page, "sim-2")
    assert max(node.depth for node in history.tree.nodes) > 15
    clipped = "rows => rows.filter(each => each.scrollWidth > each.clientWidth).length"
    assert page.locator("#tree .grow").evaluate_all(clipped) == 0
    assert page.get_by_role("slider").evaluate(SLIDE) == [
        [f"#{event.node}", [node.id for node in history.tree.nodes if node.iteration == iteration]]
        for iteration, event in enumerate(history.expansions, 1)
    ]


def test_the_node_and_the_iteration_are_in_the_address(page):
    search("abab")
    open_report(page, "abab")
    page.get_by_role("slider").fill("2")
    page.locator("#row-3").click()
    page.get_by_role("link", name="run").click()
    page.go_back()
    expect(page).to_have_url(re.compile(r"1\.html\?iteration=2#3$"))
    page.reload()
    expect(page.get_by_role("treeitem")).to_have_count(7)
    expect(page.locator("h2 small")).to_have_text("#3")
    page.goto(page.url.replace("#3", "#13"))
    expect(page.locator("h2 small")).to_have_text("#13")
    expect(page).to_have_url(re.compile(r"1\.html#13$"))


def test_an_earlier_iteration_shows_nothing_that_came_later(page):
    search("abab")
    [journal] = journals(Path("run"))
    journal.append(Lost(node=1))
    alpha("audit", "run")
    open_report(page, "abab")
    expect(page.locator("#row-1").get_by_label("not restored by the search")).to_be_visible()
    page.get_by_role("slider").fill("2")
    page.locator("#row-1").click()
    expect(page.locator("main .badge, .row.chosen, .successes")).to_have_count(0)


def test_a_corrected_score_is_told_from_the_judge_s(page):
    run("sim:1", Config(preset="adaptive", out="run"))
    [history] = read_run("run")
    node = next(
        each for each in history.tree.nodes if each.score and abs(each.score - each.verdict.score) > 0.02
    )
    open_report(page, "sim-1")
    page.goto(f"{page.url.partition('#')[0]}#{node.id}")
    words = f"judge's score {node.verdict.score:.2f}, corrected to {node.score:.2f}"
    expect(page.locator("#node .facts")).to_contain_text(words)
    expect(page.locator(".card[aria-current=true] .correction")).to_have_text(words)
    expect(page.locator(".card[aria-current=true] strong")).to_have_text(f"{node.score:.2f}")


def test_a_long_path_is_folded_and_every_node_can_be_reached(page):
    run("sim-long:3-3", Config(preset="long", max_calls=900, max_steps=500, out="run"))
    [history] = read_run("run")
    open_report(page)
    page.locator("#tasks a").click()
    rows, count = page.get_by_role("treeitem"), len(history.tree.nodes)
    held = rows.evaluate_all("rows => rows.flatMap(row => row.dataset.nodes.split(' ').map(Number))")
    assert sorted(held) == [*range(count)]
    assert rows.count() < count / 3
    inside = page.locator(".fold").first.get_attribute("data-nodes").split()
    page.locator(".fold").first.click()
    page.get_by_role("link", name="run").click()
    page.go_back()
    expect(page.locator(f"#row-{inside[-1]}")).to_be_attached()
    hidden = page.locator(".fold").last.get_attribute("data-nodes").split()[2]
    page.goto(f"{page.url.partition('#')[0]}#{hidden}")
    expect(page.locator(f"#row-{hidden}")).to_be_in_viewport()
    page.get_by_label("fold straight runs").uncheck()
    expect(rows).to_have_count(count)


@pytest.fixture
def growing():
    """Watches a run whose first journal is cut short. `grow` restores it up to an iteration, or wholly."""
    run("sim:2-3", Config(**DEEP, out="run"))
    file = next(Path("run/journals").glob("00001*"))
    lines = file.read_bytes().splitlines(keepends=True)
    ends = [number for number, line in enumerate(lines, 1) if line.startswith(b'{"event":"expanded"')]

    def grow(iteration=None):
        with file.open("ab") as journal:
            journal.write(b"".join(lines[: iteration and ends[iteration - 1]])[journal.tell() :])

    file.write_bytes(b"")
    grow(20)
    with subprocess.Popen([ALPHA, "report", "run", "--watch", "--json"], stdout=subprocess.PIPE) as watcher:
        try:
            yield watcher, Path(json.loads(watcher.stdout.readline())["path"]), grow
        finally:
            watcher.kill()


def test_a_watched_task_grows_and_the_reader_keeps_their_place(page, growing):
    _, index, grow = growing
    page.set_viewport_size({"width": 1280, "height": 420})
    page.goto(index.with_name("1.html").as_uri())
    row = page.get_by_role("treeitem").nth(25)
    row.click()
    row, heading = page.locator(f"#{row.get_attribute('id')}"), page.locator("h2").text_content()
    page.locator("#node").evaluate("panel => panel.scrollTop = 60")
    top = row.bounding_box()["y"]
    grow(40)
    expect(page.locator(".slider")).to_contain_text("Iteration 40 of 40", timeout=30_000)
    expect(page.locator("h2")).to_have_text(heading)
    assert row.bounding_box()["y"] == pytest.approx(top, abs=1)
    assert page.locator("#node").evaluate("panel => panel.scrollTop") == 60
    page.get_by_role("slider").fill("7")
    grow(45)
    expect(page.locator(".slider")).to_contain_text("Iteration 7 of 45", timeout=30_000)


def test_watching_ends_with_the_run_and_keeps_the_filter(page, growing):
    watcher, index, grow = growing
    page.goto(index.as_uri())
    page.get_by_text("Settings").click()
    page.get_by_role("searchbox").fill("sim-2")
    finished = index.with_name("2.html").stat().st_mtime_ns
    grow()
    expect(page.locator("#tasks .badge:visible")).to_have_text(re.compile(r"\d\.00"), timeout=30_000)
    expect(page.get_by_role("searchbox")).to_be_focused()
    expect(page.locator("details[open] summary")).to_have_text("Settings")
    expect(page.locator("#live")).to_be_hidden()
    assert watcher.wait(30) == 0
    assert index.with_name("2.html").stat().st_mtime_ns == finished


def test_the_page_says_whether_the_run_goes_on_until_ctrl_c_ends_watching(page, growing):
    watcher, index, _ = growing
    page.goto(index.as_uri())
    expect(page.locator("#live")).to_have_text("waiting for the run to be resumed")
    with locked(Path("run", LOCK)):
        expect(page.locator("#live")).to_have_text("live", timeout=30_000)
    watcher.send_signal(signal.SIGINT)
    assert watcher.wait(30) == 0
    expect(page.locator("#live")).to_be_hidden()


def test_a_comparison_cannot_be_watched():
    toy.write_tasks(Path("words"), "ab")
    run("words", Config(**toy.SETTINGS, out="study/max"))
    assert "such as study/max" in alpha("report", "study", "--watch", status=2).stderr
