"""What the screenshot shows can be used: popups, dialogs, scrollbars and shifted keys."""

import io

import pytest
from PIL import Image

from alpha.actions import Click, Done, Drag, Keys, Scroll, Type

pytestmark = pytest.mark.heavy

OPTIONS = "<option>Oak<option>Ash<option>Elm"
TELL = 'aria-label=Tree oninput="top.document.title = this.value"'
SELECTS = [
    f"<select {TELL}>{OPTIONS}</select>",
    f"<select {TELL} size=1 style='appearance: none; font-size: 30px'>{OPTIONS}</select>",
    f"<style>select, ::picker(select) {{appearance: base-select}}</style><select {TELL}>{OPTIONS}</select>",
    f"<select {TELL}><optgroup label=Tall>{OPTIONS}</optgroup><option hidden>Fir</select>",
    f"<select {TELL} style='position: fixed; right: 0; bottom: 0'>{OPTIONS}</select>",
    f"<div style='height: 100px'></div><iframe srcdoc='<select {TELL}>{OPTIONS}</select>'></iframe>",
    f"""<p id=host><script>
        host.attachShadow({{mode: 'closed'}}).innerHTML = '<select {TELL}>{OPTIONS}</select>'</script>""",
]
BENEATH = "<button style='position: fixed; inset: 0; z-index: -1' onclick='document.title = 0'></button>"


async def test_an_option_of_any_select_is_chosen_by_its_mark(show):
    for select in SELECTS:
        page = await show(select + BENEATH)
        await page.click("Tree")
        assert {"Oak", "Ash", "Elm"} <= {*page.marks}, select
        await page.click("Ash")
        assert (page.title, "Elm" in page.names) == ("Ash", False), select


async def test_a_long_list_follows_keys_and_the_wheel(show):
    page = await show(f"<select {TELL}>{''.join(f'<option>No. {n}' for n in range(100))}</select>")
    await page.click("Tree")
    assert ("No. 5" in page.marks, "No. 99" in page.marks) == (True, False)
    await page.act(Keys(keys=("end",)))
    await page.click("No. 90")
    assert page.title == "No. 90"
    await page.click("Tree")
    inside = page["No. 89"].centre
    await page.act(Scroll(at=inside, down=-3), Click(at=inside))
    assert page.title == "No. 74"


async def test_an_open_list_is_restored_exactly_and_a_click_outside_closes_it(show):
    page = await show(SELECTS[0])
    await page.click("Tree")
    opened = page.seen
    await page.reset()
    await page.click("Tree")
    assert await page.environment.compare(opened) == "exact"
    await page.act(Click(at=(600, 400)))
    assert "Elm" not in page.names


async def test_a_denied_option_is_not_chosen(show):
    select = f"<select {TELL} onchange='document.title += 1'>{OPTIONS}</select>"
    page = await show(f"<title>None</title>{select}", deny_action="click:ash")
    await page.click("Tree")
    await page.click("Ash")
    assert (page.title, page["Tree"].text, page.bar[:7]) == ("None", "Oak", "Blocked")
    await page.click("Tree")
    await page.click("Elm")
    assert page.title == "Elm1"


async def test_every_picker_takes_a_click(show):
    for kind in (
        "month value=2031-04",
        "time value=10:00",
        "color",
        "week value=2031-W15",
        "text list=trees",
    ):
        field = f"<input type={kind} {TELL} style='width: 200px; height: 30px; box-sizing: border-box'>"
        page = await show(f"<title>None</title>{field}<datalist id=trees>{OPTIONS}</datalist>{BENEATH}")
        await page.act(Click(at=(197, 23)))
        [(left, top, width, height)] = [each.box for each in page.seen.elements if each.role == "popup"]
        await page.act(Click(at=(left + width // 4, top + height * 2 // 5)))
        assert page.title not in ("None", "0"), kind


async def test_confirm_and_prompt_are_answered_by_mouse_or_keys(show):
    ask = (
        """<button onclick="document.title = confirm('<b>Sure?</b>') && prompt('Name', 'old')">Ask</button>"""
    )
    page = await show(ask)
    await page.click("Ask")
    assert (page.marks, "<b>Sure?</b>" in page.names) == (["Cancel", "OK"], True)
    await page.click("Cancel")
    assert page.title == "false"
    await page.click("Ask")
    await page.click("OK")
    assert page["Answer"].text == "old"
    await page.act(Type(text="Żuk\n"))
    assert page.title == "Żuk"
    await page.act(Keys(keys=("enter",)), Keys(keys=("enter",)), Keys(keys=("esc",)))
    assert page.title == "null"


async def test_a_dialog_from_a_timer_or_a_new_page_waits_and_an_alert_is_shown_in_the_bar(shop, show):
    shop.pages["/next"] = "<script>document.title = confirm('Enter?')</script>"
    page = await show("""<a href=/next>Next</a> <button onclick="alert('Saved')">Save</button>
        <button onclick="setTimeout(() => document.title = prompt('Who?'), 300)">Later</button>""")
    await page.click("Save")
    assert page.bar.startswith("A dialog was dismissed: Saved")
    await page.click("Later")
    await page.act(Type(text="me\n"))
    assert page.title == "me"
    await page.click("Next")
    await page.click("OK")
    assert page.title == "true"


async def test_a_path_that_ends_at_a_dialog_is_scored_and_reset(show):
    page = await show(
        "<a href=# onclick='window.said = confirm()'>Ask</a>", {"expect": {"script": "said === false"}}
    )
    await page.click("Ask")
    asking = page.seen
    await page.reset()
    await page.click("Ask")
    assert await page.environment.compare(asking) == "exact"
    assert await page.environment.evaluate(Done()) == 1


async def test_shift_gives_the_upper_symbol_of_every_key(show):
    page = await show("<input aria-label=Keys autofocus>")
    await page.act(*(Keys(keys=("shift", key)) for key in "`1-=[]\\;',./a"), Keys(keys=("?",)))
    assert page["Keys"].text == '~!_+{}|:"<>?A?'


async def test_a_scrollbar_is_drawn_and_can_be_dragged(show):
    page = await show("<p style='height: 3000px'>Top</p><button>Bottom</button>")
    screen = Image.open(io.BytesIO(page.seen.screenshot.png))
    assert screen.getpixel((1272, 60)) != screen.getpixel((1200, 60))
    await page.act(Drag(start=(1272, 60), end=(1272, 715)))
    assert page.marks == ["Bottom"]


async def test_a_popup_works_in_a_second_tab_and_again_in_the_first(shop, show):
    shop.pages["/next"] = f"<p style='margin: 100px'>{SELECTS[0]}"
    page = await show(f"{SELECTS[0]} <a href=/next target=_blank>Next</a>")
    await page.click("Next")
    for tree in ("Ash", "Elm"):
        await page.click("Tree")
        await page.click(tree)
        assert page.title == tree
        await page.act(Keys(keys=("ctrl", "tab")))


async def test_a_file_chooser_offers_the_tasks_files_and_no_others(show, tmp_path):
    (tmp_path / "web").mkdir()
    for name in ("thé.txt", "b.csv"):
        (tmp_path / "web" / name).write_text(f"in {name}")
    read = (
        "Promise.all([...files].map(f => f.text())).then(all => document.title = all + ' ' + files[0].type)"
    )
    page = await show(
        f'<input type=file aria-label=Upload onchange="{read}">', {"files": ["thé.txt", "b.csv"]}
    )
    upload = Click(at=(40, 18))
    await page.act(upload)
    assert page.marks == ["thé.txt", "b.csv", "Cancel", "OK"]
    await page.click("thé.txt")
    await page.click("OK")
    assert page.title == "in thé.txt text/plain"
    page = await show(f'<input type=file multiple onchange="{read}">')
    await page.act(upload)
    for name in ("thé.txt", "b.csv", "OK"):
        await page.click(name)
    assert page.title == "in thé.txt,in b.csv text/plain"


async def test_a_tasks_image_can_be_posted(show, tmp_path):
    (tmp_path / "web").mkdir()
    Image.new("RGB", (7, 5)).save(tmp_path / "web/cat.jpg")
    read = "createImageBitmap(files[0]).then(image => document.title = image.width)"
    hidden = f'<input type=file id=f hidden onchange="{read}"><button onclick="f.click()">Post</button>'
    page = await show(hidden, {"images": ["cat.jpg"]})
    await page.click("Post")
    await page.click("OK")
    assert page.title == "7"


async def test_a_task_with_no_files_says_so(show):
    page = await show("<input type=file>")
    await page.act(Click(at=(40, 18)))
    assert page.bar.startswith("This task has no file to upload.")
