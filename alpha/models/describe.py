"""Describe steps and screens as text for a prompt, within fixed size limits.

Whatever a screen or a model wrote is quoted on one line, so it cannot pass for a part of the prompt.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from alpha.actions import Click, Code, Frame, readable, render
from alpha.models.marks import markable, widget_at, with_ancestors
from alpha.models.memory import MAX_SUMMARY, memory
from alpha.search.records import MAX_OUTPUT, Element, Observation, Output, Path, Proposal, Step

MAX_ELEMENTS = 250
MAX_CHANGES = 60
RECENT_STEPS = 12
# The outputs of this many of the latest steps are shown whole, and older ones in this many characters.
WHOLE_OUTPUTS, OLD_OUTPUT = 3, 500


def quote(text: str, limit: int = 300) -> str:
    """The text in quotes, with its middle cut out if it is longer than `limit`."""
    return json.dumps(_shorten(text, limit), ensure_ascii=False)


def _shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} [... {len(text) - limit} more characters ...] {text[-(limit // 2) :]}"


def proposal(proposal: Proposal, frame: Frame) -> str:
    """The proposal's actions as pyautogui code, with its intent as a comment."""
    long_code = any(isinstance(action, Code) for action in readable(proposal.actions))
    # An answer is the whole result of a task that asks a question, so it gets more room. So does code.
    actions = _shorten(render(proposal.actions, frame), 2000 if proposal.ending or long_code else 400)
    return f"{actions}  # {quote(proposal.intent, 160)}" if proposal.intent else actions


def steps(path: Path, frame: Frame, last: int = RECENT_STEPS, *, widgets: bool = False) -> str:
    """The `last` steps of a path, numbered from its start. With `widgets`, what each click hit is named."""
    lines = []
    for number in range(1, len(path.steps) + 1)[-last:]:
        step, before = path.steps[number - 1], path.state(number - 1)
        line = f"{number}. {proposal(step.proposal, frame)}"
        if step.proposal.inputs and step.observation == before and not step.outputs:
            line += " (the screen did not change)"
        line += " (the agent suspected an earlier mistake)" * step.proposal.doubt
        lines.append(line + outputs(step, whole=len(path.steps) - number < WHOLE_OUTPUTS))
        if targets := step.proposal.targets:
            lines.append(f"   It aimed at {', then '.join(quote(target, 160) for target in targets)}.")
        if clicked := [*_clicked(step.proposal, before)] if widgets else []:
            lines.append(f"   It clicked {', then '.join(f'{w.role} {quote(w.name, 80)}' for w in clicked)}.")
    return "\n".join(lines) or "(none yet)"


def notes(path: Path, start: int = 0) -> str:
    """What the path remembers from after `start` steps, a line each. A later step may have outdated one."""
    kept = memory(path)
    lines = [("summed up", quote(kept.summary, MAX_SUMMARY), kept.summarised)]
    lines += [("noted", quote(note), number) for note, number in kept.notes.items()]
    return "".join(f"The agent {how}: {text} (before step {n})\n" for how, text, n in lines if n > start)


def remembered(path: Path) -> list[str]:
    """The same, as the policy is shown it."""
    kept = memory(path)
    return [quote(kept.summary, MAX_SUMMARY)] * bool(kept.summary) + [*map(quote, kept.notes)]


def outputs(step: Step, *, whole: bool = True) -> str:
    """What its code gave, on lines that follow the step's own."""
    limit = (2 * MAX_OUTPUT if whole else OLD_OUTPUT) // max(len(step.outputs), 1)
    return "".join(f"\n   {output(each, limit)}" for each in step.outputs)


def output(output: Output, limit: int = 2 * MAX_OUTPUT) -> str:
    return f"{output.outcome}, output {quote(output.text, limit)}"


def _clicked(proposal: Proposal, before: Observation) -> Iterator[Element]:
    """A later action may have met another screen, so its widget is known only if it was chosen by number."""
    for index, action in enumerate(readable(proposal.actions)):
        if isinstance(action, Click) and action.element is not None:
            yield from before.elements[action.element :][:1]
        elif isinstance(action, Click) and action.at and not index:
            yield from filter(None, [widget_at(before, action.at)])


def elements(observation: Observation, frame: Frame) -> str:
    """The visible widgets. When there are too many, the active window's come first."""
    return _truncated(_lines(observation, frame), MAX_ELEMENTS) or "(the accessibility tree is empty)"


def marks(observation: Observation) -> str:
    """What each number on the screenshot stands for."""
    lines = (f"[{number}] {_words(element)}" for number, element in markable(observation).items())
    return "\n".join(lines) or "(nothing is numbered)"


def changes(before: Observation, after: Observation, frame: Frame) -> str:
    """The widgets that were added (+) and removed (-). One that changed is listed as both."""
    old, new = Counter(_lines(before, frame)), Counter(_lines(after, frame))
    added = _truncated([f"+ {line}" for line in new - old], MAX_CHANGES)
    removed = _truncated([f"- {line}" for line in old - new], MAX_CHANGES // 3)
    return f"{added}\n{removed}".strip() or "(no change in the accessibility tree)"


def _lines(observation: Observation, frame: Frame) -> list[str]:
    ranked = with_ancestors(observation)
    ranked.sort(key=lambda pair: not any("active" in element.states for element in (pair[0], *pair[1])))
    return [line for element, _ in ranked if (line := _line(element, frame))]


def _line(element: Element, frame: Frame) -> str | None:
    informative = element.name or element.text or "editable" in element.states or "button" in element.role
    if element.centre is None or not (informative or "check" in element.role):
        return None
    return _words(element, "at", str(frame.to_model(element.centre)))


def _words(element: Element, *place: str) -> str:
    words = [element.role, quote(element.name, 120), *place]
    words += [state for state in element.states if state != "multi_line"]
    if element.text:
        words += ["text", quote(element.text, 3000 if "focused" in element.states else 200)]
    return " ".join(words)


def _truncated(lines: Sequence[str], limit: int) -> str:
    more = [f"(and {len(lines) - limit} more)"] if len(lines) > limit else []
    return "\n".join([*lines[:limit], *more])
