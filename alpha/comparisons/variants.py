"""From `--vary` to each variant's settings."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alpha.comparisons.budgets import equal_budget
from alpha.errors import InputError
from alpha.parts import marked
from alpha.redaction import public_address, public_header
from alpha.runs.assembly import choose_parts, settings_of
from alpha.runs.config import Config, validated
from alpha.runs.config_file import merged_settings, setting_name
from alpha.runs.registry import installed

MAX_RUNS = 1_000
FIXED = {"out", "result_dir", "prices", "ray", "retry_errors", "cap_dollars", "cap_tokens"}


Axis = tuple[str, Sequence[str]]
"""A setting, and its values as they would be typed."""


@dataclass(frozen=True)
class Variant:
    values: dict[str, str]
    """The varied settings, as they were typed, less any token in an address or a header."""
    configs: list[Config]
    """One for each seed."""

    @property
    def name(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.values.items())


def variants(vary: Iterable[Axis], seeds: int, file: Path | None, flags: dict[str, Any]) -> list[Variant]:
    """Every combination of the values in `vary`. Their runs have no folders yet."""
    axes: dict[str, Sequence[str]] = {}
    for spelling, values in vary:
        key = setting_name(spelling)
        if len(values) < 2 or not all(values) or len(set(values)) < len(values):
            raise InputError(f"--vary {key} needs two or more different values, as in backup=max,mean.")
        if key in axes or key in flags:
            raise InputError(f"{key} is given twice.")
        axes[key] = values
    if "seed" in axes and seeds > 1:
        raise InputError("Give --seeds, or vary seed, but not both: the variants' seeds could overlap.")
    combinations = list(itertools.islice(itertools.product(*axes.values()), MAX_RUNS + 1))
    if len(combinations) * seeds > MAX_RUNS:
        raise InputError(f"That is more than the limit of {MAX_RUNS:,} runs.")
    varied = [dict(zip(axes, combination, strict=True)) for combination in combinations]
    configs = _configs([merged_settings(file, flags | typed) for typed in varied])
    made = []
    for typed, config in zip(varied, configs, strict=True):
        for key, field in (settings_of(installed()) | config.in_effect).items():
            if key in typed and (
                key in FIXED
                or key == "agent_args"
                or (marked(field, "secret") and not key.endswith("headers"))
            ):
                raise InputError(f"{key} cannot be varied.")
        addresses = {key: public_address(value) for key, value in typed.items() if key.endswith("base_url")}
        headers = {key: public_header(value) for key, value in typed.items() if key.endswith("headers")}
        variant = Variant(typed | addresses | headers, [])
        if config.given.get("result_dir"):
            raise InputError("Variants cannot share a result_dir. Each run has its own results/.")
        for seed in range(config.seed, config.seed + seeds):
            variant.configs.append(config.model_copy(update={"seed": seed}))
        made.append(variant)
    return made


def _configs(variants: Sequence[dict[str, Any]]) -> list[Config]:
    """Each variant's settings, less those of a plug-in that only another variant has, with a fair budget."""
    owned = [settings_of(choose_parts(values)[0]).keys() for values in variants]
    plugins = set().union(*owned) - settings_of(installed()).keys()
    configs = [
        validated({name: values[name] for name in values if name in own or name not in plugins})
        for values, own in zip(variants, owned, strict=True)
    ]
    budget = equal_budget(configs)
    return [validated(config.given | budget) for config in configs]


def axis(text: str) -> Axis:
    """From KEY=A,B."""
    key, _, listed = text.partition("=")
    return key, [value.strip() for value in _listed(listed)]


def _listed(text: str) -> list[str]:
    """Split at each comma that is outside a JSON object."""
    values: list[str] = []
    for piece in text.split(","):
        if values and values[-1].lstrip().startswith("{") and values[-1].count("{") > values[-1].count("}"):
            values[-1] += f",{piece}"
        else:
            values.append(piece)
    return values
