"""Web tasks: the definition that a run saves, and the files in which users write their own tasks."""

import base64
import io
import re
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from PIL import Image, ImageOps
from pydantic import Field, ValidationError, field_validator, model_validator

from alpha.actions import Size
from alpha.envs.backend import TaskSpec, Words
from alpha.envs.browser.addresses import Address
from alpha.envs.browser.settings import BROWSER, BrowserSettings
from alpha.errors import InputError, explain, trying_to, unknown
from alpha.files import folder_name, json_files, read_json_file
from alpha.read_once import read_once
from alpha.record import Record
from alpha.search.records import Screenshot, Task

BAR_HEIGHT = 24
MAX_IMAGES = MAX_FILES = 10
# The run saves them with the task.
MAX_FILE_BYTES = 5_000_000
# No model is sent a larger image.
IMAGE_SIDE = 2000
# By difflib's measure, "expects" and "sties" are this near to a key, and "description" and "notes" are not.
MISSPELT = 0.75
COMMENT = re.compile(r"[_$#/].*|comments?|notes?|description")


class Expectation(Record):
    """The conditions for success. Every one that is given must hold."""

    answer: str | None = None
    url: Words | None = None
    script: Words | None = None

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not self.model_dump(exclude_none=True):
            raise ValueError("give an answer, a url or a script")
        return self


class Definition(Record):
    suite: str | None = None
    """None for a user's own task."""
    name: str = ""
    seed: int | None = None
    addresses: dict[str, str] = Field(default_factory=dict)
    """The first `url`, or the variables in which BrowserGym looks for a suite's sites."""
    sites: tuple[str, ...] = ()
    """The sites that the task needs. With none, it runs offline."""
    server_state: bool = False
    expect: Expectation | None = None
    needs_key: bool = False
    """Whether the evaluator asks a model, and so needs OpenAI's key."""
    files: dict[str, str] = {}
    """What a file chooser offers: each file's content in base64, by its name."""

    @field_validator("addresses")
    @classmethod
    def _only_sites(cls, addresses: dict[str, str]) -> dict[str, str]:
        """These become environment variables. Others could let a saved run redirect the evaluator's key."""
        if others := [name for name in addresses if not re.fullmatch(r"url|V?WA_[A-Z_]+", name)]:
            raise ValueError(f"{others[0]} is no site's variable")
        return addresses

    @property
    def scale(self) -> float:
        """BrowserGym magnifies MiniWoB++'s small pages."""
        return 1.5 if self.suite == "miniwob" else 1

    @property
    def page_size(self) -> Size:
        return (498, 321) if self.suite == "miniwob" else (1280, 720)

    @property
    def screen(self) -> Size:
        width, height = self.page_size
        return width, height + BAR_HEIGHT

    def spec(self, task: Task, settings: BrowserSettings, source: str) -> TaskSpec:
        context = (files(__package__) / "prompts" / ("sites.md" if self.sites else "page.md")).read_text()
        return TaskSpec(
            task=task.model_copy(update={"context": context.strip()}),
            definition=self.model_dump(mode="json", exclude=None if self.files else {"files"}),
            env=BROWSER,
            screen=self.screen,
            branching=not self.server_state or settings.reset_command is not None,
            source=source,
        )


class _TaskFile(Record):
    id: Words
    instruction: Words
    url: Address
    images: tuple[str, ...] = Field((), max_length=MAX_IMAGES)
    files: tuple[str, ...] = Field((), max_length=MAX_FILES)
    sites: tuple[Address, ...] = ()
    # True is the safe default: a wrong False would search a live site whose changes cannot be undone.
    server_state: bool = True
    expect: Expectation

    @model_validator(mode="before")
    @classmethod
    def _without_comments(cls, task: Any) -> Any:
        """Drop unknown keys, but refuse those that look like a misspelling of a key that matters."""
        if not isinstance(task, dict):
            return task
        # Beside the right spelling of one of these, a similar key is another thing, such as a "uid".
        keys = cls.model_fields.keys() - ({"id", "instruction", "url"} & task.keys())
        for key in sorted(task.keys() - cls.model_fields.keys()):
            if meant := get_close_matches(key.lower(), keys, 1, MISSPELT):
                raise ValueError(f"Unknown key {key!r}. Did you mean {meant[0]!r}?")
            if meant := get_close_matches(key.lower(), ("answer", "script"), 1, MISSPELT):
                raise ValueError(f"Unknown key {key!r}. Did you mean {meant[0]!r}, inside 'expect'?")
        known = {key: value for key, value in task.items() if key in cls.model_fields}
        if isinstance(expect := task.get("expect"), dict):
            # Here every key but a comment is a condition, and to drop one would raise the score.
            known["expect"] = {key: value for key, value in expect.items() if not COMMENT.fullmatch(key)}
            for key in sorted(known["expect"].keys() - Expectation.model_fields.keys()):
                raise ValueError(f"expect: {unknown('key', key, Expectation.model_fields)}")
        return known


def load_tasks(path: Path, settings: BrowserSettings) -> list[TaskSpec]:
    """The task in a file, or those in a folder. Each one's domain is the name of its folder."""
    if not path.is_dir():
        return [_spec(path, settings)]
    specs = []
    for file in json_files(path):
        with settings.reading(file):
            specs.append(_spec(file, settings))
    return specs


def _spec(file: Path, settings: BrowserSettings) -> TaskSpec:
    try:
        own = _TaskFile.model_validate(read_json_file(file))
    except ValidationError as error:
        raise InputError(f"{file} is not a valid web task: {explain(error)}") from None
    images = tuple(read_image(file.parent / name, f"{file}: {name}") for name in own.images)
    task = Task(id=own.id, domain=folder_name(file), instruction=own.instruction, images=images)
    definition = Definition(
        addresses={"url": own.url},
        sites=(own.url, *own.sites),
        server_state=own.server_state,
        expect=own.expect,
        files=_read_files(file, own.files),
    )
    return definition.spec(task, settings, str(file))


def _read_files(task_file: Path, names: tuple[str, ...]) -> dict[str, str]:
    contents = {}
    for path in (task_file.parent / name for name in names):
        if not path.is_file():
            raise InputError(f"{task_file}: there is no file {path}.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{task_file}: {path} is larger than {MAX_FILE_BYTES // 10**6} MB.")
        if path.name in contents:
            raise InputError(f"{task_file}: two of its files are named {path.name}.")
        with trying_to(f"read {path}"):
            contents[path.name] = base64.b64encode(path.read_bytes()).decode()
    return contents


@read_once
def read_image(source: Path | io.BytesIO, name: str) -> Screenshot:
    """Read an image as a viewer would show it: upright, and white where it is transparent."""
    try:
        with Image.open(source) as original:
            image = ImageOps.exif_transpose(original).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{name} cannot be read as an image: {getattr(error, 'strerror', None) or error}"
        ) from None
    image.thumbnail((IMAGE_SIDE, IMAGE_SIDE))
    flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    flat.save(png := io.BytesIO(), "PNG")
    return Screenshot(png=png.getvalue(), size=flat.size)
