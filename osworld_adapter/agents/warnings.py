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


@dataclass
class Warnings:
    _samples: dict[object, set[tuple[str, ...]]] = field(default_factory=lambda: defaultdict(set))
    _agreements: int | None = 0
    """None once two samples have differed, or the warning has been given."""
    _unread: bool = False

    def note(self, live: LiveTurn, actions: Sequence[str], *, advised: bool) -> None:
        if live.turn.advice and live.requests and not (advised or self._unread):
            self._unread = True
            logging.getLogger(__name__).warning(UNREAD)
        key = live.call.key
        if self._agreements is None or key.round:
            return
        earlier = self._samples[key.task, key.node, key.expansion]
        if earlier:
            self._agreements = self._agreements + 1 if tuple(actions) in earlier else None
        earlier.add(tuple(actions))
        if self._agreements and (live.greedy or self._agreements == AGREEMENTS):
            self._agreements = None
            logging.getLogger(__name__).warning(AGREE.format(cause=" at its temperature of 0" * live.greedy))
