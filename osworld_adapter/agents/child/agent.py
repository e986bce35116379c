"""Import, build and ask the agent, as OSWorld's runners do."""

import hashlib
import inspect
import logging
import os
import pkgutil
import random
import sys
import threading
import time
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Any

from . import traffic
from .channel import Json
from .env import Env, observation

# An action's text, in the dicts of OSWorld's Anthropic and OpenAI agents.
ACTION_KEYS = ("command", "action")
_sleep = time.sleep


class Agent:
    """Each public method is one request of the host's."""

    def __init__(self) -> None:
        self._repeating = False

    def load(self, name: str) -> Json:
        traffic.watch()
        # A module may keep its own reference to this function.
        time.sleep = lambda seconds: None if self._repeating else _sleep(seconds)
        before = set(sys.modules)
        self._factory: Callable[..., Any] = pkgutil.resolve_name(name)
        if not callable(self._factory):
            raise TypeError(f"{name} is neither a class nor a function")
        others = (each for each in threading.enumerate() if each is not threading.current_thread())
        digest = _hash_of(set(sys.modules) - before, name.partition(":")[0].partition(".")[0])
        return {"threads": [each.name for each in others], "hash": digest}

    def build(self, arguments: Json, screen: "list[int]") -> Json:
        self._env = Env(*screen)
        parameters = inspect.signature(self._factory).parameters
        # JSON has no enums, such as the provider of OSWorld's Anthropic agent.
        for name in arguments.keys() & parameters.keys():
            if isinstance(default := parameters[name].default, Enum):
                arguments[name] = type(default)(arguments[name])
        self._agent = agent = self._factory(**({"env": self._env} if "env" in parameters else {}) | arguments)
        if not callable(getattr(agent, "predict", None)):
            raise TypeError(f"a {type(agent).__name__} has no method predict(instruction, obs)")
        if reset := getattr(agent, "reset", None):
            # Most take a logger, and some need one.
            needed = any(
                each.default is each.empty and each.kind is each.POSITIONAL_OR_KEYWORD
                for each in inspect.signature(reset).parameters.values()
            )
            reset(*[logging.getLogger("desktopenv.agent")] * needed)
        declared = {name: str(getattr(agent, name, "")) for name in ("action_space", "observation_type")}
        return {**declared, "acts": "env" in parameters, "uncounted": traffic.uncounted}

    def predict(self, instruction: str, advice: str, state: Json, seed: int, repeating: bool) -> Json:
        """When a step is only repeated to rebuild the agent's memory, its pauses are skipped."""
        self._repeating = repeating
        random.seed(seed)
        if numpy := sys.modules.get("numpy"):
            numpy.random.seed(seed)
        traffic.start(advice)
        self._env.show(instruction, state)
        returned = self._agent.predict(instruction + advice, observation(instruction, state))
        if not isinstance(returned, tuple | list) or len(returned) < 2:
            raise TypeError(
                f"predict() should return its reasoning and a list of actions, and not {returned!r:.200}"
            )
        reasoning, actions = returned[:2]
        actions = [actions] if isinstance(actions, str | dict) else list(actions or ())
        if (
            hasattr(self._agent, "step")
            and actions
            and all(isinstance(each, dict) and "action" in each for each in actions)
        ):
            # OpenAI's agent takes each action itself, in order to see the screen after it.
            for action in actions:
                if self._env.ending is None:
                    self._agent.step(action)
            actions = []
        words = [self._env.ending] if self._env.ending else [*map(_text, actions)]
        self._repeating = False
        return {"reasoning": _reasoning(reasoning), "actions": words, **traffic.finish()}


def _text(action: object) -> str:
    if isinstance(action, dict) and action.get("action_type") in ("WAIT", "DONE", "FAIL"):
        return str(action["action_type"])
    text = (
        next((action[key] for key in ACTION_KEYS if key in action), None)
        if isinstance(action, dict)
        else action
    )
    if not isinstance(text, str):
        raise TypeError(
            f"an action should be Python for the guest, WAIT, DONE or FAIL, and not {action!r:.200}"
        )
    return text


def _reasoning(said: object) -> str:
    """Of a dict, its texts. The rest may be a whole conversation with its images."""
    if isinstance(said, dict):
        return "\n\n".join(f"{name}: {text}" for name, text in said.items() if isinstance(text, str) and text)
    return "" if said is None else str(said)


def _hash_of(modules: "set[str]", package: str) -> str:
    """A hash of the agent's own package among these modules, and of any others that are not installed."""
    digest, standard = hashlib.sha256(), Path(os.__file__).parent
    for name in sorted(modules):
        # A lazy module would load itself if it were asked for an attribute.
        file = Path(inspect.getattr_static(sys.modules[name], "__file__", None) or "")
        installed = standard in file.parents or {"site-packages", "dist-packages"} & {*file.parts}
        if file.suffix == ".py" and file.is_file() and (name.partition(".")[0] == package or not installed):
            digest.update(file.read_bytes())
    return digest.hexdigest()
