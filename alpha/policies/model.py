"""The policy `model`: a chat model proposes each step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from alpha.actions import Frame
from alpha.errors import InputError
from alpha.models.chat import IMAGE_LIMIT
from alpha.models.marks import markable
from alpha.models.memory import memory
from alpha.models.model import Model
from alpha.models.prompts import Prompter
from alpha.models.resources import Resources
from alpha.models.settings import ModelSettings
from alpha.parts import Settings, setting
from alpha.policies.grounding import Grounder
from alpha.policies.profiles import PROFILES, ProfileName
from alpha.replies.looks import Look
from alpha.replies.proposals import Format, PolicyReply, read_look, read_marked, read_plan, read_proposal
from alpha.search.agent import Policy
from alpha.search.calls import Call, Called, Role
from alpha.search.records import Observation, Path, Proposal, Reflection
from alpha.search.settings import SearchSettings


def policy_format(settings: ModelSettings) -> Format:
    """A zoom needs points, and room for another image."""
    no_zoom = settings.grounder_model or settings.for_role("policy").max_images
    return Format(
        targets=bool(settings.grounder_model) or settings.observation == "marks",
        code=SearchSettings.of(settings).allow_code,
        zoom=settings.observation != "accessibility" and not no_zoom,
    )


def policy_prompter(resources: Resources) -> Prompter:
    prompter = resources.prompter("policy", "alpha.policies", "policy.md", "policy_reply.j2", "step.j2")
    variables = {"format": policy_format(resources.settings), "look": None}
    return replace(prompter, coordinates=resources.settings.coordinates, variables=variables)


def whose_turn(models: Sequence[Model], call: Call) -> Model:
    """Each sample has its own model, and the next one when its node is expanded again."""
    return models[(call.key.sample + call.key.expansion) % len(models)]


class ProfileSettings(Settings):
    profile: ProfileName | None = setting(None, "An open model's own reply format, units and image sizes.")


class ModelPolicy(Policy):
    Settings = ProfileSettings
    settings: ProfileSettings
    uses_model = True

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        settings = resources.settings
        self._models = resources.models("policy")
        self._prompter = policy_prompter(resources)
        self._format = policy_format(settings)
        self._in_turn = SearchSettings.of(settings).tell_siblings
        self._grounder = Grounder(resources) if settings.grounder_model else None
        if self.settings.profile:
            if self._grounder or settings.observation in ("marks", "accessibility"):
                raise InputError(
                    "A --profile finds its own points on a screenshot, with no grounder or marks."
                )
            profile = PROFILES[self.settings.profile]
            self._prompter = replace(self._prompter, system=profile.reply_file, patch=profile.patch)
            self._show_one_screen()

    @classmethod
    def defaults_for(cls, given: Mapping[str, Any]) -> Mapping[str, object]:
        named = [profile for name, profile in PROFILES.items() if name == given.get("profile")]
        return {"coordinates": named[0].coordinates} if named else {}

    def screens_per_call(self, width: int) -> int:
        return 1 if self.settings.profile else 2

    def frame(self, observation: Observation, role: Role = "policy") -> Frame:
        prompter = self._grounder.prompter if self._grounder and role == "grounder" else self._prompter
        return prompter.frame(observation)

    async def propose(self, call: Call, path: Path, reflection: Reflection | None) -> Proposal | None:
        def record(called: Called) -> None:
            if called.failed and IMAGE_LIMIT in (called.problem or ""):
                self._show_one_screen()
            call.record(called)

        prompter, watched = self._prompter, replace(call, record=record)
        answer = await self._ask(watched, path, reflection, None)
        if isinstance(answer, Look):
            answer = await self._ask(watched.for_turn(1), path, reflection, answer)
        if answer is None and prompter != self._prompter:
            answer = await self._ask(call.for_turn(2), path, reflection, None)
        if isinstance(answer, PolicyReply) and self._grounder:
            return await self._grounder.ground(call, answer, self.frame(path.observation), path.observation)
        return answer if isinstance(answer, Proposal) else None

    def _show_one_screen(self) -> None:
        """For an open model's own format, and for a server that has refused a request with more images."""
        self._format = replace(self._format, zoom=False)
        self._prompter = replace(self._prompter, request="request.j2")

    async def _ask(
        self, call: Call, path: Path, reflection: Reflection | None, look: Look | None
    ) -> Proposal | PolicyReply | Look | None:
        model, frame = whose_turn(self._models, call), self.frame(path.observation)
        guidance = self._prompter.text("guidance.j2", frame, call=call, reflection=reflection)
        format = replace(self._format, zoom=self._format.zoom and not call.thrifty)
        summarise = memory(path).due and not self.settings.profile
        prompter = replace(self._prompter, variables={"format": format, "look": look, "summarise": summarise})
        prompt = (await prompter.prompt(call.task, path)).with_tail(guidance)
        # Samples that are made at the same time cannot read each other's cache.
        prompt = replace(prompt, reused=self._in_turn)
        format = replace(format, zoom=format.zoom and not look)

        def read(reply: str) -> Proposal | PolicyReply | Look:
            if asked := read_look(reply, frame, format):
                return asked
            if self._prompter.settings.observation == "marks":
                return read_marked(reply, frame, markable(path.observation), format)
            return (read_plan if self._grounder else read_proposal)(reply, frame, format)

        return await model.ask(call, prompt, None if self.settings.profile else format.form, read)
