"""Print what an evaluator expected and found."""

from collections.abc import Iterable, Iterator

from alpha.envs.inspection import Check


def explanation(checks: Iterable[Check], indent: str = "  ") -> Iterator[str]:
    for check in checks:
        score = "failed" if check.score is None else f"scores {check.score:g}"
        heading = f"{check.metric} on `{check.source}`" if check.source else check.metric
        yield f"{indent}{heading}: {score}"
        details = {"expected": check.expected, "found": check.found, "printed": check.output}
        for label, text in details.items():
            for number, line in enumerate(text.splitlines()):
                yield f"{indent}  {'' if number else label:<9}{line}"
