"""Plots of estimates with their intervals."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from skillbench.leaderboard.stats.estimates import Estimate

Curves = Mapping[str, Mapping[float, Estimate]]

TradeOffs = Mapping[str, Mapping[str, tuple[Estimate, Estimate]]]
"""For each series, each point's drift and gain, by its label."""

_MARKERS = "osD^vP<>X"
_VERDICT_COLOURS = {"yes": "#0072b2", "no": "#d55e00"}
_DRIFT_LABEL = "drift (nats a token)"
_ROOM_FOR_TEXT = 8
"""The most rows with which a heat map's cells still show their figures."""


def intervals(
    series: Mapping[str, Mapping[str, Estimate]], label: str, *, zero: bool = True
) -> Figure:
    """A row for each skill, and in it a point with its interval for each series."""
    rows = list(dict.fromkeys(row for estimates in series.values() for row in estimates))
    figure, (axes,) = _panels(1, 1, 8, 1.3 + len(rows) * (0.14 + 0.07 * len(series)))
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


def verdicts(
    title: str,
    gains: Mapping[str, tuple[Estimate, str]],
    drifts: Mapping[str, tuple[Estimate, str]],
    smallest_gain: float,
    max_drift: float | None = None,
) -> Figure:
    """Each question's gain, coloured by its verdict, and under them the drifts."""
    figure = Figure(figsize=(7.5, 1 + 0.28 * (len(gains) + 2 * len(drifts))), layout="constrained")
    heights = [len(gains), *[len(drifts)] * bool(drifts)]
    grid = {"height_ratios": heights, "hspace": 0.08}
    upper, *lower = figure.subplots(len(heights), gridspec_kw=grid, squeeze=False)[:, 0]
    indent = 14 + 4.8 * max(len(verdict) for _, verdict in (*gains.values(), *drifts.values()))
    upper.axvspan(0, smallest_gain, color="0.93", linewidth=0)
    _draw_rows(
        upper,
        gains,
        f"paired gain in points (shaded: too small to matter, 0 to {smallest_gain:g})",
        indent,
    )
    for axes in lower:
        _draw_rows(axes, drifts, _DRIFT_LABEL, indent)
        if max_drift is not None:
            axes.axvline(max_drift, color="0.4", linestyle=":")
    figure.suptitle(f"{title}\nLines are 95% intervals.", fontsize=8, parse_math=False, wrap=True)
    return figure


def _draw_rows(
    axes: Axes, rows: Mapping[str, tuple[Estimate, str]], label: str, indent: float
) -> None:
    """The figures stand `indent` points right of the axes, and the verdicts between the two."""
    for place, (estimate, verdict) in enumerate(rows.values()):
        colour = _VERDICT_COLOURS.get(verdict, "0.35")
        axes.hlines(place, estimate.low, estimate.high, color=colour, linewidth=1.5)
        axes.plot(estimate.value, place, "o", color=colour, ms=5)
        margin: dict[str, Any] = {"xycoords": axes.get_yaxis_transform(), "va": "center"}
        margin |= {"textcoords": "offset points", "fontsize": 8, "color": colour}
        axes.annotate(str(estimate).replace("-", "−"), (1, place), (indent, 0), **margin)
        axes.annotate(verdict, (1, place), (6, 0), weight="bold", **margin)
    axes.axvline(0, color="0.4", linewidth=0.8)
    axes.set_yticks(range(len(rows)), list(rows), fontsize=9)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_xlabel(label, fontsize=8)
    axes.tick_params("x", labelsize=8)
    axes.tick_params("y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)


def curves(series: Curves, x: str, y: str) -> Figure:
    figure, (axes,) = _panels(1, 1, 7, 4)
    _draw_curves(axes, series)
    axes.set(xlabel=x, ylabel=y)
    _legend(figure, len(series))
    return figure


def curves_and_costs(
    series: Curves, costs: TradeOffs, x: str, y: str, max_drift: float | None = None
) -> Figure:
    """The curves, and beside them each of their points against its drift."""
    figure, (left, right) = _panels(2, 2, 5.5, 4)
    _draw_curves(left, series)
    left.set(xlabel=x, ylabel=y)
    _legend(figure, len(series))
    for n, points in enumerate(costs.values()):
        for label, (drift, gain) in points.items():
            right.plot(drift.value, gain.value, _MARKERS[n % len(_MARKERS)], color=f"C{n}", ms=4)
            # Both signs of a strength drift alike, so their labels part ways.
            at, offset = (drift.value, gain.value), (0, -10 if label.startswith("-") else 5)
            right.annotate(
                label, at, offset, textcoords="offset points", ha="center", size=7, color=f"C{n}"
            )
    if max_drift is not None:
        right.axvline(max_drift, color="0.4", linestyle=":")
        right.set_title(f"The dotted line is the bound, {max_drift:g}.", fontsize=8)
    right.set_xscale("log")
    right.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    right.xaxis.set_major_formatter("{x:g}")
    right.tick_params("x", which="minor", labelbottom=False)
    right.margins(0.08)
    right.set(xlabel=_DRIFT_LABEL, ylabel=y)
    right.grid(color="0.9")
    return figure


def trajectories(panels: Mapping[str, Curves], y: str) -> Figure:
    """Percentages by training step, on a logarithmic axis that starts at step 0."""
    figure, grid = _panels(len(panels), math.ceil(math.sqrt(len(panels))), 4.5, 3)
    for axes, (name, series) in zip(grid, panels.items(), strict=True):
        axes.set(title=name, xlabel="step", ylabel=y)
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        _draw_curves(axes, series)
        axes.set(xlim=(-0.3, None), ylim=(-3, 103))
        axes.xaxis.set_major_formatter("{x:g}")
    figure.axes[0].legend(frameon=False)
    return figure


def matrices(panels: Mapping[str, Mapping[tuple[str, str], Estimate]], label: str) -> Figure:
    """A heat map for each panel, on one scale that is centred on zero."""
    side = max((len({row for row, _ in cells}) for cells in panels.values()), default=0)
    figure, grid = _panels(len(panels), 3, max(5, side / 3), max(3.8, side / 3.5))
    reach = max((abs(e.value) for cells in panels.values() for e in cells.values()), default=0) or 1
    for axes, (name, cells) in zip(grid, panels.items(), strict=True):
        axes.set_title(name)
        rows, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
        values = np.full((len(rows), len(columns)), np.nan)
        for (row, column), cell in cells.items():
            y, x = rows.index(row), columns.index(column)
            values[y, x] = cell.value
            if side <= _ROOM_FOR_TEXT:
                text = str(cell).replace(" ", "\n", 1)
                axes.text(x, y, text, ha="center", va="center", fontsize=7)
        image = axes.imshow(values, cmap="RdBu", vmin=-2 * reach, vmax=2 * reach, aspect="auto")
        if side > _ROOM_FOR_TEXT:
            figure.colorbar(image, shrink=0.5)
        labels: dict[str, Any] = {"fontsize": 7, "parse_math": False}
        axes.set_xticks(range(len(columns)), columns, rotation=25, ha="right", **labels)
        axes.set_yticks(range(len(rows)), rows, **labels)
    figure.suptitle(label)
    return figure


def _draw_curves(axes: Axes, series: Curves) -> None:
    for n, (name, curve) in enumerate(series.items()):
        points = sorted((at, e.value, e.low, e.high) for at, e in curve.items())
        places, values, lows, highs = np.array(points).T
        axes.plot(places, values, marker=_MARKERS[n % len(_MARKERS)], ms=4, label=name)
        axes.fill_between(places, lows, highs, alpha=0.15)
    axes.grid(color="0.9")


def _panels(count: int, across: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    """Panels of one size, at most `across` in a row."""
    across = min(across, count) or 1
    down = math.ceil(count / across) or 1
    figure = Figure(figsize=(width * across, height * down), layout="constrained")
    panels = [figure.add_subplot(down, across, n + 1) for n in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _legend(figure: Figure, entries: int) -> None:
    if entries:
        figure.legend(loc="outside upper center", ncols=min(entries, 4), frameon=False)
