"""How much an average over skills would vary with other items and other random directions."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]


class Spread(NamedTuple):
    variance: float
    """Of the average, with each group of items as one unit."""
    freedom: float
    """The degrees of freedom of that variance."""
    item_variance: float
    """Of one item about its skill's mean."""
    groups: float
    """The number of equal groups that would weigh as these do."""


def codes(labels: Iterable[Hashable]) -> Codes:
    """Equal labels get equal numbers, from 0 up."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(label, len(seen)) for label in labels], dtype=np.intp)


class Design:
    """The groups that each item belongs to. Any number of arms on these items can share it."""

    def __init__(
        self, skills: Sequence[Hashable], facts: Sequence[Hashable], draws: Sequence[Sequence[Any]]
    ) -> None:
        """`draws` has a row for each random arm. Facts and draws are a skill's own."""
        self._skills = codes(skills)
        self._sizes = np.bincount(self._skills)
        self.weights = 1.0 / (len(self._sizes) * self._sizes[self._skills])
        """Each item's share of the unweighted mean over skills."""
        self._groupings = [
            _Grouping(self._skills, self.weights, codes(zip(skills, *labels, strict=True)))
            for labels in ([[facts], draws, [facts, *draws]] if draws else [[facts]])
        ]
        self.clusters = len(self._groupings[0].owners)

    def means(self, values: Floats) -> Floats:
        """By skill."""
        return np.bincount(self._skills, values) / self._sizes

    def spreads(self, values: Floats) -> list[Spread]:
        """The spread over clusters and, if there are draws, the two-way one.

        That is the variance between draws, plus what clusters that cross draws add.
        """
        means = self.means(values)
        by_cluster, *drawn = (grouping.spread(values, means) for grouping in self._groupings)
        if not drawn:
            return [by_cluster]
        by_draw, by_cell = drawn
        two_way = by_cluster._replace(
            variance=by_draw.variance + max(by_cluster.variance - by_cell.variance, 0.0),
            freedom=min(by_draw.freedom, by_cluster.freedom),
        )
        return [by_cluster, two_way]


class _Grouping:
    """Groups of items within skills, and their stratified cluster-robust variance (CR2).

    A skill with one group shows no spread of its own. It is measured against the mean of the
    other skills, which counts a real difference between skills as noise and so errs wide.
    """

    def __init__(self, skills: Codes, weights: Floats, groups: Codes) -> None:
        group_weights, count = np.bincount(groups, weights), skills.max() + 1
        self.skills, self.groups = skills, groups
        self.owners = np.empty(len(group_weights), dtype=np.intp)
        self.owners[groups] = skills
        self.alone = np.bincount(self.owners) == 1
        leverage = np.where(self.alone[self.owners], 0.0, group_weights * count)
        self.scales = weights / np.sqrt(1 - leverage[groups])
        self.item_square = float(weights @ weights)

        squares = np.bincount(self.owners, group_weights**2)
        self.group_square = float(squares.sum())
        self.shares = squares / self.group_square
        self.freedoms = np.maximum(1 / (squares * count**2) - 1, 1)

    def spread(self, values: Floats, means: Floats) -> Spread:
        if len(means) > 1 and self.alone.any():
            means = np.where(self.alone, (means.sum() - means) / (len(means) - 1), means)
        errors = self.scales * (values - means[self.skills])
        variances = np.bincount(self.owners, np.bincount(self.groups, errors) ** 2)
        variance = float(variances.sum())

        # Satterthwaite's rule. A skill's share of the variance is taken half from the data, which
        # are noisy in small skills, and half from the design, which misses one erratic skill.
        shares = (self.shares + variances / variance) / 2 if variance else self.shares
        freedom = min(1 / (shares @ (shares / self.freedoms)), max(len(self.owners) - 1, 1))
        return Spread(
            variance=variance,
            freedom=float(freedom),
            item_variance=float(errors @ errors) / self.item_square,
            groups=1 / self.group_square,
        )
