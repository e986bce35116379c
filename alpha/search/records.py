"""The values that pass between the search and the parts that plug into it."""

import hashlib
import io
import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Self

from PIL import Image
from pydantic import (
    Field,
    JsonValue,
    ModelWrapValidatorHandler,
    SerializationInfo,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from alpha.actions import Action, Done, Fail, Point, Size
from alpha.record import Record

Ending = Done | Fail | None
"""How a path ended. None if it was cut short, or goes on."""

# Characters.
MAX_OUTPUT = 4_000


class Screenshot(Record):
    """An image of the screen. A run stores each one once, by its hash."""

    png: bytes = Field(repr=False)
    """The bytes of a PNG file. Once a run has stored them, they are read from its folder when needed."""
    size: Size
    """Its width and height in pixels."""

    @classmethod
    def blank(cls, size: Size) -> Self:
        """A white image of this `size`, for an environment that has only `elements` to show."""
        Image.new("1", size, 1).save(png := io.BytesIO(), "PNG")
        return cls(png=png.getvalue(), size=size)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.png).hexdigest()

    def unload(self, load: Callable[[], bytes]) -> None:
        # The bytes have been stored, so from now on `png` calls `load` for them.
        vars(self).update(digest=self.digest, load=load)
        vars(self).pop("png", None)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            return self.load() if name == "png" else super().__getattr__(name)

    def __getstate__(self) -> dict[Any, Any]:
        # Another process may be on another machine.
        return super().__getstate__() | {"__dict__": {"png": self.png, "size": self.size}}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Screenshot) and (self.digest, self.size) == (other.digest, other.size)

    def __hash__(self) -> int:
        return hash(self.digest)

    def _repr_png_(self) -> bytes:
        return self.png

    # In JSON it is only a hash. A writer's context collects screenshots, and a reader's loads them.
    @model_serializer
    def _by_hash(self, info: SerializationInfo) -> dict[str, Any]:
        if info.context is not None:
            info.context.append(self)
        return {"digest": self.digest, "size": self.size}

    @model_validator(mode="wrap")
    @classmethod
    def _from_hash(cls, data: Any, validate: ModelWrapValidatorHandler[Self], info: ValidationInfo) -> Self:
        if info.context is None or not (isinstance(data, dict) and "digest" in data):
            return validate(data)
        screenshot = validate({"png": b"", "size": data["size"]})
        if load := info.context(data["digest"]):
            vars(screenshot)["digest"] = data["digest"]
            screenshot.unload(load)
        return screenshot


class Task(Record):
    """All that a search is told about a task."""

    id: str
    """Unique within a run."""
    domain: str
    """The heading under which its score is reported."""
    instruction: str
    """What the agent is asked to do."""
    images: tuple[Screenshot, ...] = ()
    """Pictures that belong to the instruction."""
    context: str = ""
    """What anyone who sat at this kind of computer would know, whatever the task."""


class Element(Record):
    """A widget in the accessibility tree. Its number is its index in the observation."""

    role: str
    """An AT-SPI role, such as `push button`, `check box` or `frame`."""
    name: str = ""
    """Its label."""
    text: str = ""
    """What it contains, as a text field does."""
    states: tuple[str, ...] = ()
    """Such as `checked`, `focused`, `editable`, or `active` for the window that has the focus."""
    box: tuple[int, int, int, int] | None = None
    """Left, top, width and height. None while it is out of sight, as in a closed menu."""
    parent: int | None = None
    """The index of its parent, which comes before it. None for a window."""

    @property
    def centre(self) -> Point | None:
        """The middle of its box."""
        if self.box is None:
            return None
        left, top, width, height = self.box
        return left + width // 2, top + height // 2


@lru_cache(maxsize=10_000)
def _shared(element: Element) -> Element:
    """An equal one that exists already, if there is one. Most widgets stay the same from step to step."""
    return element


class Observation(Record):
    """What an environment shows at one moment."""

    screenshot: Screenshot
    """The screen."""
    elements: tuple[Element, ...] = ()
    """The accessibility tree, if it was asked for."""
    windows: tuple[str, ...] = ()
    """The titles of the open windows, the frontmost first, where an environment needs them."""
    # The guest's own XML for `elements`, compressed, in base64. It is kept only for a policy that asks.
    packed_xml: str = Field("", repr=False)

    @field_validator("elements")
    @classmethod
    def _share(cls, elements: tuple[Element, ...]) -> tuple[Element, ...]:
        return tuple(map(_shared, elements))

    def _repr_png_(self) -> bytes:
        return self.screenshot.png


class Proposal(Record):
    """What a policy would do next."""

    actions: tuple[Action, ...] = Field(min_length=1)
    """At least one. Only the last may be a `Done` or a `Fail`."""
    intent: str = ""
    """What the step is for, in a few words."""
    note: str = ""
    """A fact worth remembering. Later steps of the path are shown it, until a `summary` replaces it."""
    summary: str = ""
    """All that later steps should remember. It replaces the path's earlier notes and summary."""
    doubt: bool = False
    """Whether the policy suspects that its path has gone wrong. `long` then has it reviewed at once."""
    reasoning: str = ""
    """The policy's own account, for the report. No model is shown it."""
    targets: tuple[str, ...] = ()
    """The policy's words for the places that a grounder then found."""
    state: JsonValue = None
    """The policy's own data. It is journaled and handed back, and the search never reads it."""

    @model_validator(mode="after")
    def _ends_last(self) -> Self:
        if any(isinstance(action, Done | Fail) for action in self.actions[:-1]):
            raise ValueError("nothing may follow done or fail")
        return self

    @property
    def ending(self) -> Done | Fail | None:
        """The action that finishes the path, if there is one."""
        last = self.actions[-1]
        return last if last.kind == "done" or last.kind == "fail" else None

    @property
    def runs_code(self) -> bool:
        """Whether any of its actions is a `Code`."""
        return any(action.kind == "code" for action in self.actions)

    @property
    def inputs(self) -> tuple[Action, ...]:
        """The actions that an environment has to perform."""
        return self.actions[:-1] if self.ending else self.actions


class Output(Record):
    """What a `Code` action gave."""

    text: str = ""
    """Its standard output and error together. Beyond 4,000 characters, the middle is left out."""
    status: int | None
    """Its exit status, or None if it was killed at its time limit."""

    # For a `Program`: the guest's whole answer. Only the agent that is waiting for it is given that.
    answer: JsonValue = Field(None, exclude=True, repr=False)

    def cut(self) -> Self:
        """This output, with its text within the limit and without a terminal's colour codes."""
        text, half = re.sub(r"\x1b\[[0-9;]*[mK]", "", self.text), MAX_OUTPUT // 2
        short = f"{text[:half]}\n[... the middle is left out ...]\n{text[-half:]}"
        return self.model_copy(update={"text": short if len(text) > MAX_OUTPUT else text})

    @property
    def outcome(self) -> str:
        return "killed at its time limit" if self.status is None else f"exit status {self.status}"


class Step(Record):
    """One round of acting and observing."""

    proposal: Proposal
    """What was done."""
    observation: Observation
    """The state afterwards."""
    outputs: tuple[Output, ...] = ()
    """One for each of its `Code` actions."""


class Path(Record):
    """The steps taken from a task's first state."""

    start: Observation
    """The first state."""
    steps: tuple[Step, ...] = ()
    """In order."""

    @property
    def observations(self) -> list[Observation]:
        """Every state along the path, the first and the last included."""
        return [self.start, *(step.observation for step in self.steps)]

    @property
    def observation(self) -> Observation:
        """The state at the end."""
        return self.steps[-1].observation if self.steps else self.start

    @property
    def ending(self) -> Done | Fail | None:
        """The done or fail with which it ends, if it does."""
        return self.steps[-1].proposal.ending if self.steps else None

    @property
    def notes(self) -> list[str]:
        """All of the policy's notes, oldest first and each once."""
        return list(dict.fromkeys(step.proposal.note for step in self.steps if step.proposal.note))

    @property
    def changed_nothing(self) -> bool:
        # Whether its last step left the screen as it was, and gave no output.
        steps = len(self.steps)
        return bool(steps) and self.state(steps - 1) == self.observation and not self.steps[-1].outputs

    def state(self, steps: int) -> Observation:
        """The state after so many `steps`."""
        return self.steps[steps - 1].observation if steps else self.start

    def until(self, steps: int) -> "Path":
        """This path, cut off after so many `steps`."""
        return self.model_copy(update={"steps": self.steps[:steps]})

    def then(self, steps: Sequence[Step]) -> "Path":
        """This path, continued by `steps`."""
        return self.model_copy(update={"steps": self.steps + tuple(steps)})


class Condition(Record):
    """Something that has to be true of a finished task, and what a judge's check found."""

    text: str
    """What has to be true."""
    met: bool | None = None
    """None if it was not checked, or could not be."""
    evidence: str = ""
    """What the judge saw."""


class Verdict(Record):
    """A judge's view of a node, on one scale for the whole tree: 0 is no progress and 1 is finished."""

    score: float | None = Field(ge=0, le=1)
    """None when the judge gave no usable answer."""
    reason: str = ""
    """What the report shows beside the score."""
    conditions: tuple[Condition, ...] = ()
    """For a done or fail that was to be checked. An anchor does not correct such a score."""
    steps: tuple[Step, ...] = ()
    """What the judge did on its copy of the desktop. The search fills this in."""

    @property
    def disproved(self) -> bool:
        """Whether a check found some condition not to be met."""
        return any(each.met is False for each in self.conditions)


class Reflection(Record):
    """What the tree so far suggests for the next step."""

    advice: str
    """What the policy is told."""
    stagnant: bool = False
    """Whether the path is making no progress."""
    infeasible: bool = False
    """Whether the task seems impossible."""
    age: int = 0
    """The steps that the path has taken since it was written. The search fills this in."""
