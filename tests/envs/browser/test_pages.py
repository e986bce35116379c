import io
import os

import pytest
from PIL import Image

from alpha.actions import Click, Done, Fail, Keys, Scroll, Type
from alpha.envs.browser import process
from alpha.envs.browser.environment import TaskError
from alpha.search.protocols import Fault
from tests.processes import alive, descendants

pytestmark = pytest.mark.heavy


async def test_elements_are_what_is_in_sight_and_follow_a_scroll(shop, visit):
    page = await visit(f"{shop.url}/form")
    assert page.seen.screenshot.size == page.spec.screen
    assert (page["Name"].role, page["Name"].states) == ("entry", ("editable",))
    assert ("multi_line" in page["Notes"].states, page["Off"].states) == (True, ("disabled",))
    assert not {"Cut off", "Far down", "Large"} & set(page.names)
    await page.act(Scroll(at=(600, 400), down=20))
    assert "Name" not in page.names
    await page.click("Far down")
    assert page["Far down"].states == ("focused",)


async def test_text_and_keys_arrive_exactly(shop, visit):
    page = await visit(f"{shop.url}/form")
    await page.act(Click(at=page["Name"].centre), Type(text="old"), Keys(keys=("ctrl", "a")))
    await page.act(Type(text="x<y> żółw 你好"), Keys(keys=("A",)), Type(text="\tone\ntwo"))
    assert (page["Name"].text, page["Notes"].text) == ("x<y> żółw 你好A", "one\ntwo")
    await page.act(Keys(keys=("ctrl", "f24")), Type(text="!"))
    assert page.bar.startswith("The browser has no such key.")
    assert page["Notes"].text == "one\ntwo!"


async def test_a_list_of_options_is_on_the_screen_and_hides_what_it_covers(shop, visit):
    page = await visit(f"{shop.url}/form")
    await page.click("Size")
    left, top, width, height = page["Large"].box
    shown = Image.open(io.BytesIO(page.seen.screenshot.png)).crop((left, top, left + width, top + height))
    assert shown.convert("L").getextrema()[0] < 100
    await page.click("Large")
    assert page["Size"].text == "Large"


async def test_a_step_waits_for_a_timer_and_the_request_that_it_makes(shop, visit):
    page = await visit(f"{shop.url}/form")
    await page.click("Later")
    assert "Arrived" in page.names


async def test_the_browsers_own_keys_move_among_pages_and_tabs(shop, visit):
    page = await visit(f"{shop.url}/form")
    await page.act(Click(at=next(e for e in page.seen.elements if e.role == "link").centre))
    assert page.bar == f"Tab 2 of 2 {shop.url}/"
    await page.act(Keys(keys=("ctrl", "l")), Type(text=f"{shop.host}/dice\n"))
    assert page.bar == f"Tab 2 of 2 {shop.url}/dice"
    for keys, bar in [
        ("alt+left", f"Tab 2 of 2 {shop.url}/"),
        ("ctrl+tab", f"Tab 1 of 2 {shop.url}/form"),
        ("ctrl+t", "Tab 3 of 3 Go to:"),
        ("ctrl+w", f"Tab 2 of 2 {shop.url}/"),
        ("ctrl+w", f"Tab 1 of 1 {shop.url}/form"),
        ("ctrl+w", f"Tab 1 of 1 {shop.url}/form"),
    ]:
        await page.act(Keys(keys=(keys,)))
        assert page.bar == bar


async def test_a_step_waits_for_a_new_tab_whose_page_is_slow(shop, visit):
    page = await visit(f"{shop.url}/opener")
    await page.click("Open")
    assert page.bar == f"Tab 2 of 2 {shop.url}/slow"


async def test_a_reset_forgets_cookies_and_storage_and_a_restore_is_checked(shop, visit):
    page = await visit(f"{shop.url}/form")
    first = page.seen
    await page.click("Remember")
    await page.act(Keys(keys=("f5",)))
    assert "Memory: seenseen" in page.names
    assert await page.environment.compare(first) == "diverged"
    await page.reset()
    assert await page.environment.compare(first) == "exact"


@pytest.mark.parametrize(("path", "match"), [("/clock", "equivalent"), ("/dice", "diverged")])
async def test_a_page_may_come_back_with_another_time_but_not_with_other_words(shop, visit, path, match):
    page = await visit(shop.url + path)
    first = page.seen
    await page.reset()
    assert await page.environment.compare(first) == match


@pytest.mark.parametrize(
    ("expect", "ending", "score"),
    [
        ({"answer": "Green  tea"}, Done(answer=" green tea\n"), 1),
        ({"answer": "Green tea"}, Done(answer="not green tea"), 0),
        ({"url": "/fo*m", "script": "document.querySelector('select').value === 'Small'"}, None, 1),
        ({"script": "parseInt('')"}, Done(), 0),
        ({"url": "/form", "script": "document.querySelector('#absent').value === ''"}, Done(), 0),
        ({"url": "/cart"}, Done(), 0),
        ({"url": "/for"}, Done(), 0),
        ({"url": "/for*"}, Done(), 1),
        ({"url": "/form"}, Fail(), 0),
    ],
)
async def test_all_that_a_task_expects_must_hold(shop, visit, expect, ending, score):
    page = await visit(f"{shop.url}/form", {"expect": expect})
    assert await page.environment.evaluate(ending) == score


async def test_a_score_is_explained_by_every_check(shop, visit):
    page = await visit(f"{shop.url}/form", {"expect": {"answer": "a", "url": "/fo*", "script": "1 - 1"}})
    assert await page.environment.evaluate(Done(answer="b")) == 0
    assert [(each.expected, each.found, each.score) for each in await page.environment.explain()] == [
        ("a", "b", 0),
        ("/fo*", f"{shop.url}/form", 1),
        ("1 - 1", "0", 0),
    ]


async def test_a_broken_script_is_an_error_and_no_score(shop, visit):
    page = await visit(shop.url, {"expect": {"script": "documnet.title"}})
    with pytest.raises(TaskError, match="documnet is not defined"):
        await page.environment.evaluate(Done())


async def test_a_frozen_page_is_a_fault_and_leaves_no_process(shop, visit, monkeypatch):
    before = descendants(os.getpid())
    page = await visit(f"{shop.url}/form")
    started = descendants(os.getpid()) - before
    with monkeypatch.context() as patch, pytest.raises(Fault, match="did not answer"):
        patch.setattr(process, "ANSWER_SECONDS", 2)
        await page.click("Freeze")
    await page.environment.close()
    await page.reset()
    assert "Freeze" in page.names
    assert len(started) > 3
    assert not alive(started)


async def test_a_modifier_and_a_button_stay_down_across_steps(shop, visit):
    page = await visit(f"{shop.url}/form")
    x, y = page["Name"].centre
    await page.act(Click(at=(x, y), seconds=0.5), Type(text="old"))
    await page.do(f"pyautogui.mouseDown({x}, {y})")
    await page.do(f"pyautogui.moveTo(0, {y}); pyautogui.mouseUp(); pyautogui.keyDown('shift')")
    await page.do("pyautogui.press('a')")
    await page.do("pyautogui.keyUp('shift'); pyautogui.press('b')")
    assert page["Name"].text == "Ab"
