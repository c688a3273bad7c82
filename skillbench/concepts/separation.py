"""How well a direction tells positives from negatives. Each function takes `[texts, blocks]`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

Array = NDArray[np.float64]

_BINS = 50
_LEAST_DEVIATION = 1e-12  # keeps d finite where every text of a class has the same state


@dataclass(frozen=True)
class Separation:
    """Each measure by block."""

    auroc: Array
    d: Array
    overlap: Array

    def best_blocks(self, among: Sequence[int]) -> list[int]:
        """By AUROC, by d and by overlap. The first and last saturate, so d breaks their ties."""
        return [
            max(among, key=lambda block: (measure[block], self.d[block]))
            for measure in (self.auroc, self.d, -self.overlap.round(12))
        ]

    def steering_layer(self, among: Sequence[int]) -> int:
        """The floor of the mean of the best blocks, or the block `among` those nearest to it."""
        middle = sum(self.best_blocks(among)) // 3
        return min(among, key=lambda block: abs(block - middle))


def auroc(positive: Array, negative: Array) -> Array:
    """The chance that a positive lies above a negative. A tie counts half."""
    n, m = len(positive), len(negative)
    ranks: Array = rankdata(np.concatenate([positive, negative]), axis=0)
    return np.asarray((ranks[:n].sum(axis=0) - n * (n + 1) / 2) / (n * m))


def cohens_d(positive: Array, negative: Array) -> Array:
    """The difference of the means, in pooled standard deviations."""
    squares = sum(len(side) * side.var(axis=0) for side in (positive, negative))
    deviation = np.sqrt(squares / (len(positive) + len(negative) - 2))
    difference = positive.mean(axis=0) - negative.mean(axis=0)
    return np.asarray(difference / np.maximum(deviation, _LEAST_DEVIATION))


def overlap(positive: Array, negative: Array) -> Array:
    """The share that the two histograms have in common, with 50 bins over their joint range."""
    shared = []
    for sides in zip(positive.T, negative.T, strict=True):
        edges = np.histogram_bin_edges(np.concatenate(sides), _BINS)
        first, second = (np.histogram(side, edges)[0] / len(side) for side in sides)
        shared.append(np.minimum(first, second).sum())
    return np.array(shared)
