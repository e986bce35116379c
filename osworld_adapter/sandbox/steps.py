"""The set-up steps of OSWorld's task format that the sandbox performs by itself."""

import asyncio
import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from alpha.actions import Size
from osworld_adapter.client import CannotStart, SandboxClient
from osworld_adapter.outline import OneOrMany, Uploads
from osworld_adapter.worker.wording import Json, failed_command

STEPS = ("execute", "command", "launch", "sleep", "upload_file", "open", "activate_window", "close_window")


class Command(BaseModel):
    command: str | list[str] = Field(min_length=1)
    shell: bool = False

    @model_validator(mode="after")
    def _can_be_split(self) -> Self:
        if isinstance(self.command, str) and not self.shell and not shlex.split(self.command):
            raise ValueError("the command is empty")
        return self

    def filled(self, screen: Size) -> str | list[str]:
        """The command with OSWorld's placeholders replaced. Other braces stay as they are."""
        width, height = screen
        values = {
            "{CLIENT_PASSWORD}": "password",
            "{SCREEN_WIDTH}": width,
            "{SCREEN_HEIGHT}": height,
            "{SCREEN_WIDTH_HALF}": width // 2,
            "{SCREEN_HEIGHT_HALF}": height // 2,
        }

        def fill(text: str) -> str:
            for placeholder, value in values.items():
                text = text.replace(placeholder, str(value))
            return text

        return fill(self.command) if isinstance(self.command, str) else list(map(fill, self.command))


class CommandParameters(Command):
    # An option that we would ignore, such as `until`, is refused instead.
    model_config = ConfigDict(extra="forbid")
    # These name files that only OSWorld's other getters read.
    stdout: str = ""
    stderr: str = ""


class Run(BaseModel):
    type: Literal["execute", "command", "launch"]
    parameters: CommandParameters

    async def perform(self, guest: SandboxClient, screen: Size) -> Json | None:
        command, shell = self.parameters.filled(screen), self.parameters.shell
        if self.type == "launch":
            return failed_command(command, json.loads(await guest.launch(command, shell=shell)))
        return failed_command(command, await guest.run(command, shell=shell))


class SleepParameters(BaseModel):
    seconds: float = Field(ge=0, le=600)


class Sleep(BaseModel):
    type: Literal["sleep"]
    parameters: SleepParameters

    async def perform(self, guest: SandboxClient, screen: Size) -> None:
        await asyncio.sleep(self.parameters.seconds)


class UploadFile(BaseModel):
    type: Literal["upload_file"]
    parameters: Uploads

    async def perform(self, guest: SandboxClient, screen: Size) -> None:
        for file in self.parameters.files:
            await guest.upload(Path(file.local_path), file.path)


class OpenParameters(BaseModel):
    path: str = Field(min_length=1)


class Open(BaseModel):
    type: Literal["open"]
    parameters: OpenParameters

    async def perform(self, guest: SandboxClient, screen: Size) -> None:
        await guest.set_up("open_file", path=self.parameters.path)


class WindowParameters(BaseModel):
    window_name: str = Field(min_length=1)
    strict: bool = False
    by_class: bool = False


class Window(BaseModel):
    type: Literal["activate_window", "close_window"]
    parameters: WindowParameters

    async def perform(self, guest: SandboxClient, screen: Size) -> None:
        await guest.set_up(self.type, **self.parameters.model_dump())


Step = Run | Sleep | UploadFile | Open | Window
Steps = OneOrMany[Annotated[Step, Field(discriminator="type")]]


async def perform(steps: Sequence[Step], guest: SandboxClient, screen: Size) -> list[Json]:
    """Take the steps, and return the commands among them that failed. As in OSWorld, those stop nothing."""
    failures = []
    for step in steps:
        try:
            failures.append(await step.perform(guest, screen))
        except CannotStart as error:
            cause = str(error).partition(": ")[2]
            raise CannotStart(f"the task's step `{step.type}` failed on the desktop: {cause}") from None
    if steps and steps[-1].type != "launch":
        await guest.settle()
    return [*filter(None, failures)]
