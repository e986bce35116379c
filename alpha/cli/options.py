"""Arguments that several commands share, and the flags that are made from settings."""

import inspect
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import typer
from pydantic.fields import FieldInfo
from typer import Option
from typer.core import TyperCommand

from alpha.cli.help import format_help
from alpha.errors import InputError
from alpha.parts import marked
from alpha.runs.assembly import settings_of
from alpha.runs.config import Config
from alpha.runs.config_file import load_config, setting_name
from alpha.runs.registry import KINDS, installed, registered
from alpha.runs.settings import ANY_CLUSTER, RAY_ADDRESS
from alpha.runs.tasks import SUITES

Command = TypeVar("Command", bound=Callable[..., None])

_TASKS = "Task files or folders, an OSWorld index, or a suite: starter, subtle, long, sim:N, miniwob..."
Tasks = Annotated[list[str] | None, typer.Argument(metavar="TASKS", help=_TASKS, show_default=False)]
Run = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.", show_default=False)]
Runs = Annotated[
    Path, typer.Argument(metavar="RUN", help="A run's folder, or a comparison's.", show_default=False)
]
Outputs = Annotated[
    Path | None, Option("--out", metavar="DIR", help="Save in this folder, and leave the run's own as it is.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document instead of a table.")]
ConfigFile = Annotated[
    Path | None, Option("--config", metavar="FILE.toml", help="Read settings from a file. Flags win.")
]

Options = Annotated[
    list[str] | None,
    Option("--option", metavar="KEY=VALUE", help="Set any setting, a plug-in's too. Repeatable."),
]


class Subcommand(TyperCommand):
    """Takes flags as OSWorld's runner spells them, and a bare `--ray`. Its help lists them by topic."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.token_normalize_func = lambda flag: setting_name(flag).replace("_", "-")
        self._words = [*args]
        named = Counter(setting_name(word.partition("=")[0]) for word in args if word.startswith("--"))
        self.repeated = {
            each.name for each in self.params if named[each.name or ""] > 1 and not each.multiple
        }
        """The flags that take one value and were given several. The last one wins."""
        rest = super().parse_args(ctx, with_ray_address(args))
        # A shell leaves the tilde in --out=~/x as it is.
        for name, value in ctx.params.items():
            if isinstance(value, Path):
                ctx.params[name] = Path(os.path.expanduser(value))  # noqa: PTH111
        return rest

    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows = {each.name: each.get_help_record(ctx) for each in self.get_params(ctx)}
        format_help(rows, self._words, formatter)


def all_settings() -> list[str]:
    # A table of prices does not fit in a flag.
    return [name for name in (*Config.model_fields, *settings_of(installed())) if name != "prices"]


def environment_settings() -> list[str]:
    return ["env", "allow_code", "screen_width", "screen_height", *settings_of(installed("env"))]


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Give a command `--option`, and a flag for each setting. `given` reads them from its `**flags`."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = {name: p for name, p in signature.parameters.items() if p.kind is not p.VAR_KEYWORD}
        shared = Config.model_fields
        fields = shared if shared.keys() >= {*names} else settings_of(installed()) | shared
        flags = {name: _flag(name, fields[name]) for name in names if name not in own}
        # Only a command that can be given a part needs a way to give that part's settings.
        flags |= {} if fields is shared else {"option": Options}
        keyword = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY, default=None)
        added = (keyword(name, annotation=flag) for name, flag in flags.items())
        command.__signature__ = signature.replace(parameters=[*own.values(), *added])  # type: ignore[attr-defined]
        return command

    return decorate


def with_ray_address(words: Sequence[str]) -> list[str]:
    """`--ray` can go without its value, which typer has no way to allow."""

    def is_address(word: str) -> bool:
        is_suite = word.partition(":")[0] in registered(SUITES).names
        return bool("://" in word or re.fullmatch(RAY_ADDRESS, word)) and not is_suite

    return [
        f"--ray={ANY_CLUSTER}" if word == "--ray" and not is_address(following) else word
        for word, following in zip(words, [*words[1:], ""], strict=False)
    ]


def configure(file: Path | None, flags: dict[str, Any]) -> Config:
    return load_config(file, given(flags))


def given(flags: dict[str, Any]) -> dict[str, Any]:
    """The settings on the command line, whether as flags or through `--option`."""
    values = {name: value for name, value in flags.items() if value is not None}
    for option in values.pop("option", ()):
        key, equals, value = option.partition("=")
        if not equals:
            # It is not quoted, since it may be a secret.
            raise InputError("Write --option KEY=VALUE, with no spaces around the equals sign.")
        if (name := setting_name(key)) in values:
            raise InputError(f"{name} is given twice.")
        values[name] = value
    return values


def _flag(name: str, field: FieldInfo) -> Any:
    """Values stay text, so that `Config` alone decides what is valid, for flags and files alike."""
    kinds = [field.annotation, *get_args(field.annotation)]
    kinds += [get_args(kind)[0] for kind in kinds if get_origin(kind) is Annotated]
    choices = [str(choice) for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    repeated = field.default == ()
    more = f" One of: {', '.join(choices)}." if choices else " Repeatable." * repeated
    if name in KINDS:
        more = f" One of: {', '.join(sorted(registered(KINDS[name].group).names))}, or module:attribute."
    words = {"N": int in kinds or float in kinds, "PATH": Path in kinds, "URL": "url" in name}
    word = next(filter(words.get, words), "NAME")
    hidden = field.is_required() or field.default_factory or field.default in (None, "", ())
    hidden = hidden or marked(field, "secret") or marked(field, "detected")
    option = Option(
        help=f"{field.description or ''}{more}",
        metavar=None if bool in kinds else marked(field, "metavar") or word,
        show_default=False if hidden else str(field.default).lower(),
    )
    kind: Any = bool if bool in kinds else list[str] if repeated else str
    return Annotated[kind | None, option]
