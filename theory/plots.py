"""The figures, at the width of a paper's page. Colour is never the only difference between two lines."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from string import ascii_lowercase
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from theory.checks import Point, Report
from theory.coverage import DELTAS

STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 9,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "legend.columnspacing": 1,
    # Journals refuse the Type 3 fonts that matplotlib embeds by default.
    "pdf.fonttype": 42,
}
# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00")
MARKERS = "os^Dv"
HORIZON = "horizon, $T$"


@dataclass(frozen=True)
class Panel:
    title: str
    xlabel: str
    ylabel: str = "regret"
    xscale: str = "linear"
    yscale: str = "linear"
    bound: str = "bound"
    """What the legend calls the points' bound."""


def _by_round(title: str) -> Panel:
    return Panel(title, "round, $t$", xscale="log", yscale="log", bound="bound at $T$")


FIGURES = {
    "coverage": {
        f"delta {delta}": Panel(
            f"Coverage at $\\delta$ = {delta}", "pulls, $n$", "miss rate", "log", bound="$\\delta$"
        )
        for delta in DELTAS
    },
    "regret": {
        "indices": _by_round("Mean indices"),
        "controls": _by_round("Broken assumptions"),
        "max": _by_round("The max index"),
        "own": _by_round("Regret by round"),
    },
    "growth": {
        "ln T": Panel("Growth in the horizon", "$\\ln T$"),
        "K": Panel("Growth in the arms", "arms, $K$"),
        "variance": Panel("From a perfect to a useless predictor", "residual variance, $s^2$"),
        "ratio": Panel(
            "Against standard UCT", "residual variance, $s^2$", "ratio of regrets", bound="ratio of bounds"
        ),
    },
    "ratio": {
        "ratio by T": Panel(
            "Against standard UCT", HORIZON, "ratio of regrets", "log", bound="ratio of bounds"
        ),
        "regret by T": Panel("The two regrets", HORIZON, "regret at $T$", "log"),
    },
}


def plot(report: Report, panels: Mapping[str, Panel]) -> Figure:
    shown = [point for point in report.points if point.panel in panels]
    rows = math.ceil(len(panels) / 3)
    figure = Figure(figsize=(7, 0.9 + 2.4 * rows), layout="constrained")
    grid = figure.subplots(rows, len(panels) // rows, squeeze=False)
    for axes, letter, (name, panel) in zip(grid.flat, ascii_lowercase, panels.items(), strict=False):
        axes.set_title(f"({letter}) {panel.title}", loc="left")
        _draw(axes, panel, [point for point in shown if point.panel == name])
    caption = "Simulated; bands are 99.9% intervals"
    if any("standard UCT" in point.series or "ratio" in point.panel for point in shown):
        caption += ". Standard UCT is mean + $\\sqrt{\\ln T \\,/\\, n}$ on the raw scores"
    figure.suptitle(caption, x=0.995, ha="right", size=7, color="0.35")
    return figure


def _draw(axes: Axes, panel: Panel, points: Sequence[Point]) -> None:
    axes.set(xlabel=panel.xlabel, ylabel=panel.ylabel, xscale=panel.xscale, yscale=panel.yscale)
    lines = {name: list(line) for name, line in groupby(points, lambda point: point.series)}
    bounds = {tuple(point.bound for point in line) for line in lines.values()}
    for (name, line), colour, marker in zip(lines.items(), COLOURS, MARKERS, strict=False):
        x, measured = [point.x for point in line], [point.measured for point in line]
        every = math.ceil(len(line) / 12)
        axes.plot(
            x, [m.value for m in measured], f"{marker}-", c=colour, ms=3, lw=1, markevery=every, label=name
        )
        axes.fill_between(x, [m.low for m in measured], [m.high for m in measured], fc=colour, alpha=0.25)
        if len(bounds) > 1 and line[-1].bound:
            axes.plot(x[-1], line[-1].bound, marker, c=colour, mfc="none", ms=4.5)
    first = next(iter(lines.values()))
    x = [point.x for point in first]
    if len(bounds) > 1:
        axes.plot([], [], "o", c="black", mfc="none", ms=4.5, label=f"hollow: {panel.bound}")
    elif first[0].bound is not None:
        axes.plot(x, [point.bound or 0 for point in first], "--", c="black", lw=1, label=panel.bound)
    if first[0].paper is not None:
        axes.plot(x, [point.paper or 0 for point in first], ":", c="black", lw=1, label="paper, $4s^2$")
    if panel.xscale == "linear" and all(each.is_integer() and each > 0 for each in x):
        axes.set_xticks(x)
    if panel.xlabel == HORIZON:
        axes.set_xticks(x, [f"{each:,.0f}" for each in x])
        axes.minorticks_off()
    if panel.yscale == "linear":
        axes.set_ylim(bottom=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    columns = 1 if panel.yscale == "log" else 3 if len(lines) == 1 else 2
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.24), ncols=columns)
