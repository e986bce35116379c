"""Load a user's function by `module:attribute`. What it raises becomes an `InputError` that names it."""

import traceback
from collections.abc import Callable, Iterator
from typing import Any

from alpha.errors import InputError
from alpha.runs.registry import resolve
from theory.simulation import Rewards


def load_function(word: str, name: str) -> Callable[..., Any]:
    """The function that `name` stands for. `word` is what messages call it."""
    if ":" not in name:
        raise InputError(f"The {word} should be given as module:attribute, not {name!r}.")
    function = resolve(word, "", name)
    if not callable(function):
        raise InputError(f"The {word} {name!r} should be a function.")

    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Exception as error:  # noqa: BLE001 - A user's function can raise anything.
            raise _failure(word, name, error) from None

    return call


def load_rewards(name: str) -> Rewards:
    """A generator runs only as it is read, so the reading is guarded too."""
    start = load_function("reward process", name)

    def draw(*arguments: Any) -> Iterator[Any]:
        rounds = start(*arguments)
        try:
            yield from rounds
        except Exception as error:  # noqa: BLE001 - A user's generator can raise anything.
            raise _failure("reward process", name, error) from None

    return draw


def _failure(word: str, name: str, error: Exception) -> InputError:
    # The first frame is the guard's. A call with the wrong arguments has no second.
    frames = traceback.extract_tb(error.__traceback__)[1:]
    where = f" at {frames[0].filename}, line {frames[0].lineno}" if frames else ""
    return InputError(f"The {word} {name!r} failed{where}: {type(error).__name__}: {error}")
