"""Record what each of a task's metrics is given and returns, while OSWorld's `evaluate` calls them."""

import traceback
from contextlib import suppress
from functools import partial
from typing import Any

from .own_check import CheckError, OwnChecks, is_own
from .wording import Json, describe_check, shorten

_ABSENT = object()


def register_own(evaluator: Json) -> None:
    """OSWorld looks each metric up when it resets. `Checks` then puts the real call in its place."""
    from desktop_env.evaluators import metrics

    for name in filter(is_own, _listed(evaluator["func"])):
        setattr(metrics, name, None)


class Checks:
    """Takes over the metrics of an `env` that has just been reset."""

    def __init__(self, env: Any, own: OwnChecks) -> None:
        self._env, self._own = env, own
        self._names, self._metrics = _listed(env.evaluator["func"]), _listed(env.metric)
        self._made: dict[int, Json] = {}
        recording = [partial(self._check, index) for index in range(len(self._names))]
        env.metric = recording if isinstance(env.metric, list) else recording[0]
        if isinstance(env.expected_getter, list):
            # OSWorld allows a null among the `expected`, and then calls it.
            env.expected_getter = [getter or (lambda *_: _ABSENT) for getter in env.expected_getter]

    def explain(self) -> list[Json]:
        """OSWorld stops at the first check that decides the score, so the others are made now."""
        for index, name in enumerate(self._names):
            if index not in self._made:
                try:
                    self._catch_up(index)
                except Exception as error:  # noqa: BLE001 - The score is already known.
                    self._made.setdefault(index, {"metric": name, "output": _output(error)})
        return [self._made[index] for index in sorted(self._made)]

    def _catch_up(self, index: int) -> None:
        env, arguments = self._env, []
        for part, getters in (("result", env.result_getter), ("expected", env.expected_getter)):
            if env.evaluator.get(part):
                arguments.append(_listed(getters)[index](env, _listed(env.evaluator[part])[index]))
        self._check(index, *arguments, **_listed(env.metric_options)[index])

    def _check(self, index: int, /, *given: Any, **options: Any) -> Any:
        name, arguments = self._names[index], [each for each in given if each is not _ABSENT]
        self._made[index] = made = {"metric": name}
        # A value that cannot be put into words must not cost the task its score.
        with suppress(Exception):
            made |= describe_check(name, _listed(self._env.evaluator["result"])[index], arguments, options)
        try:
            if is_own(name):
                score, output = self._own.score(name, arguments, options)
            else:
                score, output = self._metrics[index](*arguments, **options), ""
            made |= {"score": float(score), "output": shorten(output)}
        except Exception as error:
            made["output"] = _output(error)
            raise
        return score


def _output(error: Exception) -> str:
    return shorten(error.output if isinstance(error, CheckError) else traceback.format_exc())


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
