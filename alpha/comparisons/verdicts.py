"""A comparison's differences, in words."""

from collections.abc import Iterator

from alpha.comparisons.comparison import Comparison, Difference
from alpha.comparisons.paired import LEVEL
from alpha.comparisons.results import VariantResult
from alpha.store.summary import dollars

# With more differences than the first of these, only the second number of them are given.
MAX_LISTED, CLEAREST = 30, 10


def verdicts(comparison: Comparison) -> Iterator[str]:
    listed, looks = [*comparison.differences], comparison.earlier_looks
    if len(listed) > MAX_LISTED:
        significant = sum(each.different for each in listed)
        yield f"differences.csv has {len(listed):,}, of which {significant:,} are significant. The clearest:"
        listed = sorted(listed, key=lambda each: each.p)[:CLEAREST]
    spent = {variant.name: _spent(variant) for variant in comparison.variants}
    said = ""
    for difference in listed:
        yield _verdict(difference, spent, several=len(comparison.differences) > 1, looks=len(looks))
        if difference.power and difference.p_adjusted >= LEVEL and difference.power.description != said:
            yield f"  {(said := difference.power.description)}"
    if looks:
        yield (
            f"Earlier looks: {'; '.join(look.description for look in looks)}. Each look is another "
            "chance of a false positive, and no p allows for that. Report them with any result."
        )


def _verdict(difference: Difference, spent: dict[str, str], *, several: bool, looks: int) -> str:
    a, b = difference.a, difference.b
    low, high = (100 * bound for bound in difference.interval)
    p = f"{'adjusted ' * several}p = {difference.p_adjusted:.2g}"
    p += f", after {looks} earlier look{'s' * (looks > 1)}" * bool(looks)
    if difference.confound:
        finding = f"Neither can be called better: {difference.confound}."
    elif difference.different:
        finding = f"{a if difference.delta > 0 else b} is better."
    elif difference.p_adjusted >= LEVEL:
        finding = "The data cannot tell them apart."
    else:
        corrected = difference.p_adjusted * (looks + 1)
        finding = (
            f"{a if difference.delta > 0 else b} is ahead, but not significantly if the {looks + 1} looks "
            f"are allowed for (p = {corrected:.2g} by Bonferroni's method)."
        )
    return (
        f"{a} minus {b}: {100 * difference.delta:+.1f} points ({low:+.1f} to {high:+.1f}, {p}), "
        f"at {spent[a]} against {spent[b]} a task. {finding}"
    )


def _spent(variant: VariantResult) -> str:
    return f"{variant.model_calls:,.1f} calls" + f" ({dollars(variant.cost_usd)})" * bool(variant.cost_usd)
