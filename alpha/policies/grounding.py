"""A grounding model turns the policy's words, such as "the Save button", into points."""

from dataclasses import replace
from functools import partial

from alpha.actions import Frame, Point
from alpha.models.prompts import Prompter
from alpha.models.resources import Resources
from alpha.replies.points import parse_point
from alpha.replies.proposals import PolicyReply
from alpha.search.calls import Call
from alpha.search.records import Observation, Path, Proposal
from alpha.search.together import together

# UI-TARS-1.5 and other models built on Qwen2.5-VL resize an image to whole patches of this many pixels, and
# answer in the pixels of that copy. An image that is in whole patches already stays as it is.
PATCH = 28


class Grounder:
    def __init__(self, resources: Resources) -> None:
        settings = resources.settings
        self._model = resources.model("grounder")
        prompter = Prompter("alpha.policies", "grounder.md", "target.j2", settings, "grounder")
        self.prompter = replace(prompter, coordinates=settings.grounder_coordinates, patch=PATCH)

    async def ground(
        self, call: Call, plan: PolicyReply, frame: Frame, observation: Observation
    ) -> Proposal | None:
        """The plan with a point for each target, or None if one of them was not found."""
        targets = plan.targets(frame)
        calls = {target: call.for_turn(turn, "grounder") for turn, target in enumerate(targets)}
        points = await together(self._locate(calls[target], target, observation) for target in targets)
        found = {target: point for target, point in zip(targets, points, strict=True) if point}
        if len(found) < len(targets):
            return None
        return plan.proposal(frame, found.__getitem__).model_copy(update={"targets": tuple(targets)})

    async def _locate(self, call: Call, target: str, observation: Observation) -> Point | None:
        frame = self.prompter.frame(observation)
        prompt = await self.prompter.prompt(call.task, Path(start=observation), target=target)
        # These models are trained to write a point in their own way, which a schema would forbid.
        return await self._model.ask(call, prompt, None, partial(parse_point, frame=frame))
