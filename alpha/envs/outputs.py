"""The outputs of code: take them from an environment, and compare a replay's with the recorded ones."""

import re
from collections.abc import Sequence

from alpha.actions import Action, Code, Program
from alpha.envs.backend import Environment
from alpha.search.records import Observation, Output

# As `ls -l` and `date` print it. On a screen, too, a clock may differ.
_TIME_OF_DAY = re.compile(r"(?<![\d:])\d\d?:\d\d(:\d\d(\.\d+)?)?(?![\d:])")


async def perform(
    environment: Environment, actions: Sequence[Action], seen: Observation | None = None
) -> tuple[Output, ...]:
    """Take one step, and return an output for each action that is code or a program."""
    returned = await environment.act(actions, seen)
    expected = len(_running(actions))
    if len(outputs := tuple(returned or ()) if expected else ()) != expected:
        raise ValueError(f"the environment gave {len(outputs)} outputs for {expected} code actions")
    return outputs


def worth_keeping(actions: Sequence[Action], outputs: Sequence[Output]) -> tuple[Output, ...]:
    """All but those of programs that only used the mouse and keyboard, and did so without an error."""
    return tuple(
        output.model_copy(update={"answer": None})
        for action, output in zip(_running(actions), outputs, strict=True)
        if not (isinstance(action, Program) and action.read_as and output.status == 0)
    )


def _running(actions: Sequence[Action]) -> list[Action]:
    return [action for action in actions if isinstance(action, Code | Program)]


def repeated(recorded: Sequence[Output], replayed: Sequence[Output]) -> bool:
    """Whether code did the same again. Later steps may rely on anything that it printed, unseen."""
    first, second = (
        [(o.status, _TIME_OF_DAY.sub("", o.text)) for o in each] for each in (recorded, replayed)
    )
    return first == second
