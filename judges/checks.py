"""One check: a model lists what a task requires, and then looks for each thing on a copy of the desktop."""

import asyncio
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel

from alpha.actions import Frame
from alpha.models.prompts import Prompter
from alpha.models.resources import Resources
from alpha.replies.looks import Look
from alpha.replies.schema import read_json
from alpha.replies.steps import one_step
from alpha.replies.structured import (
    AT_POINTS,
    UNPLACED,
    ActionModel,
    CodeReply,
    ZoomReply,
    look_in,
    no_target,
    with_actions,
)
from alpha.search.calls import Call
from alpha.search.protocols import Unreachable
from alpha.search.records import Condition, Path, Proposal, Verdict
from alpha.search.settings import SearchSettings
from judges.key_screens import KEY_SCREENS, key_screens

MAX_CONDITIONS = 10
STATUSES = {"met": True, "unmet": False, "unknown": None}


class Conditions(BaseModel):
    conditions: list[str]


class Finding(BaseModel):
    condition: int
    evidence: str = ""
    status: Literal["met", "unmet", "unknown"]


class Findings(BaseModel):
    observed: str = ""
    findings: list[Finding] = []


class Turn(Findings):
    intent: str = ""
    actions: Sequence[ActionModel] = ()


@dataclass(frozen=True)
class Answer:
    observed: str
    move: Proposal | Look | tuple[Condition, ...]
    """A step, a zoom, or the findings that end the check."""


class Checker:
    def __init__(self, resources: Resources, turns: int) -> None:
        settings, self._turns = resources.settings, turns
        self._model = resources.model("judge")
        self._code = SearchSettings.of(settings).allow_code
        self._zoom = settings.observation != "accessibility" and not settings.for_role("judge").max_images
        self._lister = Prompter("judges", "conditions.md", "conditions.j2", settings, "judge")
        # A model keeps the units that it was trained on, whatever its role.
        same_model = self._model.spec.model == settings.for_role("policy").model
        units = settings.coordinates if same_model else "pixels"
        self._prompter = Prompter(
            "judges", "check_reply.j2", "check.j2", settings, "judge", coordinates=units, points=True
        )

    async def conditions(self, call: Call, path: Path) -> tuple[Condition, ...]:
        """They are listed from the instruction and the first screen, so that no attempt can colour them."""

        def read(text: str) -> list[str]:
            texts = [*filter(str.strip, read_json(text, Conditions).conditions)]
            if not 0 < len(texts) <= MAX_CONDITIONS:
                raise ValueError(f"it must list from 1 to {MAX_CONDITIONS} conditions")
            return texts

        prompt = await self._lister.prompt(call.task, Path(start=path.start))
        texts = await self._model.ask(call.for_turn(1, "judge"), prompt, Conditions, read)
        return tuple(Condition(text=text) for text in texts or ["Everything that the task asks for is done."])

    async def check(
        self, call: Call, index: int, claim: Path, conditions: tuple[Condition, ...], graded: Verdict
    ) -> tuple[Condition, ...]:
        """The conditions with what was found, or as they are if the model gave no findings."""
        keys = await asyncio.to_thread(key_screens, claim, KEY_SCREENS)
        fixed: dict[str, Any] = {"claim": claim, "conditions": conditions, "graded": graded, "keys": keys}
        copy, seen = Path(start=claim.observation), list[tuple[int, str]]()
        look = problem = None
        async with call.desktop(index) if call.desktop else nullcontext() as desktop:
            prompter = replace(self._prompter, variables={"acts": bool(desktop), "zoom": self._zoom})
            for turn in range(self._turns):
                kinds = [*AT_POINTS, *UNPLACED, *[CodeReply] * self._code] if desktop and not problem else []
                kinds += [ZoomReply] * self._zoom
                left = self._turns - turn - 1 if kinds else 0
                form = with_actions(Turn, *kinds) if left else Findings
                prompt = await prompter.prompt(
                    call.task, copy, **fixed, seen=seen, look=look, problem=problem, left=left
                )
                read = partial(
                    _read, form=form, frame=prompter.frame(copy.observation), conditions=conditions
                )
                asking = call.for_sample(index).for_turn(2 + turn, "judge")
                if not (answer := await self._model.ask(asking, prompt, form, read)):
                    break
                if isinstance(answer.move, tuple):
                    return answer.move
                seen += [(len(copy.steps), answer.observed)] * bool(answer.observed)
                look = answer.move if isinstance(answer.move, Look) else None
                if desktop and isinstance(answer.move, Proposal):
                    try:
                        copy = copy.then([await desktop.step(answer.move)])
                    except Unreachable as error:
                        problem = str(error)
        return conditions


def _read(text: str, form: type[Findings], frame: Frame, conditions: Sequence[Condition]) -> Answer:
    reply = read_json(text, form)
    if isinstance(reply, Turn) and reply.actions:
        if look := look_in(reply.actions, frame):
            return Answer(reply.observed, look)
        actions = one_step([action for each in reply.actions for action in each.actions(frame, no_target)])
        return Answer(reply.observed, Proposal(actions=actions, intent=reply.intent, note=reply.observed))
    findings = sorted(reply.findings, key=lambda finding: finding.condition)
    if [finding.condition for finding in findings] != [*range(1, len(conditions) + 1)]:
        raise ValueError(
            f"it must end the check with one finding for each of the {len(conditions)} conditions"
        )
    found = zip(conditions, findings, strict=True)
    return Answer(
        "", tuple(Condition(text=c.text, met=STATUSES[f.status], evidence=f.evidence) for c, f in found)
    )
