"""How much an average over skills would vary with other items and other random directions."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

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


def item_weights(skills: Codes) -> Floats:
    """Each item's share of the unweighted mean over skills."""
    sizes = np.bincount(skills)
    return 1.0 / (len(sizes) * sizes[skills])


def spread(values: Floats, skills: Codes, groups: Codes) -> Spread:
    """The stratified cluster-robust variance (CR2), for groups that lie within skills.

    A skill with one group shows no spread of its own. It is measured against the mean of the
    other skills, which counts a real difference between skills as noise and so errs wide.
    """
    weights = item_weights(skills)
    group_weights = np.bincount(groups, weights)
    owners = np.empty(len(group_weights), dtype=np.intp)
    owners[groups] = skills
    means = np.bincount(skills, values) / np.bincount(skills)
    count = len(means)

    alone = np.bincount(owners) == 1
    centres = np.where(alone, (means.sum() - means) / (count - 1), means) if count > 1 else means
    leverage = np.where(alone[owners], 0.0, group_weights * count)
    errors = weights * (values - centres[skills]) / np.sqrt(1 - leverage[groups])
    variances = np.bincount(owners, np.bincount(groups, errors) ** 2)

    # Satterthwaite's rule. A skill's share of the variance is taken half from the data, which
    # are noisy in small skills, and half from the design, which misses one erratic skill.
    squares = np.bincount(owners, group_weights**2)
    shares = squares / squares.sum()
    if variances.any():
        shares = (shares + variances / variances.sum()) / 2
    freedoms = np.maximum(1 / (squares * count**2) - 1, 1)
    freedom = min(1 / (shares**2 / freedoms).sum(), max(len(owners) - 1, 1))
    return Spread(
        variance=float(variances.sum()),
        freedom=float(freedom),
        item_variance=float((errors @ errors) / (weights @ weights)),
        groups=float(1 / squares.sum()),
    )


def spread_with_draws(values: Floats, skills: Codes, clusters: Codes, draws: Codes) -> Spread:
    """The two-way variance: that between draws, plus what clusters that cross draws add."""
    cells = np.unique(clusters * (draws.max() + 1) + draws, return_inverse=True)[1]
    by_cluster, by_draw, by_cell = (spread(values, skills, by) for by in (clusters, draws, cells))
    return by_cluster._replace(
        variance=by_draw.variance + max(by_cluster.variance - by_cell.variance, 0.0),
        freedom=min(by_draw.freedom, by_cluster.freedom),
    )
