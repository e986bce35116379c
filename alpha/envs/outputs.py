"""The outputs of code: take them from an environment, and compare a replay's with the recorded ones."""

import re
from collections.abc import Sequence

from alpha.actions import Action, Code
from alpha.envs.backend import Environment
from alpha.search.records import Observation, Output

# As `ls -l` and `date` print it. On a screen, too, a clock may differ.
_TIME_OF_DAY = re.compile(r"(?<![\d:])\d\d?:\d\d(:\d\d(\.\d+)?)?(?![\d:])")


async def perform(
    environment: Environment, actions: Sequence[Action], seen: Observation | None = None
) -> tuple[Output, ...]:
    """Take one step, and return what its code gave."""
    returned = await environment.act(actions, seen)
    programs = sum(isinstance(action, Code) for action in actions)
    if len(outputs := tuple(returned or ()) if programs else ()) != programs:
        raise ValueError(f"the environment gave {len(outputs)} outputs for {programs} code actions")
    return outputs


def repeated(recorded: Sequence[Output], replayed: Sequence[Output]) -> bool:
    """Whether code did the same again. Later steps may rely on anything that it printed, unseen."""
    first, second = (
        [(o.status, _TIME_OF_DAY.sub("", o.text)) for o in each] for each in (recorded, replayed)
    )
    return first == second
