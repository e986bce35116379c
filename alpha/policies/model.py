"""The policy `model`: a chat model proposes each step."""

from dataclasses import replace
from functools import partial

from pydantic import BaseModel

from alpha.actions import ActionError, Frame, parse_script
from alpha.actions.structured import ActionReply
from alpha.models.prompts import Prompter
from alpha.models.resources import Resources
from alpha.models.schema import read_json
from alpha.policies.grounding import Grounder, Plan, read_plan
from alpha.policies.steps import one_step
from alpha.search.calls import Call
from alpha.search.records import Path, Proposal, Reflection
from alpha.search.settings import SearchSettings


class PolicyReply(BaseModel):
    state_check: str = ""
    intent: str = ""
    actions: list[ActionReply]
    note: str = ""


class ModelPolicy:
    def __init__(self, resources: Resources) -> None:
        settings = resources.settings
        self._model = resources.model("policy")
        instructions = resources.instructions("policy", "alpha.policies", "policy.md")
        self._prompter = Prompter(
            "alpha.policies", "policy_reply.j2", "request.j2", settings, instructions, settings.coordinates
        )
        self._in_turn = isinstance(settings, SearchSettings) and settings.tell_siblings
        self._grounder = Grounder(resources) if settings.grounder_model else None

    async def propose(self, call: Call, path: Path, reflection: Reflection | None) -> Proposal | None:
        frame = self._prompter.frame(path.observation)
        guidance = self._prompter.text("guidance.j2", frame, call=call, reflection=reflection)
        prompt = (await self._prompter.prompt(call.task, frame, path=path)).adding(guidance)
        # Samples that are made at the same time cannot read each other's cache.
        prompt = replace(prompt, reused=self._in_turn)
        if not self._grounder:
            return await self._model.ask(call, prompt, PolicyReply, partial(read_proposal, frame=frame))
        plan = await self._model.ask(call, prompt, Plan, partial(read_plan, frame=frame))
        return await self._grounder.ground(call, plan, frame, path.observation) if plan else None


def read_proposal(text: str, frame: Frame) -> Proposal:
    """A structured reply, or the plain pyautogui that many open models were trained to write."""
    try:
        return Proposal(actions=one_step(parse_script(text, frame)))
    except ActionError:
        if '"actions"' not in text and not text.lstrip().startswith("{"):
            raise
    reply = read_json(text, PolicyReply)
    actions = one_step([action.action(frame) for action in reply.actions])
    return Proposal(actions=actions, intent=reply.intent, note=reply.note.strip())
