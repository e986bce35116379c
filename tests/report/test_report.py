"""The pages, in real Chromium."""

import shutil
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from alpha import Code, Condition, Config, Done, Output, Proposal, Reflection, Verdict, read_run
from alpha.actions import Click
from tests import toy
from tests.command import alpha
from tests.report.pages import open_report, run, search

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("own_folder")]

MARKUP = (
    """</script><script>document.title = 1</script><img src=x onerror="document.title = '2'"><!-- &amp;"""
)


class Rude(toy.Reader):
    """A policy, judge and reflector whose every word is markup."""

    async def propose(self, call, path, reflection):
        if call.key.sample == 2:
            return Proposal(actions=(Click(at=(40, 12)),), intent=MARKUP)
        return toy.proposal("a", intent=MARKUP, note=MARKUP)

    async def judge(self, call, path, chunks):
        return [Verdict(score=0.4 - 0.1 * index, reason=MARKUP) for index in range(len(chunks))]

    async def reflect(self, call, tree, node):
        return Reflection(advice=MARKUP)


def rows(page):
    """Each row's node, score, value and visits."""
    cells = "row => [+row.dataset.nodes, ...[...row.children].slice(-3).map(cell => cell.textContent)]"
    return sorted(page.get_by_role("treeitem").evaluate_all(f"rows => rows.map({cells})"))


def figures(tree):
    def shown(number):
        return "\N{EN DASH}" if number is None else f"{number:.2f}"

    return [[node.id, shown(node.score), shown(node.value), str(node.visits)] for node in tree.nodes]


@pytest.mark.parametrize(
    "settings",
    [{}, {"backup": "mean"}, {"preset": "adaptive"}, {"search": "best-of-n", "max_calls": 30}],
    ids=str,
)
def test_the_slider_shows_the_tree_as_the_search_had_it(page, settings):
    seen = {}

    def watch(history, event):
        if event.event in ("rooted", "expanded"):
            seen[history.tree.iterations] = figures(history.tree)

    run("sim:1", Config(**settings, out="run"), watch=watch)
    open_report(page, "sim-1")
    [history] = read_run("run")
    page.get_by_label("fold straight runs").uncheck()
    chosen = page.locator(".row.chosen").evaluate_all("rows => rows.map(row => +row.dataset.nodes)")
    assert chosen[::-1] == [node.id for node in history.chosen.lineage()]
    assert len(seen) > 5
    for iteration, expected in seen.items():
        page.get_by_role("slider").fill(str(iteration))
        assert rows(page) == expected
    expect(page.get_by_text("simulated", exact=True)).to_be_visible()


def test_instructions_and_model_text_stay_text(page):
    rude = dict.fromkeys(("policy", "judge", "reflector"), f"{__name__}:Rude")
    search("x", fields={"id": "<b>id</b>", "instruction": MARKUP}, iterations=2, **rude)
    open_report(page)
    expect(page.locator(".instruction")).to_have_text(MARKUP)
    page.get_by_role("link", name="<b>id</b>").click()
    page.locator("#row-1").click()
    for place in ("h1", "#row-1", "h2", "blockquote", ".card .reason", "#node li", "p:has-text('Noted')"):
        expect(page.locator(place).first).to_contain_text(MARKUP)
    assert page.title() == "<b>id</b>"
    assert page.locator("img, body script:not(#data)").count() == 0


class Prints(toy.Backend):
    runs_code = True

    def create(self, spec, *, accessibility):
        async def act(actions, seen=None):
            return [Output(text=action.source, status=3) for action in actions]

        (line := super().create(spec, accessibility=accessibility)).act = act
        return line


class Checks(toy.Reader):
    async def propose(self, call, path, reflection):
        return Proposal(actions=(Code(source=f"agent {MARKUP}"), Done()))

    async def judge(self, call, path, chunks):
        async with call.desktop(0) as desktop:
            await desktop.step(Proposal(actions=(Code(source=f"judge {MARKUP}"),)))
        return [Verdict(score=0, conditions=[Condition(text=MARKUP, met=False, evidence="It is not.")])]


def test_code_its_output_and_a_check_are_shown_as_text(page):
    search("x", env=Prints, policy=Checks, judge=Checks, allow_code=True)
    open_report(page)
    expect(page.locator("header")).to_contain_text("code actions")
    page.get_by_role("link", name="x", exact=True).click()
    page.locator("#row-1").click()
    expect(page.locator(".output")).to_have_text(
        [f"Output, exit status 3{who} {MARKUP}" for who in ("agent", "judge")]
    )
    expect(page.locator(".check li")).to_have_text(f"Not met: {MARKUP}It is not.")
    assert page.locator("img, body script:not(#data)").count() == 0


def test_a_node_shows_its_action_on_the_screen_its_siblings_and_what_was_dropped(page):
    search("x", iterations=1, policy=f"{__name__}:Rude", judge=f"{__name__}:Rude")
    open_report(page, "x")
    page.locator("#row-2").click()
    ring = page.locator("figure circle")
    expect(ring).to_have_attribute("cx", "40")
    expect(ring).to_have_attribute("cy", "12")
    picture = Path("run/report", page.locator("figure image").get_attribute("href"))
    assert picture.read_bytes() == toy.screen("").screenshot.png
    expect(page.locator(".card circle")).to_have_count(0)
    expect(page.locator(".before text")).to_have_text("2")
    assert page.locator(".before image").get_attribute("href") == page.locator("figure image").get_attribute(
        "href"
    )
    expect(page.locator(".card strong")).to_have_text(["0.40", "0.30"])
    expect(page.locator("#node li")).to_contain_text("same as #1")


def test_the_audit_s_labels_are_shown(page):
    search("ab")
    alpha("audit", "run")
    open_report(page, "ab")
    expect(page.locator("#row-1").get_by_label("leads to success")).to_be_visible()
    expect(page.locator("#row-3").get_by_label("true score 0.00")).to_be_visible()
    expect(page.locator("#row-2 .badge")).to_have_count(0)


def test_it_works_by_keyboard(page):
    search("ab")
    open_report(page)
    while page.evaluate("document.activeElement.textContent") != "ab":
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("tree")).to_be_focused()
    moves = [("Home", 0), ("ArrowDown", 2), ("ArrowLeft", 0), ("ArrowRight", 1), ("ArrowUp", 3), ("End", 9)]
    for key, node in moves:
        page.keyboard.press(key)
        expect(page.locator("h2 small")).to_have_text(f"#{node}")
    for key in ("Shift+Tab", "Shift+Tab", "Home"):
        page.keyboard.press(key)
    expect(page.get_by_role("treeitem")).to_have_count(1)


def test_it_follows_the_system_s_light_or_dark(page):
    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        colours = "({color, backgroundColor}) => [color, backgroundColor].map(c => +c.match(/\\d+/)[0])"
        return page.evaluate(f"({colours})(getComputedStyle(document.body))")

    search("ab")
    open_report(page, "ab")
    (dark_ink, light_page), (light_ink, dark_page) = brightness("light"), brightness("dark")
    assert max(dark_ink, dark_page) < 50 < 200 < min(light_ink, light_page)


def test_a_run_in_progress_opens(page):
    def watch(history, event):
        if event.event == "expanded" and not Path("run").exists():
            # The event is on its way to the disk, on another thread.
            while b'"event":"expanded"' not in next(Path("going/journals").glob("00001*")).read_bytes():
                time.sleep(0.01)
            shutil.copytree("going", "run")

    toy.write_tasks(Path("words"), "ab", "ba")
    run("words", Config(**toy.SETTINGS, out="going"), watch=watch)
    with next(Path("run/journals").glob("00001*")).open("a") as journal:
        journal.write('{"event": "cal')
    open_report(page)
    expect(page.locator("#tasks .badge")).to_have_text(["unfinished", "not started"])
    page.get_by_role("link", name="ab", exact=True).click()
    expect(page.get_by_role("treeitem")).to_have_count(4)
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_text("This task has no tree.")).to_be_visible()
