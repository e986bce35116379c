"""What a task file asks of the machine that sets it up and scores it."""

from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from alpha.envs.backend import TaskSpec
from alpha.errors import InputError, explain

T = TypeVar("T")


def listed(value: Any) -> list[Any]:
    """A value that may be absent, one thing or a list of things, as a list."""
    return [] if value in (None, {}) else value if isinstance(value, list) else [value]


OneOrMany = Annotated[list[T], BeforeValidator(listed)]


class Upload(BaseModel):
    local_path: str = Field(min_length=1)
    path: str = Field(min_length=1)


class Uploads(BaseModel):
    files: list[Upload]


class Step(BaseModel):
    type: str
    parameters: dict[str, Any]

    @model_validator(mode="after")
    def _names_its_files(self) -> Self:
        if self.type == "upload_file":
            Uploads.model_validate(self.parameters)
        return self


class Getter(BaseModel):
    model_config = ConfigDict(extra="allow")
    type: str


class Scoring(BaseModel):
    func: OneOrMany[str]
    postconfig: OneOrMany[Step] = []
    result: OneOrMany[Getter | None] = []
    expected: OneOrMany[Getter | None] = []
    options: OneOrMany[dict[str, Any] | None] = []


class Outline(BaseModel):
    """The parts of a task file that decide where the task can run."""

    config: OneOrMany[Step] = []
    evaluator: Scoring
    related_apps: OneOrMany[str] = []
    proxy: bool = False

    @classmethod
    def of(cls, spec: TaskSpec) -> "Outline":
        try:
            return cls.model_validate(spec.definition)
        except ValidationError as error:
            raise InputError(f"{spec.source} is not a valid task: {explain(error)}") from None

    @property
    def steps(self) -> list[Step]:
        return [*self.config, *self.evaluator.postconfig]

    @property
    def getters(self) -> list[Getter]:
        return [getter for getter in (*self.evaluator.result, *self.evaluator.expected) if getter]

    @property
    def commands(self) -> list[dict[str, Any]]:
        """The parameters of each step and getter that runs a command."""
        parameters = [*(step.parameters for step in self.steps), *(g.model_dump() for g in self.getters)]
        return [each for each in parameters if each.get("command")]

    @property
    def uploads(self) -> list[str]:
        """The files that it copies from this machine, as it names them."""
        steps = (step for step in self.steps if step.type == "upload_file")
        return [*dict.fromkeys(file["local_path"] for step in steps for file in step.parameters["files"])]

    @property
    def host_files(self) -> list[str]:
        """The account settings files that the task reads from OSWorld's folder."""
        return sorted({str(name) for step in self.steps if (name := step.parameters.get("settings_file"))})

    @property
    def outside_state(self) -> bool:
        """Whether the task uses an online account, which no reset restores and all branches share."""
        return any(step.type in ("googledrive", "login") for step in self.steps)

    @property
    def parts(self) -> list[tuple[str, str]]:
        """The kind and name of each set-up step, getter and metric that it uses."""
        steps = (("set-up step", step.type) for step in self.steps)
        getters = (("getter", getter.type) for getter in self.getters)
        return [*dict.fromkeys((*steps, *getters, *(("metric", func) for func in self.evaluator.func)))]
