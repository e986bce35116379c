import json

import pytest

from alpha import ActionError, Click, Code, Done, Wait, parse_actions
from alpha.actions import Frame, render
from alpha.replies.parse import parse_script
from alpha.replies.proposals import Format, read_proposal
from alpha.replies.schema import strict_schema

FRAME = Frame((1920, 1080), (960, 540))
HEREDOC = "cat > a.json <<'E'\n{\"actions\": []}\nE"


def bash(source):
    return Code(source=source)


def python(source):
    return Code(language="python", source=source)


PROGRAMS = {
    "```bash\nls -l ~\n```": bash("ls -l ~"),
    "I will list it.\n\n```sh\nls\n```\n": bash("ls"),
    "```Bash\r\n[ -f a ] && rm a\r\n```": bash("[ -f a ] && rm a"),
    "```shell\n{ date; id; } > log\n```": bash("{ date; id; } > log"),
    "```bash\nx=1\n```": bash("x=1"),
    "```bash\necho DONE\n```": bash("echo DONE"),
    "```bash\npip show pyautogui\n```": bash("pip show pyautogui"),
    f"```bash\n{HEREDOC}\n```": bash(HEREDOC),
    "<think>\n```bash\nrm -r ~\n```\n</think>\n```bash\nls\n```": bash("ls"),
    "```python\nimport os\nprint(os.getcwd())\n```": python("import os\nprint(os.getcwd())"),
    "```python\n  for n in (1, 2):\n      print(n)\n```": python("for n in (1, 2):\n    print(n)"),
    "```python\nprint(open('computer.txt'))\n```": python("print(open('computer.txt'))"),
    "```bash\ncat <<E\n  \nE\n```": bash("cat <<E\n  \nE"),
    "````bash\ncat <<E\n```sh\nls\n```\nE\n````": bash("cat <<E\n```sh\nls\n```\nE"),
    "run_bash('ls')": bash("ls"),
    json.dumps({"actions": [{"kind": "code", "language": "python", "source": "1"}]}): python("1"),
}


def read(reply, code=True):
    return read_proposal(reply, FRAME, Format(code=code)).actions


@pytest.mark.parametrize("reply", PROGRAMS)
def test_a_program_is_an_action_only_where_code_is_allowed(reply):
    assert read(reply) == (PROGRAMS[reply],)
    with pytest.raises(ValueError, match="code"):
        read(reply, code=False)
    with pytest.raises(ActionError):
        parse_actions(reply, FRAME.screen)


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("```python\npyautogui.click(10, 20)\n```", Click(at=(20, 40))),
        ("```bash\npyautogui.click(10, 20)\n```", Click(at=(20, 40))),
        ("```python\nimport time\ntime.sleep(1)\n```", Wait(seconds=1)),
        ("```bash\nDONE\n```", Done()),
        ('```bash\n{"actions": [{"kind": "done"}]}\n```', Done()),
    ],
)
def test_input_in_a_fence_is_still_input(reply, action):
    assert read(reply) == (action,)


@pytest.mark.parametrize(
    "reply",
    [
        # Run as programs, these would click in the model's coordinates.
        "```python\nfor n in range(3):\n    pyautogui.click(10, 20)\n```",
        "```python\npyautogui.click(5000, 20)\n```",
        "```python\nclick(start_box='(5000,20)')\n```",
        "```python\nimport pyautogui as pg\npg.click(10, 20)\n```",
        "```bash\ncat > a.md <<E\n# Use\n```\nmake\n```\nE\nmv a.md b.md\n```\n```",
        "```\nrm -r ~\n```",
        "rm -r ~",
        "```bash\nls\n```\n```bash\nrm -r ~\n```",
        "The terminal shows:\n```bash\nrm -r ~\n```",
        "```bash\nrm -r ~\n```\nWait, no.",
        "```bash\nrm -r ~",
        "```bash\n\n```",
        "```bash\necho \0\n```",
        f"```bash\n{'ls; ' * 3000}\n```",
        "run_bash('ls', timeout=61)",
    ],
    ids=lambda reply: repr(reply[:40]),
)
def test_anything_doubtful_is_refused(reply):
    with pytest.raises(ActionError):
        read(reply)


def test_a_schema_offers_only_what_is_allowed():
    offered = [json.dumps(strict_schema(each.form)) for each in (Format(), Format(code=True, zoom=True))]
    assert [['"code"' in each, '"zoom"' in each] for each in offered] == [[False, False], [True, True]]


def test_rendered_code_is_read_back():
    actions = (*PROGRAMS.values(), Code(source="echo '</think>'\n```", timeout=1.5))
    assert parse_script(render(actions), Frame(FRAME.screen, FRAME.screen), allow_code=True) == actions
