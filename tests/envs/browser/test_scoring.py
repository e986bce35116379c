"""A MiniWoB++ path scores what it scores in BrowserGym, which stops as soon as the episode ends."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

from alpha.actions import Click, Done, Fail, Keys, Type

pytestmark = pytest.mark.heavy

FIELD, TAB = "entry", Keys(keys=("tab",))
# For seed 0: the type, its score, and the path. A string is the name or role of what is clicked.
PATHS = [
    ("click-test", 1, ["Click Me!", Fail()]),
    ("click-test-2", 0, ["TWO", "ONE", Done()]),
    ("enter-text", 1, [FIELD, Type(text="Myron"), "Submit", FIELD, Type(text="x"), Fail()]),
    ("click-checkboxes", 1, ["Nb", "Ne", "Submit", Done()]),
    ("click-button", 1, ["no", "Ok", Done()]),
    ("click-link", 0, ["nisl", Fail()]),
    ("click-dialog", 1, ["Close", Fail()]),
    ("click-option", 0, ["QWS1FL", Done()]),
    ("click-tab", 1, ["Tab #2", Done()]),
    ("click-collapsible", 1, ["page tab", "push button", Fail()]),
    ("click-button-sequence", 0, ["ONE", Fail()]),
    ("choose-list", 0, [TAB, Type(text="M"), "Submit", Done()]),
    ("enter-password", 1, [FIELD, Type(text="Q1"), TAB, Type(text="Q1"), "Submit", Done()]),
    ("login-user", 0, [FIELD, Type(text="cierra"), TAB, Type(text="wrong"), "Login", Done()]),
    ("focus-text", 1, [FIELD, Fail()]),
    ("enter-date", 1, [TAB, Type(text="02042012"), "Submit", Done()]),
    ("click-scroll-list", 0, ["Aurie", "Submit", Fail()]),
    ("simple-arithmetic", 1, [FIELD, Type(text="8"), "Submit", Fail()]),
    ("read-table", 1, [FIELD, Type(text="Male"), "Submit", Done()]),
    ("navigate-tree", 1, ["Cheree", "Sergio", Done()]),
]


def in_browsergym(action):
    match action:
        case Click(at=(x, y)):
            return f"mouse_click({x}, {y})"
        case Type(text=text):
            return f"keyboard_type({text!r})"
        case Keys(keys=[key]):
            return f"keyboard_press({key.title()!r})"
    return "send_msg_to_user('')" if isinstance(action, Done) else "report_infeasible('')"


def score_in_browsergym(name, seed, actions):
    command = [sys.executable, Path(__file__).with_name("browsergym_steps.py"), name, str(seed)]
    return json.loads(subprocess.check_output([*command, *map(in_browsergym, actions)]))


@pytest.mark.parametrize(
    ("name", "score", "path"),
    [pytest.param(*row, id=row[0], marks=[pytest.mark.exhaustive] * (n > 1)) for n, row in enumerate(PATHS)],
)
async def test_a_path_scores_the_same_here_and_in_browsergym(visit, name, score, path):
    page, taken = await visit(f"miniwob:{name}"), []
    *steps, ending = path
    for step in steps:
        if isinstance(step, str):
            step = Click(at=next(e for e in page.seen.elements if step in (e.name, e.role)).centre)
        await page.act(step)
        taken.append(step)
    theirs = await asyncio.to_thread(
        score_in_browsergym, name, page.spec.definition["seed"], [*taken, ending]
    )
    assert theirs == [page.spec.task.instruction, score]
    assert await page.environment.evaluate(ending) == score
