from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alpha import Click, Drag, Keys, Move, Proposal, Scroll, Type
from alpha.rescore.scripts import as_script, read_script
from alpha.runs.config import Config
from alpha.viewer.recording import KeyEvent, PointerEvent, actions_of

A, B, C = (100, 100), (300, 100), (300, 400)


def record(*inputs):
    """Text is a key, which + presses and - releases. A tuple is a point and buttons. A number is a pause."""
    events, seconds = [], 0
    for each in inputs:
        seconds += each if isinstance(each, float) else 0.02
        if isinstance(each, tuple):
            events.append(PointerEvent(seconds=seconds, at=each[0], buttons=each[1]))
        elif isinstance(each, str):
            edges = {"+": [True], "-": [False]}.get(each[0] if each[1:] else "", [True, False])
            key = each if edges[1:] else each[1:]
            events += [KeyEvent(seconds=seconds, key=key, down=down) for down in edges]
    return actions_of(events)


def click(at, buttons=1):
    return (at, buttons), (at, 0)


def keys(*names):
    return Keys(keys=names)


@pytest.mark.parametrize(
    ("inputs", "actions"),
    [
        (["+Shift_L", "H", "-Shift_L", "i", " ", "ż", "Return"], [Type(text="Hi ż"), keys("enter")]),
        (["a", 2.0, "b"], [Type(text="a"), Type(text="b")]),
        (["Caps_Lock", "A", "dead_acute", "+ISO_Level3_Shift", "@", "KP_1"], [Type(text="A@1")]),
        (["+Control_L", "+Shift_R", "S", "-Shift_R", "+"], [keys("ctrl", "shift", "s"), keys("ctrl", "+")]),
        (["+Shift_L", "ISO_Left_Tab", "-Shift_L", "Next"], [keys("shift", "tab"), keys("pagedown")]),
        (["Super_L", "Control_L", "+Alt_L", "f", "-Alt_L"], [keys("win"), keys("alt", "f")]),
        ([*click(A), *click((102, 101))], [Click(at=A, count=2)]),
        ([*click(A), 0.5, *click(A)], [Click(at=A)] * 2),
        (["+Control_L", *click(A, 4), "-Control_L"], [Click(at=A, button="right", hold=("ctrl",))]),
        ([(A, 1), 1.5, (A, 0)], [Click(at=A, seconds=1.5)]),
        ([(A, 1), ((200, 103), 1), 0.5, (B, 0)], [Drag(start=A, end=B)]),
        ([(A, 1), (B, 1), (C, 0)], [Drag(start=A, via=(B,), end=C)]),
        ([*click(A, 16), *click(A, 16), *click(A, 8)], [Scroll(at=A, down=2), Scroll(at=A, down=-1)]),
        ([*click(A), (B, 0), 0.5, *click(C)], [Click(at=A), Move(at=B), Click(at=C)]),
        ([*click(A), 1.0, (B, 0), (C, 0), 1.0, *click(C)], [Click(at=A), Click(at=C)]),
        ([*click(A), (B, 0), 1.0, (C, 0), 1.0, "x", (A, 0), 1.0], [Click(at=A), Type(text="x")]),
    ],
)
def test_inputs_become_the_actions_that_do_the_same(inputs, actions):
    assert record(*inputs) == actions


POINTS = st.tuples(st.integers(2, 639), st.integers(2, 479))
KEYS = st.sampled_from([*"aA<'\"\\ +-ż", "Return", "F2", "+Control_L", "-Control_L", "+Shift_L", "-Shift_L"])
WORDS = st.sampled_from(["</think>", "<think>", "```python", "Action: DONE", "<tool_call>", "No, wait."])


@given(
    st.lists(
        st.one_of(KEYS, WORDS.map(list), st.just(1.0), st.tuples(POINTS, st.sampled_from([0, 1, 4, 16])))
    )
)
def test_whatever_is_recorded_is_read_back_the_same(tmp_path_factory, inputs):
    actions = record(*(each for some in inputs for each in (some if isinstance(some, list) else [some])))
    proposals = [Proposal(actions=(action,)) for action in actions]
    (file := Path(tmp_path_factory.getbasetemp(), "recorded.txt")).write_text(as_script(proposals))
    assert read_script(file, (640, 480), Config()) == proposals
