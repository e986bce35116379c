"""Whether a command may resume a saved run. Its figures must still be those of one experiment."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from alpha.envs.backend import TaskSpec
from alpha.errors import InputError
from alpha.parts import marked
from alpha.runs.agent import active_roles
from alpha.runs.assembly import settings_of
from alpha.runs.config import Config, validated
from alpha.runs.registry import installed
from alpha.runs.settings import SHARED
from alpha.search.calls import Role
from alpha.search.settings import MAX_ITERATIONS, Budgets
from alpha.store.folder import saved_journals
from alpha.store.history import Started
from alpha.store.journal import Journal

MAX_NAMED = 5


def matching(
    out: Path, saved: Sequence[Journal], starts: Sequence[Started], config: Config
) -> dict[str, Journal]:
    """The saved journals by their tasks' ids. Raises `InputError` if they are of another experiment."""
    for journal in saved[:1]:
        _require(journal.started().declared.secrets, config)
    # They are read one at a time, since thousands of copies of the settings would add up.
    if saved and (lines := [f"  {each}" for each in _changes(saved, starts, config)]):
        remedy = "These cannot change when a run is resumed. For a new run, choose another --out."
        raise InputError("\n".join([f"{out} holds a run that differs from this one:", *lines, remedy]))
    return {journal.started().spec.task.id: journal for journal in saved}


def first_start(config: Config) -> list[Started]:
    """How the run in `config.out` began, if there is one."""
    return [journal.started() for journal in (saved_journals(Path(config.out))[:1] if config.out else ())]


def with_saved_detections(config: Config, peers: Sequence[Started] = ()) -> Config:
    """`config`, with the saved run's value for each setting that would otherwise be detected anew.

    A new run in a comparison does without any such setting that did not exist when its `peers` began.
    """
    names = {name for name, field in config.in_effect.items() if marked(field, "detected")} - {*config.given}
    if names and (own := first_start(config)):
        kept = {name: value for name, value in own[0].config if name in names}
    else:
        kept = {n: v for each in peers for n, v in each.config if n in names - each.config.model_fields_set}
    return validated(config.given | kept) if kept else config


def saved_prompts(config: Config, peers: Sequence[Started] = ()) -> dict[Role, str]:
    """The built-in instructions that the run, or its comparison, began with. Today's may differ from them."""
    roles = active_roles(config)
    return {
        role: prompt
        for started in (*peers, *first_start(config))
        for role, prompt in started.prompts.items()
        if role in roles and role in started.declared.roles
        if roles[role].part == started.declared.roles[role].part
        if not (config.prompt_file(role) or getattr(started.config, f"{role}_prompt", None))
    }


def with_saved_domains(specs: list[TaskSpec], config: Config) -> list[TaskSpec]:
    """A task's domain is its folder's name. If its file has moved, it keeps the one that it was run under."""
    journals = (each for each in (saved_journals(config.out) if config.out else ()) if not each.headless)
    saved = {
        spec.task.id: (spec.task.domain, spec.group) for spec in (each.started().spec for each in journals)
    }

    def kept(spec: TaskSpec) -> TaskSpec:
        domain, group = saved.get(spec.task.id, (spec.task.domain, spec.group))
        return spec.model_copy(
            update={"task": spec.task.model_copy(update={"domain": domain}), "group": group}
        )

    return [*map(kept, specs)]


def budget_changes(old: Budgets, new: Budgets) -> list[str]:
    """Each budget that differs, in words."""
    values = {name: (getattr(old, name), getattr(new, name)) for name in Budgets.model_fields}
    if {*values["iterations"]} == {None, MAX_ITERATIONS}:
        del values["iterations"]
    return [_change(name, before, after) for name, (before, after) in values.items() if before != after]


def require_secrets(started: Started, config: Config) -> None:
    """Raise `InputError` rather than let a default stand in for a secret that the run was given.

    An audit, a replay or a trial has only some of the run's parts, and needs only their secrets. None of
    them has to call the run's model servers.
    """
    _require((name for name in started.declared.secrets if name not in SHARED), config)


def _require(secrets: Iterable[str], config: Config) -> None:
    for name in (name for name in secrets if name in config.in_effect and not config.given.get(name)):
        has_flag = name in SHARED or name in settings_of(installed())
        flag = f"--{name.replace('_', '-')}" if has_flag else f"--option {name}=..."
        raise InputError(f"This run was given {name}, which is never saved. Give it again with {flag}")


def _changes(saved: Iterable[Journal], given: Sequence[Started], config: Config) -> Iterator[str]:
    unseen = {start.spec.task.id: start for start in given}
    settings: dict[str, None] = {}
    left_out, edited = [], []
    for journal in saved:
        old = journal.started()
        if not (new := unseen.pop(old.spec.task.id, None)):
            left_out.append(old.spec.task.id)
            continue
        settings |= dict.fromkeys(_settings(old, new, config))
        # A run of 0.1.0 has no record of its input files.
        unknown = set() if old.spec.files else {"files"}
        if (
            old.spec.model_dump(exclude=unknown) != new.spec.model_dump(exclude=unknown)
            and not journal.headless
        ):
            edited.append(old.spec.task.id)
    yield from settings
    for how, ids in {"left out": left_out, "changed": edited}.items():
        if ids:
            more = f" and {len(ids) - MAX_NAMED:,} more" * (len(ids) > MAX_NAMED)
            hint = " (name them too: a run can only grow)" * (ids is left_out)
            yield f"tasks {how}: {', '.join(ids[:MAX_NAMED])}{more}{hint}"


def _settings(old: Started, new: Started, config: Config) -> Iterator[str]:
    before, after = ({**start.platform, **dict(start.config)} for start in (old, new))
    # A setting that did not exist when the run began is taken to have had its default.
    compared = (name for name in old.platform | after if name in before or name in config.model_fields_set)
    for name in compared:
        # A server may move, but its provider's own API is another server.
        free = name in new.declared.may_change and not (
            name.endswith("base_url") and None in (before.get(name), after.get(name))
        )
        # A part that was the default may now be named.
        roles = [
            {str(role): part for role, part in each.declared.roles.items()}.get(name) for each in (old, new)
        ]
        if before.get(name) != after.get(name) and not (free or (roles[0] and roles[0] == roles[1])):
            yield _change(name, before.get(name), after.get(name))
    for role, prompt in old.prompts.items():
        if prompt != new.prompts.get(role, prompt):
            yield f"the {role}'s prompt has changed"


def _change(name: str, before: object, after: object) -> str:
    return f"{name} was {_value(before)} and is now {_value(after)}"


def _value(value: object) -> str:
    return "unset" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
