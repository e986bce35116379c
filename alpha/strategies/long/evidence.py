"""What the judge's reviews, and the signals that cost nothing, say of where a path went wrong.

A review's score is modelled as the judge's usual level, less `FALL` if the state comes after a mistake, plus
a bias that the whole review shares, plus noise. The level, the bias and the noise are learned for each task
from the stretches that were found sound. Evidence is a log likelihood ratio against a path with no mistake.
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from statistics import fmean, median

from alpha.search.node import Node
from alpha.search.records import Verdict

FALL = 0.16
# What is assumed of a judge before it has been seen.
LEVEL, BIAS, NOISE = 0.6, 0.12, 0.07
# A model repeats round numbers, which would make its smallest hesitation look like a mistake.
LEAST_NOISE = 0.06
# The share of steps that give a signal after a mistake, and what is first assumed of a sound path.
TROUBLED, USUAL = 0.4, 0.02
# More than a bias would explain.
FAR_BELOW = 0.4
# How far back a repeated screen counts as a signal.
RECENT = 4
# A done or fail below this score is evidence of a mistake, at this much for each unit of the difference.
CLAIM, CLAIM_WEIGHT = 0.75, 20


def gives_signal(node: Node) -> bool:
    """Whether the policy had a doubt, or its steps led to a screen that the path has only just shown."""
    if any(step.proposal.doubt for step in node.steps):
        return True
    if node.ending or any(step.outputs for step in node.steps):
        return False
    return any(above.observation == node.observation for above in islice(node.lineage(), 1, RECENT + 1))


class Evidence:
    def __init__(self) -> None:
        self._scores: dict[Node, dict[int, float]] = {}
        """Each node's scores, by the number of the review."""
        self._reviews = 0
        self._signals: dict[Node, bool] = {}
        self._levels = deque[float](maxlen=8)
        self._changes = deque([NOISE] * 8, maxlen=100)
        self._sound_signals = [USUAL * 20, 20]

    @property
    def level(self) -> float:
        return fmean(self._levels or [LEVEL])

    @property
    def usual_signals(self) -> float:
        """The share of this task's sound steps that give a signal all the same."""
        return min(self._sound_signals[0] / self._sound_signals[1], TROUBLED)

    def has_reviewed(self, node: Node) -> bool:
        return node in self._scores

    def add(self, review: Mapping[Node, Verdict]) -> set[Node]:
        """Returns the nodes that hindsight has shown to be unsound. Their earlier scores are forgotten."""
        self._reviews += 1
        unsound = set()
        for node, verdict in review.items():
            if verdict.score is None:
                continue
            scores = self._scores.setdefault(node, {})
            if scores and verdict.score < min(max(scores.values()), self.level) - FAR_BELOW:
                unsound.add(node)
                scores.clear()
            scores[self._reviews] = verdict.score
        return unsound

    def learn_from(self, sound: Mapping[Node, Verdict]) -> None:
        if scores := [verdict.score for verdict in sound.values() if verdict.score is not None]:
            self._levels.append(fmean(scores))
            self._changes.extend(abs(first - second) for first, second in pairwise(scores))
            self._sound_signals[0] += sum(map(self._signal, sound))
            self._sound_signals[1] += len(sound)

    def accumulated(self, path: Sequence[Node], order: Iterable[int]) -> Iterator[float]:
        """Take these places on the path as unsound, one after another, and yield the evidence so far."""
        noise, level, usual = max(median(self._changes), LEAST_NOISE) ** 2, self.level, self.usual_signals
        shrinkage = noise / self._variance_of_bias()
        weights, sums = defaultdict[int, float](float), defaultdict[int, float](float)
        for node in path:
            for review, score, weight in self._readings(node):
                weights[review] += weight
                sums[review] += weight * (score - level)
        total = 0.0
        for place in order:
            node = path[place]
            for review, score, weight in self._readings(node):
                # The second term is what the review's bias would explain as well.
                before, after = sums[review], sums[review] + weight * FALL
                own = weight * ((score - level) ** 2 - (score - level + FALL) ** 2)
                total += (own + (after**2 - before**2) / (weights[review] + shrinkage)) / (2 * noise)
                sums[review] = after
            # A signal is the policy's reaction to the state before it.
            for child in path[place + 1 : place + 2]:
                if self._signal(child):
                    total += math.log(TROUBLED / usual)
                elif not child.ending:
                    total += math.log((1 - TROUBLED) / (1 - usual))
            if node.ending and node.score is not None:
                total += CLAIM_WEIGHT * (CLAIM - node.score)
            yield total

    def _readings(self, node: Node) -> Iterator[tuple[int, float, float]]:
        """A judge misreads one screen in much the same way each time, so its scores share their weight."""
        scores = self._scores.get(node, {})
        return ((review, score, 2 / (1 + len(scores))) for review, score in scores.items())

    def _variance_of_bias(self) -> float:
        """It includes that of the level, which is hardly known at first."""
        count, level = len(self._levels), self.level
        seen = sum((each - level) ** 2 for each in self._levels)
        return (2 * BIAS**2 + seen) / (count + 1) * (1 + 1 / max(count, 0.3))

    def _signal(self, node: Node) -> bool:
        if node not in self._signals:
            self._signals[node] = gives_signal(node)
        return self._signals[node]
