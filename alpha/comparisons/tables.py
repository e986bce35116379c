"""A comparison's results table, for a paper. Names stay text in both formats."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from alpha.comparisons.results import VariantResult
from alpha.store.statistics import Rate
from alpha.store.summary import dollars

if TYPE_CHECKING:
    from alpha.comparisons.comparison import Comparison

# As many as fit across a page, and down it.
RATES_PER_TABLE, ROWS_PER_PAGE = 3, 40
MAX_NAME_WIDTH = 20

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    # These would form a ligature, or be read as an argument of the line break before them.
    **{character: f"{{{character}}}" for character in "-[]*"},
}
# The letters beyond ASCII that pdfLaTeX sets with no package.
_LETTERS = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿĆćČčĚěĞğŁłŃńŇňŐőŒœŘřŚśŞşŠšŮůŰűŹźŻżŽž"


class _Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]


def as_markdown(comparison: "Comparison") -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    blocks = [
        "\n".join(
            [
                line(table.headings),
                line([":--", *["--:"] * (len(table.headings) - 1)]),
                *map(line, table.rows),
            ]
        )
        for table in _tables(comparison, _markdown_text, " to ", _markdown_text)
    ]
    return "\n\n".join([*blocks, _caption(comparison)]) + "\n"


def as_latex(comparison: "Comparison") -> str:
    r"""One `table` to `\input`, or several if it would not fit on a page. They need no package."""
    pages, used = list[list[str]](), math.inf
    for table in _tables(comparison, _latex_text, "--", _latex_heading):
        # A name's escapes take no room.
        widths = [len(re.sub(r"\\\w+|[{}]", "", row[0])) / MAX_NAME_WIDTH for row in table.rows]
        long, row_height = max(widths) > 1, math.ceil(fmean(widths)) or 1
        most = max(ROWS_PER_PAGE // row_height, 1)
        heading, *rows = (" & ".join(cells) + r" \tabularnewline" for cells in (table.headings, *table.rows))
        rows = [rf"\raggedright {row}" for row in rows] if long else rows
        columns = (r"p{0.3\linewidth}" if long else "l") + "r" * (len(table.headings) - 1)
        for some in (rows[start : start + most] for start in range(0, len(rows), most)):
            if (used := used + (height := len(some) * row_height + 3)) > ROWS_PER_PAGE:
                pages, used = [*pages, []], height
            pages[-1] += [rf"\begin{{tabular}}{{{columns}}}", r"\hline", heading, r"\hline", *some, r"\hline"]
            pages[-1] += [r"\end{tabular}\par\medskip"]
    captions = [
        _caption(comparison).replace("%", r"\%"),
        *["Continued."] * (len(pages) - 1),
    ]
    opening = r"\begin{table}", r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"
    return "".join(
        "\n".join([*opening, *lines, rf"\caption{{{caption}}}", r"\end{table}", ""])
        for lines, caption in zip(pages, captions, strict=True)
    )


def _tables(
    comparison: "Comparison", text: Callable[[str], str], to: str, heading: Callable[[str], str]
) -> Iterator[_Table]:
    def cell(rate: Rate) -> str:
        low, high = (100 * bound for bound in rate.interval)
        return f"{100 * rate.success_rate:.1f} ({low:.0f}{to}{high:.0f})"

    def spent(variant: VariantResult) -> list[str]:
        figures = f"{variant.model_calls:,.1f}", f"{variant.total_steps:,.1f}", f"{variant.resets:,.1f}"
        return [*figures, dollars(variant.cost_usd).replace("$", r"\$")]

    variants, first = comparison.variants, comparison.variants[0]
    headings = ["Variant", f"All ({first.tasks:,})", "Calls", "Steps", "Resets", "Cost"]
    yield _Table(headings, [[text(each.name), cell(each), *spent(each)] for each in variants])
    for kind in ("groups", "domains") if len(first.domains) > 1 else ():
        names = [*getattr(first, kind)]
        for some in (
            names[start : start + RATES_PER_TABLE] for start in range(0, len(names), RATES_PER_TABLE)
        ):
            headings = [heading(f"{name} ({getattr(first, kind)[name].tasks:,})") for name in some]
            rows = [
                [text(each.name), *(cell(getattr(each, kind)[name]) for name in some)] for each in variants
            ]
            yield _Table(["Variant", *headings], rows)
    if len(comparison.differences) <= ROWS_PER_PAGE:
        rows = [
            [
                text(f"{each.a} minus {each.b}"),
                f"{100 * each.delta:+.1f}",
                "{:+.1f} to {:+.1f}".format(*(100 * bound for bound in each.interval)),
                f"{each.p_adjusted:.2g}" + " (confounded)" * bool(each.confound),
            ]
            for each in comparison.differences
        ]
        yield _Table(["Difference", "Points", "Interval", "Adjusted p"], rows)


def _caption(comparison: "Comparison") -> str:
    variants, simulated = comparison.variants, comparison.simulated
    looks = "; ".join(look.description for look in comparison.earlier_looks)
    seeds = " or ".join(map(str, sorted({variant.seeds for variant in variants})))
    errors = sum(variant.errors for variant in variants)
    return (
        (
            f"Success in percent{' on simulated tasks' * simulated}, with 95% Wilson "
            f"intervals. Each heading gives its number of tasks. Seeds: {seeds}. Calls, steps (replays "
            "included), resets and cost are means for one task."
        )
        + f" Attempts that ended in an error, and count as 0: {errors:,}." * bool(errors)
        + f" Earlier looks: {looks}. No p allows for them." * bool(looks)
    )


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$!#:@]", r"\\\g<0>", _one_line(text))


def _latex_text(text: str) -> str:
    def escape(character: str) -> str:
        known = character.isascii() or character in _LETTERS
        escaped = _LATEX.get(character, character) if known else f"{{[}}U+{ord(character):04X}{{]}}"
        return escaped + r"\allowbreak{}" * (
            not character.isalnum() and character != "=" and len(text) > MAX_NAME_WIDTH
        )

    return "".join(map(escape, unicodedata.normalize("NFC", _one_line(text))))


def _latex_heading(text: str) -> str:
    """On two lines, since OSWorld's domains have long names."""
    name, _, tasks = text.rpartition(" ")
    return rf"\shortstack[r]{{\strut {_latex_text(name)}\\{tasks}}}"


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
