"""Plots of success, with its intervals, for any number of lines and names of any length."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from alpha.comparisons.comparison import Comparison
from alpha.comparisons.pairs import swept
from alpha.comparisons.results import VariantResult
from alpha.search.settings import BUDGETS

SPENDS = {"model_calls": "model calls", "cost_usd": "dollars", "total_steps": "steps and replayed steps"}
# With the ten colours, these tell 70 lines apart.
MARKERS = "osD^vPX"
NAME_WIDTH, NAME_LINES, LEGEND_ROWS = 44, 3, 35
# With more points than this on a line, its intervals are a band.
MAX_BARS = 8

Point = tuple[float, float, tuple[float, float]]
"""Where it is, the success rate, and its interval."""
Lines = Mapping[str, Sequence[Point]]


def spend_plot(comparison: Comparison) -> bytes:
    """Success against each kind of cost. A line joins the values of a budget, or of a swept setting."""
    variants = comparison.variants
    lines = _lines(variants, {*BUDGETS, *swept([variant.settings for variant in variants])})
    spends = [spend for spend in SPENDS if all(getattr(variant, spend) for variant in variants)] or [
        "model_calls"
    ]
    panels = {
        f"{SPENDS[spend]} for one task": {
            name: [(getattr(each, spend), each.success_rate, each.interval) for each in line]
            for name, line in lines.items()
        }
        for spend in spends
    }
    return plot(panels, _title(comparison))


def sweep_plot(comparison: Comparison) -> bytes | None:
    """Success against each setting that has many values, if any has. Words are placed in the order given."""
    panels, ticks = {}, {}
    for key, values in swept([variant.settings for variant in comparison.variants]).items():
        places = {value: float(index) for index, value in enumerate(values)}
        ticks[key] = values
        with suppress(ValueError):
            places, ticks[key] = {value: float(value) for value in values}, []
        panels[key] = {
            name: [(places[each.settings[key]], each.success_rate, each.interval) for each in line]
            for name, line in _lines(comparison.variants, {key}).items()
        }
    return plot(panels, _title(comparison), ticks) if panels else None


def plot(panels: Mapping[str, Lines], title: str, ticks: Mapping[str, Sequence[str]] = {}) -> bytes:
    """A PNG image. `panels` and `ticks` go by the label of the horizontal axis."""
    names = [*dict.fromkeys(name for lines in panels.values() for name in lines)]
    labels, columns = [*map(_label, names)], math.ceil(len(names) / LEGEND_ROWS)
    text_lines = [line for label in labels for line in label.splitlines()]
    legend_width = columns * (0.7 + 0.085 * max(map(len, text_lines))) if text_lines else 0
    height = max(4, 0.8 + (0.17 * len(text_lines) + 0.08 * len(names)) / columns)
    figure = Figure(figsize=(1 + 4.5 * len(panels) + legend_width, height), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    handles: dict[str, Any] = {}
    for axes, (quantity, lines) in zip(all_axes, panels.items(), strict=True):
        handles |= {name: _draw(axes, points, names.index(name)) for name, points in lines.items()}
        axes.set_xlabel(_label(quantity), parse_math=False)
        axes.set_ylim(0, 1)
        if words := ticks.get(quantity):
            axes.set_xticks(range(len(words)), map(_label, words), rotation=90, parse_math=False)
        elif quantity not in ticks:
            axes.set_xlim(0, 1.05 * (max(point[0] for points in lines.values() for point in points) or 1))
        if not words and all(point[0] % 1 == 0 for points in lines.values() for point in points):
            axes.locator_params("x", integer=True, steps=[1, 2, 5, 10])
        axes.yaxis.set_major_formatter("{x:.0%}")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    all_axes[0].set_ylabel("success, with its 95% interval")
    all_axes[0].set_title(title, loc="left")
    if text_lines:
        legend = figure.legend(
            [handles[n] for n in names],
            ["-"] * len(names),
            loc="outside right upper",
            frameon=False,
            ncols=columns,
        )
        # Matplotlib would drop a label that begins with an underscore, and typeset one with dollar signs.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, parse_math=False)
    # It warns of each character that its font lacks.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        figure.savefig(png := io.BytesIO(), format="png", dpi=150)
    return png.getvalue()


def _draw(axes: Axes, points: Sequence[Point], number: int) -> Any:
    x, rates, intervals = zip(*sorted(points), strict=True)
    low, high = zip(*intervals, strict=True)
    style: dict[str, Any] = {
        "color": f"C{number % 10}",
        "marker": MARKERS[number % len(MARKERS)],
        "clip_on": False,
    }
    if len(points) > MAX_BARS:
        axes.fill_between(x, low, high, color=style["color"], alpha=0.15, linewidth=0)
        return axes.plot(x, rates, markersize=4, markevery=max(len(points) // 20, 1), **style)[0]
    bars = [[abs(bound - rate) for bound, rate in zip(side, rates, strict=True)] for side in (low, high)]
    return axes.errorbar(x, rates, bars, capsize=3, **style).lines[0]


def _lines(variants: Iterable[VariantResult], joined: set[str]) -> dict[str, list[VariantResult]]:
    lines: dict[str, list[VariantResult]] = {}
    for variant in variants:
        others = " ".join(f"{key}={value}" for key, value in variant.settings.items() if key not in joined)
        lines.setdefault(others if variant.settings else variant.name, []).append(variant)
    return lines


def _label(name: str) -> str:
    """A name that is too long loses its middle, since paths and settings differ at their ends."""
    half = NAME_WIDTH * NAME_LINES // 2 - 2
    return textwrap.fill(name if len(name) <= 2 * half else f"{name[:half]}...{name[-half:]}", NAME_WIDTH)


def _title(comparison: Comparison) -> str:
    return f"{comparison.variants[0].tasks:,} {'simulated ' * comparison.simulated}tasks"
