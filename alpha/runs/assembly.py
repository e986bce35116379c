"""Which parts a run has, and which of its settings belong to each."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from pydantic.fields import FieldInfo

from alpha.errors import InputError, unknown
from alpha.models.settings import LOCAL
from alpha.parts import Settings, marked
from alpha.redaction import register_secret
from alpha.runs.registry import KINDS, Loaded, installed, load
from alpha.runs.settings import SHARED, SharedSettings


def choose_parts(given: Mapping[str, Any]) -> tuple[list[Loaded], dict[str, Any]]:
    """The parts for these settings, the strategy first, and their defaults. The earlier part wins a clash."""
    parts: list[Loaded] = []
    defaults: dict[str, Any] = {}

    def add(kind: str, usual: str | type | None = None, substitutes: Mapping[type, type] = {}) -> Any:
        part = load(kind, given.get(kind) or usual or SHARED[kind].default)
        if replacement := part.cls.replacement(given):
            part = load(kind, replacement)
        parts.append(part._replace(cls=substitutes.get(part.cls, part.cls)))
        defaults.update({**part.cls.defaults_for(given), **defaults})
        return part.cls

    strategy = add("search")
    for part in installed("env", "policy") if given.keys() - SHARED.keys() else ():
        if given.get(part.cls.implied_by):
            defaults[part.kind] = part.name
    backend = add("env", defaults.get("env"))
    add("select")
    add("backup")
    for role, for_chat in {"policy": "model", "judge": strategy.default_judge, "reflector": "tree"}.items():
        model = given.get(f"{role}_model") or given.get("model", LOCAL)
        add(role, LOCAL if model == LOCAL and not backend.simulated else for_chat, backend.substitutes)
    # A part's defaults may name another part, or a model on which the choice of one depends.
    choices = (name for name in defaults if name in KINDS or name.endswith("model"))
    if chosen := {name: defaults[name] for name in choices if defaults[name] and not given.get(name)}:
        parts, defaults = choose_parts({**given, **chosen})
        return parts, defaults | chosen
    return [*parts, *installed("exporter")], defaults


def settings_of(parts: Iterable[Loaded]) -> dict[str, FieldInfo]:
    """The parts' own settings, without the shared ones that their `Settings` inherit."""
    fields = (item for part in parts for item in part.cls.Settings.model_fields.items())
    return {name: field for name, field in fields if name not in SHARED}


def changeable(parts: Iterable[Loaded]) -> list[str]:
    """The parts' settings that can be given when a saved run is scored again."""
    fields = settings_of(parts).items()
    return [name for name, field in fields if marked(field, "secret") or marked(field, "may_change")]


def require_owners(names: Collection[str], parts: list[Loaded]) -> None:
    """Refuse a setting that nothing declares, or that a part declares a second time."""
    for part in parts:
        inherited = (base for base in part.cls.Settings.__mro__ if base in SharedSettings.__mro__)
        allowed = {name for base in inherited if issubclass(base, Settings) for name in base.model_fields}
        for name in part.cls.Settings.model_fields.keys() & SHARED.keys() - allowed:
            raise InputError(f"The {part} declares {name}, which every run has already. Rename it.")
    if others := {*names} - SHARED.keys() - settings_of(parts).keys():
        known = {*SHARED, *settings_of([*parts, *installed()])}
        for name in others - known:
            raise ValueError(unknown("setting", name, known))


def validate_options(
    values: Mapping[str, Any], given: Collection[str], parts: list[Loaded]
) -> dict[str, Settings]:
    """Each part's settings by name, with the validated object that holds the value.

    A setting of an installed part that the run lacks is kept too, since the tasks may yet choose that part.
    """
    spare = {*given} - SHARED.keys() - settings_of(parts).keys()
    others = [part for part in installed() if spare & settings_of([part]).keys()] if spare else []
    options: dict[str, Settings] = {}
    for part in (*parts, *others):
        fields = part.cls.Settings.model_fields
        settings = part.cls.Settings.model_validate({name: values[name] for name in fields if name in values})
        for name in (name for name in settings_of([part]) if part in parts or name in spare):
            first, secret = options.setdefault(name, settings), bool(marked(fields[name], "secret"))
            if part in parts and getattr(first, name) != getattr(settings, name):
                raise ValueError(f"the {part} and another part have different defaults for {name}. Set it")
            if secret != bool(marked(type(first).model_fields[name], "secret")):
                raise InputError(f"The {part} and another part declare {name}, but only one as a secret.")
            if secret and name in given:
                register_secret(name, values[name])
    return options
