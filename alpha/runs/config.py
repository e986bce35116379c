"""A run's settings: those that all runs share, and those of the parts that it names."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, get_args

import pydantic
from pydantic.fields import FieldInfo

from alpha.errors import InputError, explain
from alpha.parts import Settings, marked
from alpha.runs.assembly import choose_parts, require_owners, settings_of, validate_options
from alpha.runs.registry import KINDS, Loaded, installed
from alpha.runs.settings import SHARED, PartSettings, SharedSettings

# For these, None means that the setting was not given.
_OPTIONAL = {name for name, field in SHARED.items() if field.default is None}


class Config(SharedSettings):
    """The settings of a run, as keyword arguments. `alpha run --help` lists them.

    A part is given as an entry point's name, as `module:attribute`, or as a class. Its own settings are
    keywords like any other, and every setting can be read as an attribute.

    Raises:
        pydantic.ValidationError: For a bad value or an unknown setting.
        InputError: For a part that cannot be loaded.
    """

    # An error would otherwise quote every setting, the password among them.
    model_config = pydantic.ConfigDict(hide_input_in_errors=True)

    # The parts' settings by name, each with the object that holds its value.
    _options: dict[str, Settings] = {}

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _with_parts(cls, values: Any, validate: pydantic.ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(values, dict):
            return validate(values)
        given = {name: value for name, value in values.items() if value is not None or name not in _OPTIONAL}
        PartSettings.model_validate({name: given[name] for name in given.keys() & KINDS.keys()})
        parts, defaults = choose_parts(given)
        require_owners(given | defaults, parts)
        given |= _in_the_home_folder(given, parts)
        values = defaults | given
        if not parts[0].cls.branches:
            values = {"restore": "replay", **values, "envs": 1}
        config = validate({name: value for name, value in values.items() if name in SHARED})
        config._options = validate_options(values | vars(config), given, parts)
        config.model_fields_set.clear()
        config.model_fields_set.update(given)
        return config

    @pydantic.model_serializer(mode="wrap")
    def _with_options(self, dump: Any, info: pydantic.SerializationInfo) -> Any:
        how: dict[str, Any] = {"mode": info.mode, "include": info.include, "exclude": info.exclude}
        items = (item for owner in self._options.values() for item in owner.model_dump(**how).items())
        return dump(self) | {name: value for name, value in items if name in self._options}

    def __iter__(self) -> Any:
        options = {name: getattr(owner, name) for name, owner in self._options.items()}
        return iter((options | vars(self)).items())

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """A part's setting. If this run has no such part, it is that setting's default."""
            if not name.startswith("_"):
                if name in self._options:
                    return getattr(self._options[name], name)
                if field := settings_of(installed()).get(name):
                    return field.get_default(call_default_factory=True)
            return super().__getattr__(name)

    @property
    def given(self) -> dict[str, Any]:
        # Without any default, so that another part's defaults can be applied to them.
        return {name: value for name, value in self if name in self.model_fields_set}

    @property
    def parts(self) -> list[Loaded]:
        return choose_parts(self.given)[0]

    def part(self, kind: str) -> Loaded:
        return next(part for part in self.parts if part.kind == kind)

    def build(self, kind: str) -> Any:
        return self.part(kind).build(self)

    @property
    def in_effect(self) -> dict[str, FieldInfo]:
        # The settings that this run has a use for.
        idle = () if self.part("search").cls.selects else ("select",)
        fields = SHARED | settings_of(part for part in self.parts if part.kind not in idle)
        return {name: field for name, field in fields.items() if name not in idle}


def _in_the_home_folder(given: Mapping[str, Any], parts: list[Loaded]) -> dict[str, Path]:
    """The paths that begin with a tilde, which no shell has expanded in a file or in Python."""

    def is_path(kind: object) -> bool:
        return kind is Path or any(map(is_path, get_args(kind)))

    names = [name for name, value in given.items() if isinstance(value, str | Path) and str(value)[:1] == "~"]
    fields = SHARED | settings_of([*installed(), *parts]) if names else {}
    # Path.expanduser would raise for a user that does not exist.
    return {name: Path(os.path.expanduser(given[name])) for name in names if is_path(fields[name].annotation)}  # noqa: PTH111


def validated(values: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(dict(values))
    except pydantic.ValidationError as error:
        raise InputError(f"Bad setting: {explain(error)}") from None


def restricted(values: Mapping[str, Any], kinds: Collection[str], overrides: Mapping[str, Any]) -> Config:
    """A run's settings with only its parts of these kinds. Its other parts are not imported."""
    shared = {name: values[name] for name in SHARED.keys() - KINDS.keys() | {*kinds} if name in values}
    owned = settings_of(part for part in choose_parts({**shared, **overrides})[0] if part.kind in kinds)
    return validated({**shared, **{name: values[name] for name in owned if name in values}, **overrides})


def require_effect(configs: Collection[Config]) -> None:
    """Raise `InputError` for a setting that could change a result, and that all these runs would ignore."""
    used = {name for config in configs for name in config.in_effect}
    for config in configs:
        for name in config.given.keys() - used:
            usual_first = sorted(installed(), key=lambda p: p.name != getattr(PartSettings(), p.kind, None))
            owner = next((p for p in (*config.parts, *usual_first) if name in settings_of([p])), None)
            field = settings_of([owner])[name] if owner else SHARED[name]
            if marked(field, "may_change") or config.given[name] == field.default:
                continue
            reason = f"the {config.part('search')} uses no selection rule"
            if owner and owner not in config.parts:
                reason = f"it belongs to the {owner}, and this run has the {config.part(owner.kind)}"
            raise InputError(f"The setting {name} would have no effect: {reason}.")
