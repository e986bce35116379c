"""A control has a mark if, and only if, a click on the mark would reach it."""

import pytest

from alpha.actions import Scroll

pytestmark = pytest.mark.heavy

GO = '<button onclick="top.document.title = 1">Go</button>'
COVER = "position: fixed; inset: 0; background: #0008"
REACHABLE = [
    f"{GO}<div style='{COVER}; pointer-events: none'></div>",
    f"{GO}<div style='{COVER}; opacity: 0; pointer-events: none'><button>No</button></div>",
    f"{GO}<div style='{COVER}; visibility: hidden'><button>No</button></div>",
    f"{GO}<div style='{COVER}; clip-path: inset(50%)'><button>No</button></div>",
    f"{GO}<div style='{COVER}; transform: translateX(100%)'><button>No</button></div>",
    f"{GO}<div inert><button>No</button></div><button style='pointer-events: none'>No</button>",
    f"<button>No</button><dialog id=d>{GO}</dialog><script>d.showModal()</script>",
    f"<button>No</button><div style='{COVER}'>{GO}</div>",
    f"<button>No</button><div style='position: fixed; inset: 0'><p style='margin: 99px'>{GO}</div>",
    f"{GO}<div style='position: fixed; inset: 0 0 0 20px; height: 99px; background: red'></div>",
    f"<div style='height: 9px; overflow: hidden; position: relative'><p style='position: fixed'>{GO}</div>",
    f"<iframe style='margin: 99px; padding: 20px; border: 9px solid' srcdoc='{GO}'></iframe>",
    f"<iframe style='margin: 99px; transform: scale(0.6)' srcdoc='{GO}'></iframe>",
    "<iframe style='margin: 99px' width=500 height=300 src=/outer></iframe>",
    f"{GO}<iframe srcdoc='<p style=height:300px></p><button>No</button>'></iframe>",
    f"<iframe srcdoc='<button>No</button>'></iframe><div style='{COVER}'>{GO}</div>",
    f"<p id=host><script>host.attachShadow({{mode: 'closed'}}).innerHTML = '{GO}'</script>",
    """<p style='width: 200px; line-height: 3'>Some words come before <a href=# aria-label=Go
        onclick="document.title = 1">it wraps</a> and then more follow""",
    """<label style='position: relative'><input type=checkbox aria-label=Go onclick="document.title = 1"
        style='opacity: 0'><span style='position: absolute; inset: 0; background: red'></span></label>""",
]


async def test_the_only_mark_is_on_what_a_click_reaches(shop, show):
    shop.pages["/outer"] = f"<p style='height: 50px'></p><iframe srcdoc='{GO}'></iframe>"
    for body in REACHABLE:
        page = await show(body)
        assert page.marks == ["Go"], body
        await page.click("Go")
        assert page.title == "1", body


async def test_a_scrolled_frame_from_another_site_has_marks_and_text(shop, twin, show):
    twin.pages["/frame"] = """<p style='height: 900px'>Above</p><p>Price: 9</p>
        <button onclick="this.textContent = 'Paid'">Pay</button>"""
    other = twin.url.replace("127.0.0.1", "localhost")
    frame = f"<iframe sandbox=allow-scripts src={other}/frame style='margin-top: 900px'></iframe>"
    page = await show(frame, {"sites": [other]})
    await page.act(Scroll(at=(600, 400), down=20))
    assert ("Above" in page.names, page.marks) == (True, [])
    await page.act(Scroll(at=(100, 650), down=20))
    await page.click("Pay")
    assert ({"Price: 9", "Paid"} <= {*page.names}, "Above" in page.names) == (True, False)


async def test_text_is_listed_under_a_tint_and_not_under_a_panel(show):
    page = await show(f"""<p>Tinted</p><div style='{COVER}; pointer-events: none'></div>
        <p style='opacity: 0'>Faded</p>
        <p style='margin-top: 200px'>Hidden</p><div style='{COVER}; top: 150px; background: white'></div>""")
    assert {"Tinted", "Faded", "Hidden"} & {*page.names} == {"Tinted"}
