"""Read the policy's reply as a proposal, in whichever of the known formats it is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import model_validator

from alpha.actions import ActionError, Click, Code, Frame, Point
from alpha.actions.types import refuse_code
from alpha.replies import qwen
from alpha.replies.answers import find_answer
from alpha.replies.looks import Look
from alpha.replies.parse import read_answer
from alpha.replies.points import read_point
from alpha.replies.schema import validated
from alpha.replies.steps import one_step
from alpha.replies.structured import (
    AT_POINTS,
    AT_TARGETS,
    ENDINGS,
    UNPLACED,
    ActionModel,
    CodeReply,
    Locate,
    ReplyModel,
    ZoomReply,
    look_in,
    no_target,
    with_actions,
)
from alpha.search.records import Element, Proposal

# The most targets in one step. Each takes a call to the grounder.
MAX_TARGETS = 2
MAX_INTENT = 300
# Models add these fields to think in.
THOUGHTS = {
    "thought",
    "thoughts",
    "thinking",
    "reasoning",
    "reason",
    "analysis",
    "observation",
    "explanation",
}


class PolicyReply(ReplyModel):
    state_check: str = ""
    intent: str = ""
    actions: Sequence[ActionModel]
    note: str = ""
    summary: str = ""
    doubt: bool = False

    @model_validator(mode="before")
    @classmethod
    def _as_one_object(cls, fields: Any) -> Any:
        if isinstance(fields, list) or (isinstance(fields, dict) and "kind" in fields):
            return {"actions": fields if isinstance(fields, list) else [fields]}
        return {k: v for k, v in fields.items() if k not in THOUGHTS} if isinstance(fields, dict) else fields

    def proposal(self, frame: Frame, locate: Locate) -> Proposal:
        actions = one_step([action for each in self.actions for action in each.actions(frame, locate)])
        memory = {"note": self.note.strip(), "summary": self.summary.strip()}
        return Proposal(actions=actions, intent=self.intent, doubt=self.doubt, **memory)

    def targets(self, frame: Frame) -> list[str]:
        """The distinct target descriptions. Raises `ValueError` if the plan is invalid wherever they are."""
        points: dict[str, Point] = {}
        self.proposal(frame, lambda target: points.setdefault(target, (0, 0)))
        return list(points)


@dataclass(frozen=True)
class Format:
    """What a policy's reply may hold."""

    targets: bool = False
    """Whether a place is a target, in words or by its number, and not a point."""
    code: bool = False
    zoom: bool = False

    @property
    def form(self) -> type[PolicyReply]:
        optional = [CodeReply] * self.code + [ZoomReply] * self.zoom
        return with_actions(
            PolicyReply, *(AT_TARGETS if self.targets else AT_POINTS), *UNPLACED, *optional, *ENDINGS
        )


PLAIN, TARGETS = Format(), Format(targets=True)


def read_look(reply: str, frame: Frame, format: Format) -> Look | None:
    """The zoom that the reply asks for, if it is no step."""
    if not format.zoom or (answer := find_answer(reply, ["actions"])).form != "json":
        return None
    return look_in(validated(answer, format.form).actions, frame)


def read_proposal(reply: str, frame: Frame, format: Format = PLAIN, locate: Locate = no_target) -> Proposal:
    """Raises `ValueError`, with a message for the model, unless the reply has exactly one meaning."""
    if (answer := find_answer(reply, ["actions"])).form == "json":
        return validated(answer, format.form).proposal(frame, locate)
    try:
        actions = read_answer(answer, frame) if answer.form == "code" else qwen.read_calls(answer.text, frame)
    except ActionError as error:
        hint = "; the surest way to give a program is as a JSON action of the kind code" * format.code
        raise ActionError(f"{error}{hint}") from None
    if not format.code:
        refuse_code(actions)
    # A thought ends with what the step is.
    return Proposal(actions=one_step(actions), intent=answer.intent[-MAX_INTENT:])


def read_plan(reply: str, frame: Frame, format: Format) -> PolicyReply | Proposal:
    """Read a reply whose targets are descriptions, before any call to the grounder is paid for."""
    if (answer := find_answer(reply, ["actions"])).fence and format.code:
        proposal = read_proposal(reply, frame, format)
        if all(isinstance(action, Code) for action in proposal.actions):
            return proposal
    targets = (plan := validated(answer, format.form)).targets(frame)
    if len(targets) > MAX_TARGETS or not all(target.strip() for target in targets):
        raise ActionError(f"a step may have at most {MAX_TARGETS} targets, and each needs a description")
    return plan


def read_marked(
    reply: str, frame: Frame, marked: Mapping[int, Element], format: Format = TARGETS
) -> Proposal:
    """Read a Set-of-Marks reply. A number becomes its widget's centre, so a replay needs no lookup."""
    centres = {number: element.centre for number, element in marked.items()}
    named: dict[Point | None, int] = {}

    def locate(target: str) -> Point:
        if not (found := re.fullmatch(r"[\s\[#]*+([0-9]{1,9})[\s\]]*", target)):
            try:
                return read_point(target, frame)
            except ActionError as error:
                raise ActionError(f"a target is a widget's number, or else a point: {error}") from None
        if not (centre := centres.get(int(found[1]))):
            raise ActionError(f"nothing on this screen has the number {found[1]}")
        named[centre] = int(found[1])
        return centre

    proposal = read_proposal(reply, frame, format, locate)
    actions = (
        action.model_copy(update={"element": named.get(action.at)}) if isinstance(action, Click) else action
        for action in proposal.actions
    )
    return proposal.model_copy(update={"actions": tuple(actions)})
