"""The part of OSWorld's task format that the sandbox sets up and scores by itself."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, JsonValue, model_validator

from osworld_adapter.client import CannotStart, SandboxClient
from osworld_adapter.keys import TEXT_METRICS
from osworld_adapter.outline import OneOrMany
from osworld_adapter.sandbox.steps import STEPS, Command, Steps
from osworld_adapter.support import Support
from osworld_adapter.worker.own_check import is_own

SUPPORT = Support(STEPS, ("vm_command_line", "vm_file", "rule"), (*TEXT_METRICS, "infeasible"))


class Output(Command):
    type: Literal["vm_command_line"]

    async def get(self, guest: SandboxClient, folder: Path) -> str | None:
        try:
            return await guest.execute(self.command, shell=self.shell)
        except CannotStart:
            # It may be a program that the agent should have made.
            return None


class File(BaseModel):
    type: Literal["vm_file"]
    path: OneOrMany[str] = Field(min_length=1)
    dest: OneOrMany[str]
    gives: list[int] = [0]

    @model_validator(mode="after")
    def _gives_what_it_has(self) -> Self:
        if len(self.dest) != len(self.path) or not {*self.gives} <= {*range(len(self.path))}:
            raise ValueError("each path needs one dest, and `gives` must hold indexes of paths")
        return self

    async def get(self, guest: SandboxClient, folder: Path) -> list[str | None] | str | None:
        """The path of a copy in `folder`, or None if there is no such file. Several come as a list."""
        copies: list[str | None] = []
        for path, name in zip(self.path, self.dest, strict=True):
            try:
                (copy := folder / Path(name).name).write_bytes(await guest.download(path))
                copies.append(str(copy))
            except CannotStart:
                copies.append(None)
        given = [copy for index, copy in enumerate(copies) if index in self.gives]
        return given[0] if len(given) == 1 else given


class Rule(BaseModel):
    type: Literal["rule"]
    rules: JsonValue

    async def get(self, guest: SandboxClient, folder: Path) -> JsonValue:
        return self.rules


class TextRules(BaseModel):
    expected: JsonValue = None
    include: list[str] = []
    exclude: list[str] = []

    def hold(self, func: str, output: str | None) -> bool:
        if output is None:
            return False
        if func == "exact_match":
            return output == self.expected
        return all(text in output for text in self.include) and not any(t in output for t in self.exclude)


Getter = Annotated[Output | File | Rule, Field(discriminator="type")]


class Evaluator(BaseModel):
    func: OneOrMany[str] = Field(min_length=1)
    conj: Literal["and", "or"] = "and"
    postconfig: Steps = []
    result: OneOrMany[Getter] = []
    expected: OneOrMany[Getter | None] = []
    options: OneOrMany[dict[str, Any] | None] = []

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.func == ["infeasible"]:
            return self
        self.expected = self.expected or [None] * len(self.func)
        self.options = self.options or [None] * len(self.func)
        if "infeasible" in self.func or not len(self.func) == len(self.result) == len(self.expected):
            raise ValueError("each func needs one result and one expected")
        for func, result, expected in zip(self.func, self.result, self.expected, strict=True):
            if is_own(func):
                continue
            if not (isinstance(result, Output) and isinstance(expected, Rule)):
                raise ValueError(f"{func} needs one result, a vm_command_line, and one expected, a rule")
            if TextRules.model_validate(expected.rules).expected is None and func == "exact_match":
                raise ValueError("the rules of exact_match need `expected`")
        return self


class Recipe(BaseModel):
    """How to set a task up and how to score it."""

    config: Steps = []
    evaluator: Evaluator
