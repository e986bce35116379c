"""Load a part by its name. The built-in ones are entry points, like anybody else's."""

import inspect
import pkgutil
import types
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any, NamedTuple

from alpha.envs.backend import Backend
from alpha.errors import InputError, unknown
from alpha.parts import Part, Settings, name_of
from alpha.runs.contracts import checked
from alpha.runs.exporter import Exporter
from alpha.search.agent import Judge, Policy, Reflector
from alpha.search.backup import Backup
from alpha.search.selection import Selection
from alpha.search.strategy import Strategy

# Each call reads the metadata of every installed package.
_entry_points = cache(entry_points)


class Kind(NamedTuple):
    word: str
    group: str
    """The group of its entry points."""
    base: type


KINDS = {
    "search": Kind("strategy", "alpha.strategies", Strategy),
    "select": Kind("selection rule", "alpha.selections", Selection),
    "backup": Kind("backup rule", "alpha.backups", Backup),
    "policy": Kind("policy", "alpha.policies", Policy),
    "judge": Kind("judge", "alpha.judges", Judge),
    "reflector": Kind("reflector", "alpha.reflectors", Reflector),
    "env": Kind("environment", "alpha.environments", Backend),
    "exporter": Kind("exporter", "alpha.exporters", Exporter),
}
"""The kinds of part, by the setting that names one. No setting names an exporter: every run has them all."""


class Loaded(NamedTuple):
    kind: str
    name: str
    cls: Any
    """A subclass of its kind's base."""

    def __str__(self) -> str:
        return f"{KINDS[self.kind].word} {self.name}"

    def build(self, config: Settings, argument: object = None) -> Any:
        """Make the part. It gets its settings before its `__init__` runs, which need not call the base's."""
        argument = argument or config
        try:
            inspect.signature(self.cls).bind(argument)
        except TypeError as error:
            raise InputError(f"The {self} should take one {type(argument).__name__}: {error}") from None
        part = self.cls.__new__(self.cls)
        vars(part)["settings"] = self.cls.Settings.of(config)
        part.__init__(argument)
        return checked(part, KINDS[self.kind].base, str(self))


def load(kind: str, name: str | type) -> Loaded:
    """The part that an entry point's name, `module:attribute` or a class stands for."""
    word, group, base = KINDS[kind]
    found = resolve(word, group, name) if isinstance(name, str) else name
    if not isinstance(found, type):
        raise InputError(
            f"The {word} {name!r} should be a class, such as a subclass of alpha.{base.__name__}."
        )
    if Part in found.__mro__ and base not in found.__mro__:
        raise InputError(f"The {word} {name_of(name)} should be a subclass of alpha.{base.__name__}.")
    part = Loaded(kind, name_of(name), _with_base(found, base))
    if missing := sorted(part.cls.__abstractmethods__):
        raise InputError(f"The {part} has no method {missing[0]!r}. See alpha.{base.__name__}.")
    if not (isinstance(part.cls.Settings, type) and issubclass(part.cls.Settings, Settings)):
        raise InputError(f"The Settings of the {part} should be a subclass of alpha.Settings.")
    return part


def installed(*kinds: str) -> Iterator[Loaded]:
    """The parts that have entry points, of these kinds or of all. A broken one fails only when it is used."""
    for kind in kinds or KINDS:
        for name in sorted(registered(KINDS[kind].group).names):
            with suppress(InputError):
                yield load(kind, name)


def names_of(kind: str, cls: type) -> set[str]:
    """The names under which a run may have saved this part."""
    path = name_of(cls)
    return {path, *registered(KINDS[kind].group).select(value=path).names}


def resolve(word: str, group: str, name: str) -> Any:
    if ":" not in name:
        if name not in registered(group).names:
            raise InputError(f"{unknown(word, name, registered(group).names)} Your own is module:attribute.")
        name = registered(group)[name].value
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:  # noqa: BLE001 - Importing a user's module can raise anything.
        raise InputError(f"Cannot load the {word} {name!r}: {type(error).__name__}: {error}") from None


@cache
def registered(group: str) -> EntryPoints:
    return _entry_points().select(group=group)


@cache
def _with_base(cls: type, base: type[Part]) -> type:
    """A plain class needs only its kind's main methods. It inherits the rest here."""
    return cls if base in cls.__mro__ else types.new_class(cls.__name__, (cls, base))
