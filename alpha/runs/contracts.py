"""Hold a part to its contract, so that a mistake in one is reported by name instead of far from its cause."""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from reprlib import repr as brief
from typing import Any, get_args

from alpha.envs.backend import Environment, Platform, TaskSpec
from alpha.errors import InputError
from alpha.search.events import Match, Stop
from alpha.search.node import Node
from alpha.search.records import Observation, Proposal, Reflection, Verdict
from alpha.search.strategy import Work

_STOPS = get_args(Stop)


def _list_of(kind: type) -> Callable[[Any], bool]:
    return lambda items: isinstance(items, Sequence) and all(isinstance(item, kind) for item in items)


# By a method's name: what it should return, and a test of that. The test may also fail by raising.
_RETURNS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "priority": ("a number", lambda v: not math.isnan(v)),
    "value": ("a finite number", math.isfinite),
    "run": (f"a node and one of {_STOPS}", lambda v: isinstance(v[0], Node) and v[1] in _STOPS),
    "work": ("a Work", lambda v: isinstance(v, Work)),
    "propose": ("a Proposal or None", lambda v: isinstance(v, Proposal | None)),
    "judge": ("a list of Verdicts", _list_of(Verdict)),
    "review": ("a list of Verdicts", _list_of(Verdict)),
    "reflect": ("a Reflection or None", lambda v: isinstance(v, Reflection | None)),
    "load": ("a list of TaskSpecs", _list_of(TaskSpec)),
    "obstacles": ("a list of strings", _list_of(str)),
    "check": ("a Platform", lambda v: isinstance(v, Platform)),
    "create": ("an Environment", lambda v: callable(v.reset)),
    "observe": ("an Observation", lambda v: isinstance(v, Observation)),
    "compare": (f"one of {get_args(Match)}", lambda v: v in get_args(Match)),
    "evaluate": ("a score from 0 to 1", lambda v: 0 <= v <= 1),
}
# These run before any task does, so their failure is no task's error.
_PLANNING = ("load", "obstacles", "check", "work")


def checked(part: Any, base: type, name: str) -> Any:
    """Make the methods that `part` has from `base` raise `InputError` for a wrong result. Returns `part`."""
    for method, declared in inspect.getmembers(base, inspect.isfunction):
        if method.startswith("_") or not (own := getattr(part, method, None)):
            continue
        awaited = inspect.iscoroutinefunction(declared)
        if awaited != any(map(inspect.iscoroutinefunction, (own, inspect.unwrap(own)))):
            raise InputError(f"In the {name}, {method}() should be defined with `{'async ' * awaited}def`.")
        if method in _RETURNS:
            vars(part)[method] = functools.partial(_await if awaited else _call, own, method, name)
    return part


def _call(own: Callable[..., Any], method: str, name: str, /, *arguments: Any, **keywords: Any) -> Any:
    try:
        result = own(*arguments, **keywords)
    except Exception as error:
        if method in _PLANNING and not isinstance(error, InputError):
            raise InputError(f"In the {name}, {method}() raised {type(error).__name__}: {error}") from error
        raise
    _require(result, method, name)
    return checked(result, Environment, name) if method == "create" else result


async def _await(own: Callable[..., Any], method: str, name: str, /, *arguments: Any, **keywords: Any) -> Any:
    _require(result := await own(*arguments, **keywords), method, name)
    return result


def _require(result: Any, method: str, name: str) -> None:
    expected, test = _RETURNS[method]
    try:
        valid = test(result)
    except (TypeError, LookupError, AttributeError):
        valid = False
    if not valid:
        raise InputError(f"In the {name}, {method}() should return {expected}, and not {brief(result)}.")
