"""The policy `computer`: a model proposes each step through its provider's own computer tool.

A provider ties a model's reasoning to all that came before it, and caches a request by its beginning. So a
conversation is only ever added to. Old screenshots go when a new one is opened, with the steps as text.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pydantic import ValidationError

from alpha.actions import Frame
from alpha.actions.types import refuse_code
from alpha.errors import InputError
from alpha.models.chat import Picture, Prompt, Reply
from alpha.models.resources import Resources
from alpha.models.settings import ModelSettings, ModelSpec
from alpha.policies.computer.turns import FUNCTIONS, CodeCall, ReadCall, Reading, Turn
from alpha.policies.model import whose_turn
from alpha.record import Record
from alpha.replies import anthropic_tool, openai_tool
from alpha.search.agent import Policy
from alpha.search.calls import Call
from alpha.search.records import Observation, Output, Path, Proposal, Reflection, Task
from alpha.search.settings import SearchSettings

# The replies for one step, all but the last of which only look at the screen or take a note.
MAX_TURNS = 4
# A conversation that has been shown this many images is not continued. The next step opens a new one.
MAX_PICTURES = 10


class State(Record):
    """One step's part of a conversation, kept in its proposal."""

    opened_at: int
    """How many steps the path had when the conversation was opened."""
    model: str
    """No other model can continue the conversation."""
    turns: tuple[Turn, ...]


class ComputerPolicy(Policy):
    uses_model = True
    calls_per_step = MAX_TURNS
    # The provider's description of its tool, and the conversation's earlier replies.
    extra_tokens = 7_000

    def __init__(self, resources: Resources) -> None:
        if obstacle := _obstacle(resources.settings):
            raise InputError(f"The policy 'computer' {obstacle}.")
        self._models = resources.models("policy")
        self._code = SearchSettings.of(resources.settings).allow_code
        self._functions = FUNCTIONS | ({"code": CodeCall} if self._code else {})
        files = "computer.md", "computer_reply.j2", "request.j2"
        self._prompter = resources.prompter("policy", "alpha.policies", *files)

    def screens_per_call(self, width: int) -> int:
        return MAX_PICTURES // 2

    async def propose(self, call: Call, path: Path, reflection: Reflection | None) -> Proposal | None:
        model, screen = whose_turn(self._models, call), path.observation
        frame = self._prompter.frame(screen)
        conversation = await self._continue(model.spec, call.task, path)
        opened_at, prompt = conversation or (len(path.steps), await self._open(model.spec, call.task, path))
        file = "continuation.j2" if prompt.history else "guidance.j2"
        guidance = self._prompter.text(file, frame, call=call, path=path, reflection=reflection)
        prompt = prompt.with_tail(guidance)
        readings: list[Reading] = []
        for turn in range(MAX_TURNS):
            if turn == MAX_TURNS - 1:
                prompt = prompt.with_tail(self._prompter.text("last_turn.md", frame))
            read = partial(_read, model.spec, frame, allow_code=self._code)
            if not (
                answer := await model.operate(call.for_turn(turn), prompt, self._functions, frame.shown, read)
            ):
                break
            reading, proposal = answer
            readings.append(reading)
            if proposal:
                turns = tuple(each.turn for each in readings)
                state = State(opened_at=opened_at, model=model.spec.model, turns=turns)
                note = " ".join(note for each in readings for note in each.notes)
                return proposal.model_copy(update={"note": note, "state": state.model_dump(mode="json")})
            prompt = await self._after(prompt, reading, screen)
        return None

    async def _open(self, spec: ModelSpec, task: Task, path: Path) -> Prompt:
        # Beside its computer tool, OpenAI takes one image in a message. The tool's own do not count.
        withheld = spec.is_openai and bool(task.images)
        prompter = replace(self._prompter, max_images=1) if withheld else self._prompter
        return replace(await prompter.prompt(task, path, withheld=withheld), reused=True)

    async def _continue(self, spec: ModelSpec, task: Task, path: Path) -> tuple[int, Prompt] | None:
        """The conversation that led along the path and where it was opened, unless it is full."""
        try:
            opened_at = State.model_validate(path.steps[-1].proposal.state).opened_at
            states = [State.model_validate(step.proposal.state) for step in path.steps[opened_at:]]
        except (IndexError, ValidationError):  # There is no step yet, or another policy took it.
            return None
        if any(state.model != spec.model for state in states):
            return None
        prompt = await self._open(spec, task, Path(start=path.start, steps=path.steps[:opened_at]))
        for state, before, step in zip(
            states, path.observations[opened_at:], path.steps[opened_at:], strict=False
        ):
            for turn in state.turns:
                reading = Reading.of(turn, _reader(spec), self._prompter.frame(before))
                after = step.observation if turn is state.turns[-1] else before
                prompt = await self._after(prompt, reading, after, step.outputs)
        return (opened_at, prompt) if _pictures(prompt) < MAX_PICTURES else None

    async def _after(
        self, prompt: Prompt, reading: Reading, screen: Observation, outputs: Sequence[Output] = ()
    ) -> Prompt:
        exchange = await reading.answered(
            prompt.parts, screen.screenshot, self._prompter.frame(screen), outputs
        )
        return replace(prompt, history=(*prompt.history, exchange), parts=(), tail=())


def _reader(spec: ModelSpec) -> ReadCall:
    return openai_tool.read_call if spec.is_openai else anthropic_tool.read_call


def _read(
    spec: ModelSpec, frame: Frame, prompt: Prompt, reply: Reply, *, allow_code: bool
) -> tuple[Reading, Proposal | None]:
    reading = Reading.of(Turn(tail=prompt.tail, items=reply.items, calls=reply.calls), _reader(spec), frame)
    if (proposal := reading.proposal(intent=reply.text.strip())) and not allow_code:
        refuse_code(proposal.actions)
    return reading, proposal


def _pictures(prompt: Prompt) -> int:
    """How many images have answered the model's calls."""
    shown = ({each.screen, *(result.content for result in each.results)} for each in prompt.history)
    return sum(isinstance(part, Picture) for parts in shown for part in parts)


def _obstacle(settings: ModelSettings) -> str | None:
    specs = settings.all_for_role("policy")
    if specs[0].max_images:
        return "keeps a conversation of many screens. Leave out --max-images, or use --policy model"
    if any(spec.provider == "openai" and spec.base_url for spec in specs):
        return (
            "needs the Responses API, and --base-url means Chat Completions. "
            "Use --policy model, or set OPENAI_BASE_URL for a proxy"
        )
    if settings.observation in ("accessibility", "marks"):
        return "works on plain screenshots. Use --observation screenshot or both"
    if settings.coordinates != "pixels":
        return "works in pixels. Leave out --coordinates"
    if settings.grounder_model:
        return "finds its own points. Leave out --grounder-model, or use --policy model"
    return None
