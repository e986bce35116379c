"""A grounding model turns the policy's words, such as "the Save button", into points."""

from functools import partial

from pydantic import BaseModel

from alpha.actions import ActionError, Frame, Point
from alpha.actions.described import Aimed, DescribedAction, Locate
from alpha.actions.points import parse_point
from alpha.models.limits import MAX_TARGETS
from alpha.models.prompts import Prompter
from alpha.models.resources import Resources
from alpha.models.schema import read_json
from alpha.policies.steps import one_step
from alpha.search.calls import Call
from alpha.search.records import Observation, Proposal
from alpha.search.together import together

# UI-TARS-1.5 and other models built on Qwen2.5-VL resize an image to whole patches of this many pixels, and
# answer in the pixels of that copy. An image that is in whole patches already stays as it is.
PATCH = 28


class Plan(BaseModel):
    state_check: str = ""
    intent: str = ""
    actions: list[DescribedAction]
    note: str = ""

    def proposal(self, frame: Frame, locate: Locate) -> Proposal:
        actions = [
            each.action(frame, locate) if isinstance(each, Aimed) else each.action(frame)
            for each in self.actions
        ]
        return Proposal(actions=one_step(actions), intent=self.intent, note=self.note.strip())

    def targets(self, frame: Frame) -> list[str]:
        """Each description once. Raises a `ValueError` if no points could make a proposal of this."""
        points: dict[str, Point] = {}
        self.proposal(frame, lambda target: points.setdefault(target, (0, 0)))
        return list(points)


def read_plan(text: str, frame: Frame) -> Plan:
    """A plan, checked before any grounding is paid for."""
    plan = read_json(text, Plan)
    targets = plan.targets(frame)
    if len(targets) > MAX_TARGETS or not all(target.strip() for target in targets):
        raise ActionError(f"a step may have at most {MAX_TARGETS} targets, and each needs a description")
    return plan


class Grounder:
    def __init__(self, resources: Resources) -> None:
        settings = resources.settings
        self._model = resources.model("grounder")
        self._prompter = Prompter(
            "alpha.policies",
            "grounder.md",
            "target.j2",
            settings,
            coordinates=settings.grounder_coordinates,
            patch=PATCH,
        )

    async def ground(self, call: Call, plan: Plan, frame: Frame, observation: Observation) -> Proposal | None:
        """The plan with a point for each target, or None if one of them was not found."""
        targets = plan.targets(frame)
        points = await together(
            self._locate(call.for_turn(turn, "grounder"), target, observation)
            for turn, target in enumerate(targets)
        )
        found = {target: point for target, point in zip(targets, points, strict=True) if point}
        return plan.proposal(frame, found.__getitem__) if len(found) == len(targets) else None

    async def _locate(self, call: Call, target: str, observation: Observation) -> Point | None:
        frame = self._prompter.frame(observation)
        prompt = await self._prompter.prompt(
            call.task, frame, screenshot=observation.screenshot, target=target
        )
        # These models are trained to write a point in their own way, which a schema would forbid.
        return await self._model.ask(call, prompt, None, partial(parse_point, frame=frame))
