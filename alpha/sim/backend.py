"""The environments `sim` and `sim-long`, and their suites."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from alpha.actions import Action, Done, Fail
from alpha.envs.backend import Backend, Environment, Platform, TaskSpec
from alpha.errors import InputError
from alpha.search.records import Observation, Task
from alpha.sim.agent import SUBSTITUTES
from alpha.sim.settings import LONG, SIM, SimSettings
from alpha.sim.world import State, World, Worlds, show

MAX_TASKS = 100_000


def suite(argument: str, config: object = None, name: str = SIM) -> list[TaskSpec]:
    """`sim:N` is the first N tasks, and `sim:A-B` those numbered from A to B."""
    found = re.fullmatch(r"(?:([0-9]{1,9})-)?([0-9]{1,9})", argument)
    numbers = range(int(found[1] or 1), int(found[2]) + 1) if found else range(0)
    if not 0 < len(numbers) <= MAX_TASKS:
        raise InputError(
            f"Write {name}:N or {name}:FIRST-LAST, for 1 to {MAX_TASKS:,} tasks, as in {name}:500."
        )
    tasks = (Task(id=f"{name}-{number}", domain=name, instruction="A simulated task.") for number in numbers)
    return [TaskSpec(task=task, definition={}, env=name) for task in tasks]


long_suite = partial(suite, name=LONG)


class SimBackend(Backend):
    Settings = SimSettings
    simulated = True
    substitutes = SUBSTITUTES
    suite = SIM

    def __init__(self, config: SimSettings) -> None:
        self._worlds = Worlds(config)

    def load(self, path: Path) -> list[TaskSpec]:
        raise InputError(f"The environment sim has only its own tasks, such as sim:500, and not {path}.")

    def obstacles(self, spec: TaskSpec) -> list[str]:
        ours = spec.task.domain == self.suite and not spec.definition
        return [] if ours else [f"it is not a simulated task, such as those of {self.suite}:500"]

    def check(self) -> Platform:
        # The settings cannot check this, as their defaults depend on the suite.
        if (least := self._worlds.settings.sim_min_depth) > (most := self._worlds.settings.sim_max_depth):
            raise InputError(f"sim_min_depth is above sim_max_depth: they are {least} and {most}.")
        return Platform(details={"figures": "simulated"}, reset_seconds=0, step_seconds=0)

    def create(self, spec: TaskSpec, *, accessibility: bool) -> "SimEnvironment":
        return SimEnvironment(self._worlds.of(spec.task.id))


class LongSimBackend(SimBackend):
    suite = LONG
    defaults = {"sim_min_depth": 100, "sim_max_depth": 300, "sim_hard_steps": 0.015}


class SimEnvironment(Environment):
    def __init__(self, world: World) -> None:
        self._world = world
        self._state = State()

    async def reset(self) -> None:
        self._state = State()

    async def act(self, actions: Sequence[Action], seen: Observation | None = None) -> None:
        self._state = self._state.after(actions)

    async def observe(self) -> Observation:
        return show(self._state)

    async def evaluate(self, ending: Done | Fail | None) -> float:
        return float(self._world.solved(self._state) and not isinstance(ending, Fail))
