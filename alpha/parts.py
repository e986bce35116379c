"""What every plug-in has in common: it declares its own settings, and its defaults for shared ones."""

from abc import ABC
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self, cast

from pydantic import ConfigDict, Field, PlainSerializer
from pydantic.fields import FieldInfo

from alpha.record import Record


class Settings(Record):
    """The base of a part's settings: a frozen pydantic model, with one field for each setting."""

    model_config = ConfigDict(validate_default=True)

    @classmethod
    def of(cls, config: "Settings") -> Self:
        """These settings as `config` has them, with the defaults of any that it lacks."""
        values = {name: value for name, value in config if name in cls.model_fields}
        return cast(Self, cls.model_construct(**values))


def setting(
    default: Any,
    description: str,
    *,
    secret: bool = False,
    may_change: bool = False,
    detected: bool = False,
    cumulative: bool = False,
    metavar: str | None = None,
    **constraints: Any,
) -> Any:
    """Declare a field of a `Settings` class.

    Args:
        default: Its value unless the user gives one. `...` makes it required.
        description: What `--help` says about it.
        secret: Never save or show the value. It has to be given again whenever its part runs again.
        may_change: Let a run be resumed with another value. Only for one that cannot change a result.
        detected: Its default may differ between machines or versions. A resumed run keeps what it had.
        cumulative: For a tuple: add the command line's values to those of the `--config` file.
        metavar: The word that stands for the value in `--help`.
        **constraints: Arguments for `pydantic.Field`, such as `ge=0`.
    """
    flags = {"secret": secret, "may_change": may_change, "detected": detected, "cumulative": cumulative}
    marks = {**flags, "metavar": metavar}
    hidden: dict[str, Any] = {"exclude": True, "repr": False} if secret else {}
    return Field(default, description=description, json_schema_extra=dict(marks), **hidden, **constraints)


def marked(field: FieldInfo, keyword: str) -> Any:
    """What `setting` was given for this keyword. It is None for a field that was declared another way."""
    return field.json_schema_extra.get(keyword) if isinstance(field.json_schema_extra, dict) else None


def name_of(part: str | type) -> str:
    return part if isinstance(part, str) else f"{part.__module__}:{part.__qualname__}"


PartName = Annotated[str | type, PlainSerializer(name_of)]
"""An entry point's name, `module:attribute`, or the class itself."""


class Part(ABC):  # noqa: B024 - Each kind of part has abstract methods of its own.
    """The base of every plug-in. One instance serves all of a run's tasks, several at a time.

    Args:
        config: The run's `Config`.
    """

    Settings: ClassVar[type[Settings]] = Settings
    """Its own settings. Their values arrive as `self.settings`."""
    defaults: ClassVar[Mapping[str, object]] = {}
    """Values for other settings, such as `width`, which apply unless the user gives one."""

    def __init__(self, config: Any) -> None:
        self.settings: Any = self.Settings.of(config)

    @classmethod
    def replacement(cls, given: Mapping[str, Any]) -> str | None:
        # The name of another part of its kind, if these settings call for that in its place.
        return None

    @classmethod
    def defaults_for(cls, given: Mapping[str, Any]) -> Mapping[str, object]:
        """Its `defaults`. Override this if they depend on other settings.

        Args:
            given: The settings that the user gave, not yet validated.
        """
        return cls.defaults
