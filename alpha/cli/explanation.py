"""Print what an evaluator expected and found."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

from alpha.envs.inspection import Check

# Past this many characters, the place where two texts differ is pointed out.
LONG = 80


def explanation(checks: Iterable[Check], indent: str = "  ") -> Iterator[str]:
    for check in checks:
        score = "failed" if check.score is None else f"scores {check.score:g}"
        heading = f"{check.metric} on `{check.source}`" if check.source else check.metric
        yield f"{indent}{heading}: {score}"
        details = {"expected": check.expected, "found": check.found, "printed": check.output}
        if check.metric == "exact_match" and not check.score and len(check.expected) > LONG:
            pairs = enumerate(zip_longest(check.expected, check.found))
            same = max(next((index for index, (a, b) in pairs if a != b), 0) - 10, 0)
            details["differ"] = " and ".join(
                f"...{text[same : same + 30]}..." for text in [*details.values()][:2]
            )
        for label, text in details.items():
            for number, line in enumerate(text.splitlines()):
                yield f"{indent}  {'' if number else label:<9}{line}"
