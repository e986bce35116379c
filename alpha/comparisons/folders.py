"""Where each variant's runs go. In a folder that holds a smaller comparison, they continue its runs."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from alpha.comparisons.looks import digest, saved_looks
from alpha.comparisons.variants import Variant
from alpha.errors import InputError
from alpha.parts import marked
from alpha.runs.assembly import settings_of
from alpha.runs.config import Config
from alpha.runs.registry import installed
from alpha.search.settings import BUDGETS
from alpha.store.folder import locked, require_empty
from alpha.store.history import Started, representative
from alpha.store.outputs import BOOKKEEPING
from alpha.store.runs import journals, runs_in

LOCK = "compare.lock"
GROWING = (
    "A comparison can gain tasks, seeds, values and settings to vary, and nothing else. Choose another --out."
)


def place(variants: Sequence[Variant], out: Path) -> list[Variant]:
    """The variants with their runs' folders. A saved folder keeps its name, whatever its variant's is now."""
    saved = {folder: _started(folder) for folder in sorted({run.parent for run in out.glob("*/seed-*")})}
    folders: dict[int, Path] = {}
    rules = (
        lambda variant, folder: _same_name(variant, folder) and _same_values(variant, folder, saved[folder]),
        lambda variant, folder: _same_values(variant, folder, saved[folder]),
        # Resuming it then says what differs.
        _same_name,
    )
    for rule in rules:
        for folder in sorted(saved.keys() - folders.values()):
            free = (
                index for index, each in enumerate(variants) if index not in folders and rule(each, folder)
            )
            if (index := next(free, None)) is not None:
                folders[index] = folder
    taken = {folder.name.partition("-")[0] for folder in saved}
    numbers = (number for number in count(1) if str(number) not in taken)
    placed = []
    for index, variant in enumerate(variants):
        folder = folders.get(index) or out / f"{next(numbers)}-{_slug(variant.name)[:80]}"
        configs = [
            config.model_copy(update={"out": folder / f"seed-{config.seed}"}) for config in variant.configs
        ]
        placed.append(Variant(variant.values, configs))
    return placed


def require_own(out: Path, variants: Sequence[Variant], task_ids: Sequence[str] | None = None) -> None:
    """Raise `InputError` unless all that the folder holds is a part of this comparison."""
    configs = [config for variant in variants for config in variant.configs]
    if saved := set(out.glob("*/seed-*")):
        for other in sorted(saved - {config.out for config in configs}):
            raise InputError(f"{other} is not a run of this comparison. {GROWING}")
    elif looks := saved_looks(out):
        # Simulated runs are not saved.
        same_tasks = task_ids is None or {*looks[-1].task_ids} <= {*task_ids}
        if not (same_tasks and {*looks[-1].runs} <= {*map(fingerprint, configs)}):
            raise InputError(f"{out} holds a comparison that is not a part of this one. {GROWING}")
    else:
        require_empty(out, LOCK, BOOKKEEPING)


@contextmanager
def holding(out: Path, variants: Sequence[Variant], task_ids: Sequence[str] | None = None) -> Iterator[None]:
    """Lock the comparison's folder, from before its first run until its files are saved."""
    require_own(out, variants, task_ids)
    with locked(out / LOCK):
        # Another comparison may have finished there in the meantime.
        require_own(out, variants, task_ids)
        yield


def fingerprint(config: Config) -> str:
    """A hash of the settings that can change a result. Those at their defaults are left out."""
    fields = settings_of(installed()) | config.in_effect
    names = {name for name, field in fields.items() if name in BUDGETS or not marked(field, "may_change")}
    return digest(
        config.model_dump(
            mode="json", include={n for n in names if getattr(config, n) != fields[n].default}
        ).items()
    )


def _started(folder: Path) -> Started | None:
    runs = runs_in(folder)
    return representative(journal.started() for journal in journals(runs[0])) if runs else None


def _same_name(variant: Variant, folder: Path) -> bool:
    return folder.name.partition("-")[2] == _slug(variant.name)[:80]


def _same_values(variant: Variant, folder: Path, started: Started | None) -> bool:
    """Whether a saved run had the variant's value of every varied setting."""
    if not started:
        return False
    config, saved = variant.configs[0], dict(started.config)
    values, parts = (
        config.model_dump(mode="json"),
        {str(role): p.part for role, p in started.declared.roles.items()},
    )

    def same(key: str) -> bool:
        if key in saved:
            return values.get(key) in (saved[key], parts.get(key, saved[key]))
        # It is a secret, or the setting of a part that this variant does not have.
        named = f"{_slug(f'{key}={variant.values[key]}')}_" in f"{folder.name}_"
        return named or not (key in config.in_effect or f"{key}=" in folder.name)

    return all(map(same, variant.values))


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9.=-]+", "_", name)
