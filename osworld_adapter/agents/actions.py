"""Turn what an agent returned into actions, and say in a few words what they are for."""

import re
from contextlib import suppress
from typing import Any

from alpha.actions import Action, Code, Done, Fail, Frame, Program, Size, Wait
from alpha.errors import explain
from alpha.replies.parse import read_code
from osworld_adapter.agents.process import AgentFailed

WORDS: dict[str, Action] = {"WAIT": Wait(), "DONE": Done(), "FAIL": Fail()}
MAX_INTENT = 300


def action_of(source: str, size: Size, route: str = "step", **options: Any) -> Action:
    if route == "step" and source in WORDS:
        return WORDS[source]
    try:
        program = Program.model_validate({"route": route, "source": source, **options})
    except ValueError as error:
        raise AgentFailed(f"its program cannot be run: {explain(error)}") from None
    with suppress(ValueError):
        read = read_code(source, Frame(size, size)) if route in ("step", "execute") else ()
        if not any(isinstance(action, Code | Done | Fail) for action in read):
            return program.model_copy(update={"read_as": read})
    return program


def actions_of(words: list[str], size: Size) -> list[Action]:
    """OSWorld's runner stops at the first DONE or FAIL."""
    end = next((index + 1 for index, word in enumerate(words) if word in ("DONE", "FAIL")), None)
    return [action_of(word, size) for word in words[:end]]


def intent_in(reasoning: str) -> str:
    """The last of its prose, which is usually where it says what the step is."""
    prose = re.sub(r"(?s)```.*?(```|$)|<tool_call>.*?(</tool_call>|$)", "\n", reasoning)
    lines = [line.strip() for line in prose.splitlines() if re.search(r"\w", line)]
    sentences = [line for line in lines if not re.search(r"\w\(|^\(.*\)$", line)]
    return re.sub(r"^(Action|Thought|\w*plan\w*): *", "", sentences[-1])[-MAX_INTENT:] if sentences else ""
