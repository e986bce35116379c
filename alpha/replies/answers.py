"""Find the one answer in a reply. Every role's reply goes through here, in one pass."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from alpha.actions import ActionError
from alpha.actions.types import Language
from alpha.replies.loose_json import end_of_object
from alpha.replies.prose import CALL, require_meant
from alpha.replies.thoughts import parse_python, sections

# Characters, not counting thoughts.
MAX_ANSWER = 100_000

_START = re.compile(
    # A fence opens at the end of a line, or has a line to itself. Any other is only mentioned.
    rf"""(?P<fence>```[\w+-]{{0,20}}[ \t]*+\n|^[ \t]*+```(?=[^\n]*?```[ \t.]*+$))
    |(?P<tool><tool_call>)
    |(?P<json>(?:^\[\s*+)?\{{\s*+(?:["']|\w++\s*+:))
    |(?P<code>^(?:{CALL}|import\ (?:pyautogui|pyperclip|time)\b|with\ pyautogui\.
        |\w{{1,20}}\((?:\w{{1,20}}=|\)[ \t]*+$)|(?:DONE|FAIL|WAIT)(?:\(|[ \t]*+$)))
    |(?P<mention>```[^\n`]{{0,200}}```|`[^\n`]{{1,200}}`)""",
    re.VERBOSE | re.MULTILINE,
)
_FENCE_END = re.compile(r"^[ \t]*+```|```(?=[ \t.]*+$)", re.MULTILINE)
_LONG_FENCE_END = re.compile(r"^[ \t]*+`{4,}+", re.MULTILINE)
_TOOL_END = re.compile(r"</tool_call>|(?=<tool_call>)")
# A fence with none of these only quotes some text.
_ACTS = re.compile(r"\w\(|\b(?:DONE|FAIL|WAIT)\b")
LANGUAGES: dict[str, Language] = {
    **dict.fromkeys(("bash", "sh", "shell", "zsh"), "bash"),
    **dict.fromkeys(("python", "python3", "py"), "python"),
}


@dataclass(frozen=True)
class Answer:
    form: Literal["json", "tools", "code"]
    text: str
    start: int = 0
    end: int = 0
    """With `start`, where it stands in the reply, its fence included."""
    bare: bool = False
    fence: str = ""
    """The word after its opening fence, in lower case."""
    more_fences: bool = False
    """Whether another fence follows, so that its closing one may have been meant as a part of it."""
    intent: str = ""


def find_answer(reply: str, fields: Collection[str] = ()) -> Answer:
    """Raises `ActionError` unless there is exactly one. In prose, JSON must have one of the `fields`."""
    found = sections(reply.replace("\r\n", "\n").removeprefix("\ufeff"))
    if len(text := found.answer) > MAX_ANSWER:
        raise ActionError(f"its answer is longer than {MAX_ANSWER:,} characters")
    if not text.lstrip().startswith(("{", "[")) and parse_python(text.strip()):
        return Answer("code", _from(text, len(text) - len(text.lstrip())), intent=found.intent)
    keys = re.compile(rf"""\b(?:{"|".join(fields)})["']?\s*+:""")
    answers = [
        each
        for each in _candidates(text)
        if each.form != "json" or each.end - each.start >= len(text.strip()) or keys.search(each.text)
    ]
    if not answers:
        return Answer("code", text, intent=found.intent)
    if len(answers) > 1 and any(each.form != "tools" for each in answers):
        raise ActionError("it holds several answers; give exactly one")
    answer, before, after = answers[0], text[: answers[0].start], text[answers[-1].end :]
    if found.may_be_thinking and after.strip():
        raise ActionError("its answer is in the middle of a thought; put it last")
    require_meant(before, after, ends_task=answer.text.strip().startswith(("DONE", "FAIL")), bare=answer.bare)
    if answer.form == "tools":
        calls = "<tool_call>".join(each.text for each in answers)
        return Answer("tools", calls, intent=" ".join(before.split()) or found.intent)
    return replace(answer, intent=found.intent, more_fences="```" in after)


def _candidates(text: str) -> Iterator[Answer]:
    position = 0
    while found := _START.search(text, position):
        start, position = found.span()
        match found.lastgroup:
            case "fence":
                # As in Markdown, a longer fence may hold shorter ones.
                longer = text[start - 1 : start] == "`"
                start -= longer
                if not (end := (_LONG_FENCE_END if longer else _FENCE_END).search(text, position)):
                    raise ActionError("a code fence is never closed")
                block, position = text[position : end.start()].strip("\n"), end.end()
                yield from (replace(each, start=start, end=position) for each in _fenced(found[0], block))
            case "tool":
                end = _TOOL_END.search(text, position)
                call, position = (
                    text[position : end.start() if end else None],
                    end.end() if end else len(text),
                )
                yield Answer("tools", call, start, position)
            case "json":
                value = text[start : (position := end_of_object(text, start))]
                # Some servers take the tags off a tool call.
                is_call = re.match(r'\{\s*+"name"\s*+:\s*+"computer_use"', value)
                yield Answer("tools" if is_call else "json", value, start, position)
            case "code":
                yield Answer("code", _from(text, start), start, len(text), bare=True)
                return


def _fenced(opening: str, block: str) -> Iterator[Answer]:
    fence = opening.strip("` \t\n").lower()
    # In a shell, a bracket or a brace may begin a command.
    shell = LANGUAGES.get(fence) == "bash" and not re.match(r"""\s*+[\[{\s]+["']\w+["']\s*:""", block)
    if not shell and block.lstrip().startswith(("{", "[", "<tool_call>")):
        yield from _candidates(block.lstrip())
    elif shell or _ACTS.search(block):
        yield Answer("code", block.rstrip(), fence=fence)


def _from(text: str, start: int) -> str:
    """The rest of the text, on the same lines, so that a message can name one."""
    return "\n" * text.count("\n", 0, start) + text[start:].rstrip()
