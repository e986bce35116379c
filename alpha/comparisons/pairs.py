"""Which variants are tested against which."""

from collections.abc import Mapping, Sequence
from itertools import combinations

# A setting with more values than this is drawn as a curve, and each is tested only against the first.
MAX_PAIRED_VALUES = 8


def swept(variants: Sequence[Mapping[str, str]]) -> dict[str, list[str]]:
    """The settings that have too many values to test every pair, with those values in the order given."""
    values = {key: [*dict.fromkeys(each[key] for each in variants)] for key in variants[0]}
    return {key: own for key, own in values.items() if len(own) > MAX_PAIRED_VALUES}


def tested_pairs(variants: Sequence[Mapping[str, str]]) -> list[tuple[int, int]]:
    """The indexes of every two variants that differ in no more than one setting."""
    firsts = {key: values[0] for key, values in swept(variants).items()}

    def tested(a: Mapping[str, str], b: Mapping[str, str]) -> bool:
        differing = [key for key in a if a[key] != b[key]]
        return len(differing) < 2 and all(firsts.get(key, a[key]) == a[key] for key in differing)

    return [(i, j) for (i, a), (j, b) in combinations(enumerate(variants), 2) if tested(a, b)]
