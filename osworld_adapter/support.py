"""Which of a task's set-up steps, getters and metrics an environment lacks, and which exist nowhere."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from osworld_adapter.keys import vocabulary
from osworld_adapter.outline import Outline
from osworld_adapter.worker.own_check import is_own


class Support(NamedTuple):
    steps: Collection[str]
    getters: Collection[str]
    metrics: Collection[str]

    def obstacles(self, task: Outline, lacking: str) -> Iterator[str]:
        """`lacking` begins the message about parts that some version of OSWorld has."""
        names = vocabulary()["names"]
        kinds = ("set-up step", "getter", "metric")
        here = dict(zip(kinds, self, strict=True))
        known = dict(
            zip(
                kinds,
                (vocabulary()["steps"], names["getters"].split(), names["metrics"].split()),
                strict=True,
            )
        )
        absent = [
            (k, name)
            for k, name in task.parts
            if name not in here[k] and not (k == "metric" and is_own(name))
        ]
        if elsewhere := [f"{kind} {name!r}" for kind, name in absent if name in known[kind]]:
            yield f"{lacking} the {', '.join(elsewhere)}"
        for kind, name in absent:
            if name not in known[kind]:
                yield f"unknown {kind} {name!r} ({_advice(kind, name, {*here[kind], *known[kind]})})"


def _advice(kind: str, name: str, known: set[str]) -> str:
    if kind == "metric" and "." in name:
        return f"did you mean {':'.join(name.removesuffix('.py').rsplit('.', 1))!r}?"
    [nearest] = get_close_matches(name, sorted(known), n=1, cutoff=0)
    own = "; a check of your own is named module:function" * (kind == "metric")
    return f"the nearest is {nearest!r}{own}"
