"""Signs that a search is spending on an agent that it cannot help."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from osworld_adapter.agents.turns import LiveTurn

# Further samples in a row that did just what their expansion's first did.
AGREEMENTS = 4
AGREE = (
    "The agent's samples always agree{cause}, so the search pays for each and has nothing to choose from. "
    "Raise its temperature in --agent-args, or give --tell-siblings."
)
UNREAD = (
    "The agent's requests do not hold what the search added to its instruction. Some agents read that only "
    "at a task's first step. To pay for no reflection, give --no-reflect."
)
CHANGED = (
    "While its memory was rebuilt, the agent's requests differed from those in the journal. That is harmless "
    "if they hold the time. If you have edited the agent, this run now mixes two versions of it."
)
UNSEEN = (
    "The agent may call its model by other means than httpx or requests. Each such step counts as one call "
    "of unknown cost, and a task that is interrupted has to start again."
)
UNCOUNTED = "The agent sends a POST to %s when it is built or reset, which is not counted."


@dataclass
class Warnings:
    _samples: dict[object, set[tuple[str, ...]]] = field(default_factory=lambda: defaultdict(set))
    _agreements: int | None = 0
    """None once two samples have differed, or the warning has been given."""
    _given: set[str] = field(default_factory=set)

    def give_once(self, warning: str, *arguments: object) -> None:
        if warning not in self._given:
            self._given.add(warning)
            logging.getLogger(__name__).warning(warning, *arguments)

    def note(self, live: LiveTurn, actions: Sequence[str], *, advised: bool) -> None:
        if live.turn.advice and live.requests and not advised:
            self.give_once(UNREAD)
        if not live.turn.repeatable:
            self.give_once(UNSEEN)
        key = live.call.key
        # Outside a search, samples are rollouts and may well agree.
        if self._agreements is None or key.round or not live.call.node:
            return
        earlier = self._samples[key.task, key.node, key.expansion]
        if earlier:
            self._agreements = self._agreements + 1 if tuple(actions) in earlier else None
        earlier.add(tuple(actions))
        if self._agreements and (live.greedy or self._agreements == AGREEMENTS):
            self._agreements = None
            self.give_once(AGREE.format(cause=" at its temperature of 0" * live.greedy))
