"""A simulated task: a corridor of right steps, with mistakes beside each. It all follows from its id.

The simulated policy and judge read this truth through noise. The search sees only their answers.
"""

import base64
import functools
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from alpha.actions import Action, Done, Type
from alpha.parts import Settings
from alpha.search.records import Element, Observation, Proposal, Screenshot
from alpha.sim.settings import LONG, SIM, SimSettings


class Kind(NamedTuple):
    easy: tuple[float, float]
    """The range of the chance that the policy proposes the right step, at an easy one."""
    start: float
    """The judge's true view of the first state."""
    progress: float
    """How much that rises along the right steps."""


# The judge of a long task is asked whether the path is on course, since one step in hundreds is no progress.
KINDS = {SIM: Kind((0.8, 0.98), 0.1, 0.7), LONG: Kind((0.97, 1), 0.55, 0.2)}
HARD = 0.05, 0.35
UNDOING = 0.7
MISTAKES = 4
FINISHED = 0.95
# The judge sees a mistake only dimly, even one that is fatal.
DETOUR, FATAL, FALSE_DONE = 0.1, 0.15, 0.2

NEXT, UNDO = "next", "undo"
_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
_BLANK = Screenshot(png=base64.b64decode(_PIXEL), size=(1, 1))


class State(NamedTuple):
    position: int = 0
    mistakes: tuple[str, ...] = ()
    """Those not undone. One whose name starts with "fatal" never can be."""

    @classmethod
    def of(cls, observation: Observation) -> "State":
        position, *mistakes = observation.elements[0].text.split()
        return cls(int(position), tuple(mistakes))

    def after(self, actions: Sequence[Action]) -> "State":
        position, mistakes = self
        for action in actions:
            word = action.text if isinstance(action, Type) else "stray"
            if word == NEXT and not mistakes:
                position += 1
            elif word == UNDO and mistakes and not mistakes[-1].startswith("fatal"):
                mistakes = mistakes[:-1]
            else:
                mistakes = (*mistakes, word)
        return State(position, mistakes)


@functools.lru_cache(maxsize=4096)
def show(state: State) -> Observation:
    text = " ".join((str(state.position), *state.mistakes))
    return Observation(screenshot=_BLANK, elements=(Element(role="state", text=text),))


@functools.cache
def _proposal(word: str | None) -> Proposal:
    return Proposal(actions=(Type(text=word) if word else Done(),), intent=word or "done")


class _Place(NamedTuple):
    """What the policy makes of one state, the same at every visit."""

    right: Proposal
    chance: float
    wrong: list[Proposal]
    favourite: Proposal


class World:
    def __init__(self, task: str, settings: SimSettings) -> None:
        self._task, self._settings = task, settings
        self._kind = KINDS[LONG if task.startswith(LONG) else SIM]
        self._places: dict[State, _Place] = {}
        random = Random(task)
        self.depth = random.randint(settings.sim_min_depth, settings.sim_max_depth)
        hard = [random.random() < settings.sim_hard_steps for _ in range(self.depth)]
        # Saying done is one more step, and an easy one.
        self._chances = [random.uniform(*HARD if each else self._kind.easy) for each in (*hard, False)]

    def solved(self, state: State) -> bool:
        return state == (self.depth, ())

    def propose(self, state: State, random: Random) -> Proposal:
        place = self._places.get(state) or self._places.setdefault(state, self._place(state))
        if self._settings.sim_flawless:
            return place.right
        if random.random() < self._settings.sim_repetition:
            return place.favourite
        return place.right if random.random() < place.chance else random.choice(place.wrong)

    def perceive(self, state: State, ended: bool, random: Random, bias: float) -> float:
        """The judge's score for a state, given the bias of the call in which it is judged."""
        settings = self._settings
        lasting = Random(f"{self._task} judge {state} {ended}")
        score = self._kind.start + self._kind.progress * min(state.position / self.depth, 1)
        score -= sum(FATAL if mistake.startswith("fatal") else DETOUR for mistake in state.mistakes)
        if ended:
            score = FINISHED if self.solved(state) else score - FALSE_DONE
        wrong = bool(state.mistakes) or (ended and not self.solved(state))
        if lasting.random() < settings.sim_outliers and wrong:
            score = FINISHED
        score += lasting.gauss(0, settings.sim_lasting_noise) + random.gauss(0, settings.sim_noise) + bias
        return min(max(score, 0), 1)

    def _place(self, state: State) -> _Place:
        random, settings = Random(f"{self._task} policy {state}"), self._settings

        def mistake(number: int) -> Proposal:
            draw = random.random()
            if draw < settings.sim_false_done and not self.solved(state):
                return _proposal(None)
            return _proposal(f"{'fatal' if draw > 1 - settings.sim_irreversible else 'stray'}{number}")

        wrong = [mistake(number) for number in range(MISTAKES)]
        if state.mistakes:
            right, chance = _proposal(UNDO), UNDOING
        else:
            right, chance = _proposal(None if self.solved(state) else NEXT), self._chances[state.position]
        return _Place(right, chance, wrong, right if random.random() < chance else random.choice(wrong))


class Worlds:
    """Each task's world, cached while the task is being searched."""

    def __init__(self, config: Settings) -> None:
        self.settings = SimSettings.of(config)
        self.of = functools.lru_cache(maxsize=64)(functools.partial(World, settings=self.settings))
