import io

import pytest
from PIL import Image

from alpha import Observation
from alpha.actions import Click, Type
from alpha.search.records import Element, Screenshot
from osworld_adapter.vm.matching import Noise, difference, quick_compare

FRAME = Element(role="frame", states=("active",), box=(0, 0, 800, 600))


def widget(role, name="", *states, row=0, text=""):
    return Element(role=role, name=name, text=text, states=states, box=(0, 20 * row, 100, 20), parent=0)


def links(word, count=8):
    return [widget("link", f"{word} {row}", row=row) for row in range(10, 10 + count)]


def state(*widgets, windows=("Page",), paint=None, page=None, tree=True):
    image = Image.new("RGB", (800, 600), "white")
    if paint:
        image.paste("red", paint)
    image.save(png := io.BytesIO(), "PNG")
    elements = (FRAME, *(page or links("story")), *widgets) if tree else ()
    return Observation(
        screenshot=Screenshot(png=png.getvalue(), size=(800, 600)), elements=elements, windows=windows
    )


WEB = Element(role="document web", box=(0, 0, 800, 600), parent=0)


CANVAS = Element(role="drawing area", box=(400, 300, 400, 300), parent=0)
GNOME_TIME = "Dec 29\u200208\u200e\u2236{}"


def behind(text):
    return widget("label", text).model_copy(update={"parent": None})


def on_the_page(role, *states):
    """A child of `WEB`, which follows the frame and eight links."""
    return widget(role, "", *states).model_copy(update={"parent": 9})


def field(text, *states):
    return widget("entry", "", "editable", *states, text=text)


@pytest.mark.parametrize(
    ("recorded", "present", "found"),
    [
        (state(windows=("Save As", "Page")), state(windows=("Open", "Page")), "windows"),
        (state(windows=("A", "B")), state(windows=("B", "A")), "windows"),
        (state(windows=("report_2023",)), state(windows=("report_2024",)), "windows"),
        (state(windows=("(2) Inbox 9:59",)), state(windows=("Inbox 10:00",)), None),
        (state(widget("dialog", "Cookies")), state(), "dialogs"),
        (state(field("1.5")), state(field("1,5")), "inputs"),
        (state(field("10:30")), state(field("10:31")), "inputs"),
        (state(widget("combo box", "10:30")), state(widget("combo box", "11:00")), "text"),
        (*(state(widget("menu item", time, "selected")) for time in ("10:30", "11:00")), "inputs"),
        (
            state(field("shop.example/a?id=a1b2c3d4e5f6&x=1")),
            state(field("shop.example/a?id=0f9e8d7c6b5a&x=1")),
            None,
        ),
        (state(field("shop.example/a?color=red")), state(field("shop.example/a?color=blue")), "inputs"),
        (state(), state(paint=(0, 0, 800, 400)), "pixels"),
        (
            state(widget("tab", "A - Memory usage - 33 MB", "selected")),
            state(widget("tab", "A", "selected")),
            None,
        ),
        (state(), state(widget("page tab", "2", "selected")), "inputs"),
        (
            state(WEB),
            state(WEB, on_the_page("page tab", "selected"), on_the_page("alert"), paint=(0, 0, 800, 400)),
            None,
        ),
        (state(), state(widget("list item", "Behind", "selected").model_copy(update={"parent": None})), None),
        (state(WEB), state(WEB, on_the_page("check box", "checked")), "inputs"),
        (state(field("shop.example/a")), state(field("shop.example/b")), "inputs"),
        (state(widget("check box", "Wrap", "checked")), state(widget("check box", "Wrap")), "inputs"),
        (
            state(widget("terminal", text="$ date\n12:01\n$")),
            state(widget("terminal", text="$ date\n12:07\n$")),
            None,
        ),
        (
            state(widget("terminal", text="me@vm:~$ echo 125 >a\nme@vm:~$ ls\na\nme@vm:~$")),
            state(widget("terminal", text="me@vm:~$ echo 126 >a\nme@vm:~$ ls\na\nme@vm:~$")),
            "inputs",
        ),
        (state(widget("terminal", text="$ ls\n$")), state(widget("terminal", text="$")), "inputs"),
        (state(behind("Loading")), state(behind("Ready"), paint=(0, 0, 400, 300)), None),
        (state(widget("label", "Ln 3, Col 4")), state(widget("label", "Ln 3, Col 5")), "text"),
        (state(widget("label", GNOME_TIME.format(34))), state(widget("label", GNOME_TIME.format(35))), None),
        (state(CANVAS), state(CANVAS, paint=(500, 400, 503, 403)), "pixels"),
        (state(), state(paint=(500, 400, 503, 403)), None),
        (state(tree=False), state(tree=False, paint=(500, 400, 502, 402)), "pixels"),
        (state(tree=False), state(tree=False, paint=(500, 400, 509, 418)), None),
        (state(tree=False), state(tree=False, paint=(380, 8, 440, 24)), None),
        (state(), state(page=links("other")), "text"),
        (state(), state(tree=False), None),
        (state(tree=False), state(tree=False, paint=(0, 0, 200, 200)), "pixels"),
    ],
)
def test_only_what_matters_is_a_difference(recorded, present, found):
    assert difference(recorded, present, Noise()) == found


@pytest.mark.parametrize(
    ("action", "recorded", "present"),
    [
        (Click(at=(50, 10)), state(widget("button", "OK")), state(widget("button", "OK", row=1))),
        (Click(at=(500, 500)), state(), state(paint=(490, 490, 520, 520))),
        (Type(text="a"), state(field("", "focused")), state(field(""))),
    ],
)
def test_a_small_change_matters_where_the_next_action_is_aimed(action, recorded, present):
    assert difference(recorded, present, Noise(), [Click(at=(700, 100))]) is None
    assert difference(recorded, present, Noise(), [action]) == "target"


def test_a_fork_cannot_have_missed_an_input_and_need_only_look_much_the_same():
    def found(paint, **how):
        return difference(state(tree=False), state(tree=False, paint=paint), Noise(), **how)

    assert (found((0, 0, 200, 200)), found((0, 0, 200, 200), replayed=False)) == ("pixels", None)
    assert found((0, 0, 800, 400), replayed=False) == "pixels"


def test_what_differs_between_two_resets_is_forgiven_from_then_on():
    noise = Noise().with_resets(state(), state(page=links("other")))
    assert difference(state(), state(page=links("third")), noise) is None
    assert difference(state(field("a")), state(field("b"), page=links("third")), noise) == "inputs"


def test_a_reset_that_went_wrong_teaches_nothing():
    noise = Noise().with_resets(state(), state(page=links("error"), windows=("No internet",)))
    assert difference(state(), state(page=links("third")), noise) == "text"


def test_a_quick_comparison_ignores_a_clock_and_nothing_beside_it():
    recorded = state(widget("label", "Dec 25 20\u223614"))
    assert quick_compare(recorded, state(paint=(60, 0, 90, 20), tree=False)) == "equivalent"
    assert quick_compare(recorded, state(paint=(60, 0, 103, 20), tree=False)) == "diverged"


def test_a_document_that_differed_between_resets_is_still_checked():
    def document(text):
        return state(Element(role="text", text=text, states=("editable",), box=(0, 0, 800, 600)))

    noise = Noise().with_resets(document("right"), document(""))
    assert difference(document("right"), document("wrong"), noise) == "inputs"


def test_a_video_is_forgiven_but_a_late_repaint_is_not():
    white, red = state(tree=False), state(tree=False, paint=(0, 0, 400, 400))
    video = Noise().with_motion([white.screenshot, red.screenshot, white.screenshot])
    repaint = Noise().with_motion([white.screenshot, red.screenshot, red.screenshot])
    assert (difference(white, red, video), difference(white, red, repaint)) == (None, "pixels")


def test_a_replay_that_missed_a_cells_format_is_caught_although_the_tree_lists_the_cells():
    sheet = CANVAS.model_copy(update={"role": "document spreadsheet"})
    cell = Element(role="table cell", name="A1", text="1", box=(400, 300, 80, 20), parent=9)
    assert difference(state(sheet, cell), state(sheet, cell, paint=(402, 302, 420, 312)), Noise()) == "pixels"
