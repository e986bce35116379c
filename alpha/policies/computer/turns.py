"""One reply of a model with a computer tool: what it asks for, and what it is answered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, JsonValue

from alpha.actions import Action, ActionError, Code, Done, Fail, Frame, Keys
from alpha.actions.types import Language
from alpha.models import describe
from alpha.models.chat import Exchange, Part, ToolCall, ToolResult
from alpha.models.pictures import picture
from alpha.record import Record
from alpha.replies.looks import Look
from alpha.replies.steps import one_step
from alpha.search.records import Output, Proposal, Screenshot

# The images that one reply may ask for.
MAX_LOOKS = 3

ReadCall = Callable[[str, str, Frame], list[Action | Look]]

NOT_TAKEN = (
    f"Not taken. Only the screen after a reply's last action can be seen, in {MAX_LOOKS} images at most."
)


class DoneCall(BaseModel):
    answer: str = ""


class FailCall(BaseModel):
    reason: str = ""


class NoteCall(BaseModel):
    text: str


class CodeCall(BaseModel):
    language: Language = "bash"
    source: str


FUNCTIONS: dict[str, type[BaseModel]] = {"done": DoneCall, "fail": FailCall, "note": NoteCall}


class Turn(Record):
    """All that cannot be rebuilt from the path: the end of the message that was sent, and the reply."""

    tail: tuple[str, ...]
    items: tuple[JsonValue, ...]
    calls: tuple[ToolCall, ...]


@dataclass(frozen=True)
class Reading:
    """What a turn's calls mean on the screen that the model saw."""

    turn: Turn
    requests: list[list[Action | Look]]
    """What each call asks for."""
    notes: list[str]

    @classmethod
    def of(cls, turn: Turn, read_call: ReadCall, frame: Frame) -> "Reading":
        """Raises a `ValueError` unless every call can be carried out."""
        if not turn.calls:
            raise ActionError("it called no tool; use the computer, or call done or fail")
        requests: list[list[Action | Look]] = []
        notes = []
        for call in turn.calls:
            match call.computer, call.name:
                case True, _:
                    requests.append(read_call(call.name, call.arguments, frame))
                case _, "done":
                    requests.append([Done(answer=DoneCall.model_validate_json(call.arguments).answer)])
                case _, "fail":
                    requests.append([Fail(reason=FailCall.model_validate_json(call.arguments).reason)])
                case _, "code":
                    requests.append([Code(**dict(CodeCall.model_validate_json(call.arguments)))])
                case _, "note":
                    requests.append([])
                    notes.append(NoteCall.model_validate_json(call.arguments).text.strip())
                case _:
                    raise ActionError(f"there is no function {call.name!r}")
        return cls(turn, requests, notes)

    def proposal(self, intent: str) -> Proposal | None:
        """The step, or None if the turn only looks or takes a note."""
        actions = [each for request in self.requests for each in request if not isinstance(each, Look)]
        if not actions:
            return None
        # One call that presses a key many times over counts once.
        counted = (request[:1] if _repeats_a_key(request) else request for request in self.requests)
        one_step([each for request in counted for each in request if not isinstance(each, Look)])
        return Proposal(actions=tuple(actions), intent=intent)

    async def answered(
        self, parts: tuple[Part, ...], screenshot: Screenshot, frame: Frame, outputs: Sequence[Output] = ()
    ) -> Exchange:
        """The turn as history, given how its message began, and the screen and outputs that it led to."""
        calls = self.turn.calls
        single = {index: request[0] for index, request in enumerate(self.requests) if len(request) == 1}
        looks = {index: request for index, request in single.items() if isinstance(request, Look)}
        acting = [index for index, request in enumerate(self.requests) if request and index not in looks]
        taken = [index for index in looks if index > max(acting, default=-1)][:MAX_LOOKS]
        views = {index: await picture(screenshot, frame, looks[index].region) for index in taken}

        programs = (index for index, request in single.items() if isinstance(request, Code))
        printed = {index: describe.output(output) for index, output in zip(programs, outputs, strict=False)}

        def result(index: int) -> ToolResult:
            if index in taken:
                return ToolResult(calls[index], views[index])
            if index in looks:
                return ToolResult(calls[index], NOT_TAKEN, failed=True)
            return ToolResult(calls[index], printed.get(index, "Done."))

        whole = acting or any(look.region is None for look in looks.values())
        screen = await picture(screenshot, frame) if whole else None
        return Exchange(parts, self.turn.tail, self.turn.items, tuple(map(result, range(len(calls)))), screen)


def _repeats_a_key(request: list[Action | Look]) -> bool:
    return all(isinstance(each, Keys) and each == request[0] for each in request)
