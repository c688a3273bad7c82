"""Plots of estimates with their intervals."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skillbench.leaderboard.stats.estimates import Estimate

Curves = Mapping[str, Mapping[float, Estimate]]

_MARKERS = "osD^vP<>X"


def intervals(
    series: Mapping[str, Mapping[str, Estimate]], label: str, *, zero: bool = True
) -> Figure:
    """A row for each skill, and in it a point with its interval for each series."""
    rows = list(dict.fromkeys(row for estimates in series.values() for row in estimates))
    figure, axes = _figure(8, 1.3 + len(rows) * (0.14 + 0.07 * len(series)))
    for n, (name, estimates) in enumerate(series.items()):
        places = [rows.index(row) + 0.7 * ((n + 0.5) / len(series) - 0.5) for row in estimates]
        values, lows, highs = np.array([(e.value, e.low, e.high) for e in estimates.values()]).T
        axes.hlines(places, lows, highs, color=f"C{n}", linewidth=1)
        axes.plot(values, places, _MARKERS[n % len(_MARKERS)], color=f"C{n}", ms=4, label=name)
    for row in range(0, len(rows), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)
    if zero:
        axes.axvline(0, color="0.4", linewidth=0.8)
    axes.set_yticks(range(len(rows)), rows, fontsize=8, parse_math=False)
    axes.set(xlabel=label, ylim=(len(rows) - 0.5, -0.51))
    _legend(figure, len(series))
    return figure


def curves(series: Curves, x: str, y: str) -> Figure:
    figure, axes = _figure(7, 4)
    _draw_curves(axes, series)
    axes.set(xlabel=x, ylabel=y)
    _legend(figure, len(series))
    return figure


def trajectories(panels: Mapping[str, Curves], y: str) -> Figure:
    """Percentages by training step, on a logarithmic axis that starts at step 0."""
    across = math.ceil(math.sqrt(len(panels)))
    down = math.ceil(len(panels) / across)
    figure = Figure(figsize=(4.5 * across, 0.5 + 2.8 * down), layout="constrained")
    for n, (name, series) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(down, across, n, title=name, xlabel="step", ylabel=y)
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        _draw_curves(axes, series)
        axes.set(xlim=(-0.3, None), ylim=(-3, 103))
        axes.xaxis.set_major_formatter("{x:g}")
    figure.axes[0].legend(frameon=False)
    return figure


def matrices(panels: Mapping[str, Mapping[tuple[str, str], Estimate]], label: str) -> Figure:
    """A heat map for each panel, on one scale that is centred on zero."""
    across = min(3, len(panels)) or 1
    down = -(-len(panels) // across) or 1
    figure = Figure(figsize=(5 * across, 3.8 * down), layout="constrained")
    reach = max((abs(e.value) for cells in panels.values() for e in cells.values()), default=0) or 1
    for n, (name, cells) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(down, across, n, title=name)
        rows, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
        values = np.full((len(rows), len(columns)), np.nan)
        for (row, column), cell in cells.items():
            y, x = rows.index(row), columns.index(column)
            values[y, x] = cell.value
            axes.text(x, y, str(cell).replace(" ", "\n", 1), ha="center", va="center", fontsize=7)
        axes.imshow(values, cmap="RdBu", vmin=-2 * reach, vmax=2 * reach)
        axes.set_xticks(range(len(columns)), columns, fontsize=7, rotation=25, ha="right")
        axes.set_yticks(range(len(rows)), rows, fontsize=7)
    figure.suptitle(label)
    return figure


def _draw_curves(axes: Axes, series: Curves) -> None:
    for n, (name, curve) in enumerate(series.items()):
        points = sorted((at, e.value, e.low, e.high) for at, e in curve.items())
        places, values, lows, highs = np.array(points).T
        axes.plot(places, values, marker=_MARKERS[n % len(_MARKERS)], ms=4, label=name)
        axes.fill_between(places, lows, highs, alpha=0.15)
    axes.grid(color="0.9")


def _figure(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _legend(figure: Figure, entries: int) -> None:
    if entries:
        figure.legend(loc="outside upper center", ncols=min(entries, 4), frameon=False)
