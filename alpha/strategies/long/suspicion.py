"""How likely a path is to hold a mistake, and which step that would be."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from alpha.search.node import Node
from alpha.strategies.long.evidence import Evidence

# Only so many of the latest nodes are suspected.
HORIZON = 100
# The odds that a step is a mistake, and that a mistake is repaired by any one later step.
MISTAKE, REPAIR = 0.015, 0.05
# What multiplies the first: each further sample that proposed the same step, or any that proposed another.
AGREED, DISPUTED = 0.55, 20
# Where samples disagree, each that brings nothing new says less. It repeats this step, or a sibling.
REPEATED, REPEATED_OTHER = 0.7, 0.85
# A judge can be sure and wrong. Its evidence is scaled down to this, so that the policy can outvote it.
MOST_EVIDENCE = 12


class Suspicion(NamedTuple):
    log_odds: float
    """That the path holds a mistake which has not been repaired."""
    step: Node
    """The likeliest first bad step."""


def suspicion(tip: Node, evidence: Evidence) -> Suspicion:
    """Weigh, for each node on the path to `tip`, the hypothesis that it is the first one after a mistake."""
    path = [*islice(tip.lineage(), HORIZON)][::-1]
    priors = _priors(path)
    if not priors:
        return Suspicion(-math.inf, tip)
    backwards = range(len(path) - 1, -1, -1)
    lasting = dict(zip(backwards, evidence.accumulated(path, backwards), strict=True))
    scale = min(MOST_EVIDENCE / max(*lasting.values(), 1), 1)
    weights = {place: prior + scale * lasting[place] for place, prior in priors.items()}
    first = max(weights, key=weights.__getitem__)
    repairs = evidence.accumulated(path, range(first, len(path) - 1 - bool(tip.ending)))
    repaired = [priors[first] + math.log(REPAIR) + scale * each for each in repairs]
    return Suspicion(_log_sum([*weights.values()]) - _log_sum([0, *repaired]), path[first])


def _priors(path: Sequence[Node]) -> dict[int, float]:
    """The log odds of each hypothesis, from how the policy's samples agreed."""
    priors, disputes = {}, 0
    for place, node in reversed([*enumerate(path)]):
        if not node.parent or node.parent.lost:
            continue
        if others := [other for other in node.parent.children if other is not node]:
            # An earlier mistake would explain the disagreement too.
            disputes += 1
            repeats = (node.samples - 1) * math.log(REPEATED)
            repeats += sum(other.samples - 1 for other in others) * math.log(REPEATED_OTHER)
            votes = 0 if node.ending else repeats
        else:
            votes = (node.samples - 1) * math.log(AGREED)
        priors[place] = math.log(MISTAKE) + disputes * math.log(DISPUTED) + votes
    return priors


def _log_sum(logs: Sequence[float]) -> float:
    most = max(logs)
    return most + math.log(sum(math.exp(each - most) for each in logs))
