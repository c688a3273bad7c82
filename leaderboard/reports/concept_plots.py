"""The plots of the `concepts` study, as PNG. A few directions get curves, and many a heat map."""

import io
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from skillbench.leaderboard.reports.escapes import one_line

Array = NDArray[np.float64]

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")  # Okabe and Ito's
_GREY = "#bbbbbb"
_FEW = len(_COLOURS)
_LONGEST_LABEL = 32
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label with two dollar signs stays text
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


class Swept(Protocol):
    @property
    def effect(self) -> Array: ...
    @property
    def margin(self) -> Array: ...
    @property
    def random(self) -> Array: ...
    @property
    def band(self) -> Sequence[int]: ...


@rc_context(_STYLE)
def separation(measures: Mapping[str, Sequence[Array]], layers: Mapping[str, int]) -> bytes:
    """Each measure has a curve by block for each direction, in the order of `layers`."""
    few = len(layers) <= _FEW
    figure = Figure((11, 3.4) if few else (13, _height(len(layers))))
    panels = figure.subplots(1, len(measures), sharey=not few, squeeze=False)[0]
    for axes, (title, curves) in zip(panels, measures.items(), strict=True):
        if few:
            for curve, layer, colour in zip(curves, layers.values(), _COLOURS, strict=False):
                axes.plot(curve, color=colour, marker="o", markevery=[layer])
        else:
            _heat_map(axes, np.array(curves), list(layers), cmap="viridis")
            axes.scatter(list(layers.values()), range(len(layers)), 14, "white", edgecolors="black")
        _by_block(axes, title)
    if few:
        figure.legend(panels[0].lines, list(map(_label, layers)), loc="outside right center")
    figure.suptitle("Separation of held-out texts. A dot marks the steering layer.")
    return _png(figure)


@rc_context(_STYLE)
def sweep(sweeps: Mapping[str, Swept], layers: Mapping[str, int]) -> bytes:
    title = "Steering one block: the gain of positives over negatives, in nats a token."
    if len(sweeps) > _FEW:
        figure = Figure((9, _height(len(sweeps))))
        effects, axes = np.array([s.effect for s in sweeps.values()]), figure.subplots()
        reach = np.abs(effects).max() or 1
        _heat_map(axes, effects, list(sweeps), cmap="RdBu_r", vmin=-reach, vmax=reach)
        for row, swept in enumerate(sweeps.values()):
            axes.scatter(swept.band, [row] * len(swept.band), 14, "white", edgecolors="black")
        _by_block(axes, f"{title}\nDots mark where it works.")
        return _png(figure)
    columns = min(len(sweeps), 3)
    rows = -(-len(sweeps) // columns)
    figure = Figure((max(7, 3.7 * columns), 0.6 + 2.8 * rows))
    for place, ((name, swept), colour) in enumerate(zip(sweeps.items(), _COLOURS, strict=False)):
        axes = figure.add_subplot(rows, columns, place + 1, sharey=next(iter(figure.axes), None))
        blocks, effect = np.arange(len(swept.effect)), swept.effect
        axes.fill_between(blocks, -swept.random, swept.random, color=_GREY, alpha=0.6, lw=0)
        low, high = effect - swept.margin, effect + swept.margin
        axes.fill_between(blocks, low, high, color=colour, alpha=0.2, lw=0)
        axes.plot(effect, color=colour, marker="o", markersize=4, markevery=list(swept.band))
        axes.axvline(layers[name], color="black", linestyle=":", linewidth=1)
        _by_block(axes, _label(name))
    key = "Grey: random directions. Shaded: 95% interval. Dots: it works. Dotted: steering layer."
    figure.suptitle(f"{title}\n{key}")
    return _png(figure)


@rc_context(_STYLE)
def scatter(title: str, directions: Sequence[str], points: Mapping[str, Array]) -> bytes:
    """Each class is `[texts, directions]`. With one direction, the plot is a histogram."""
    if len(points) > _FEW:
        rest = np.concatenate([own for name, own in points.items() if name not in directions])
        classes = [(name, points[name], _COLOURS[n]) for n, name in enumerate(directions)]
        classes.insert(0, ("all others", rest, _GREY))
    else:
        classes = [(*pair, colour) for pair, colour in zip(points.items(), _COLOURS, strict=False)]
    figure = Figure((6.4, 4.6))
    axes = figure.subplots()
    edges = np.histogram_bin_edges(np.concatenate(list(points.values()))[:, 0], 40).tolist()
    handles: list[Any] = [
        axes.scatter(own[:, 0], own[:, 1], 14, colour, alpha=0.7, linewidths=0)
        if directions[1:]
        else axes.hist(own[:, 0], edges, color=colour, alpha=0.6)[2]
        for _, own, colour in classes
    ]
    labels = [*(f"along {_label(name)}" for name in directions), "texts"]
    axes.set(title=title, xlabel=labels[0], ylabel=labels[1])
    figure.legend(handles, [_label(name) for name, *_ in classes], loc="outside right center")
    return _png(figure)


@rc_context(_STYLE)
def cosine_map(title: str, names: Sequence[str], cosines: Array) -> bytes:
    side = max(4, _height(len(names)) + 1)
    figure = Figure((side + 1, side))
    axes = figure.subplots()
    _heat_map(axes, cosines, names, cmap="RdBu_r", vmin=-1, vmax=1)
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(names)), list(map(_label, names)), **slant)
    figure.suptitle(title)
    if len(names) <= _FEW:
        for (row, column), cosine in np.ndenumerate(cosines):
            colour = "white" if abs(cosine) > 0.6 else "black"
            axes.text(column, row, f"{cosine:.2f}", color=colour, ha="center", va="center")
    return _png(figure)


def _heat_map(axes: Axes, values: Array, rows: Sequence[str], **colouring: Any) -> None:
    axes.figure.colorbar(axes.imshow(values, aspect="auto", **colouring), ax=axes, shrink=0.7)
    axes.set_yticks(range(len(rows)), list(map(_label, rows)))


def _by_block(axes: Axes, title: str) -> None:
    axes.set(title=title, xlabel="block")
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))


def _height(rows: int) -> float:
    return min(30, 2 + 0.19 * rows)


def _label(name: str) -> str:
    text = one_line(name)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


def _png(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=120)
    return image.getvalue()
