"""The model that played a role in a saved run, with the user's changes."""

from collections.abc import Mapping
from typing import Any, get_args

from alpha.errors import InputError
from alpha.models.settings import ModelSettings, RequestSettings
from alpha.search.calls import Role
from alpha.store.history import Started

MODEL = ("model", "effort", "base_url", "api_key_env", *RequestSettings.model_fields)


def only_the_role(role: Role, started: Started, flags: Mapping[str, Any]) -> dict[str, Any]:
    """Settings in which this role's model is the only one. A new model inherits no server or effort.

    The run may be a stranger's. It names a server, so it must not also choose a key or a file to send there,
    nor an embedding model to load here.
    """
    if any(name.endswith("api_key_env") for name in flags) and "base_url" not in flags:
        raise InputError(
            "Give --base-url with --api-key-env. A key is not sent to an address that a run names."
        )
    if any(name.endswith("headers") for name in flags) and not flags.keys() & {"base_url", "model"}:
        raise InputError(
            "Give --base-url or --model with --headers. None is sent to a server that a run names."
        )
    saved, changed = ModelSettings.of(started.config), "model" in flags
    kept = saved.for_role(role)._asdict()
    # A policy keeps its grounder, and its models that take turns.
    policy_stays = role == "policy" and not changed
    others = (each for each in get_args(Role) if not (policy_stays and each == "grounder"))
    cleared = [
        "api_key_env",
        "headers",
        f"{role}_prompt",
        *(f"{each}_{name}" for each in others for name in MODEL),
    ]
    cleared += [
        "embeddings",
        *(MODEL if changed else ()),
        *(() if policy_stays else ["grounder_coordinates"]),
    ]
    defaults = {
        name: None if name == "model" else ModelSettings.model_fields[name].default for name in cleared
    }
    turns = {"policy_model": saved.policy_model} if policy_stays else {}
    return {**kept, **defaults, **turns, "batch_samples": False, **flags}
