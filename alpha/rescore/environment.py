"""The environment of a saved run, without any of its other parts."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from alpha.envs.backend import Backend, Platform, TaskSpec
from alpha.errors import InputError
from alpha.pool.checkpoints import Checkpoints
from alpha.pool.fleet import Fleet
from alpha.pool.pool import Pool
from alpha.runs.assembly import changeable
from alpha.runs.config import Config, restricted
from alpha.store.history import Started


def saved_environment(started: Started, overrides: Mapping[str, Any], fixed: Mapping[str, Any]) -> Config:
    """The run's settings, with the user's `overrides` and then the `fixed` ones on top."""
    config = restricted(dict(started.config), ["env"], {**overrides, **fixed})
    free = changeable([config.part("env")])
    for name in overrides.keys() - {*free, "env", "envs", "restore"}:
        hint = f"These can: {', '.join(free) or 'none'}."
        raise InputError(f"A run is scored under its own settings, so {name} cannot be given. {hint}")
    return config


def forks_where_possible(started: Started, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The overrides, with forks unless the run or the user did without. This machine may not have them."""
    return {"restore": "replay" if started.config.restore == "replay" else "auto", **overrides}


def scoring_pool(
    backend: Backend, platform: Platform, config: Config, spec: TaskSpec, *, elements: bool
) -> Pool:
    """Environments for a task whose search is over. `Pool.keep` checkpoints a node for them all."""
    checkpoints = None
    if platform.restore == "fork":
        # With no node more likely than another, the oldest checkpoint is evicted first.
        checkpoints = Checkpoints(True, config.checkpoint_gb * 1e9, likely=list, emit=lambda setback: None)
    create = partial(backend.create, spec, accessibility=elements)
    return Pool(Fleet(create, config.envs, checkpoints), lambda restored: None)
