"""Intervals and paired tests for an average over skills."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import floor, inf, log10
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from skillbench.leaderboard.stats.significance import LEVEL, Score, Student
from skillbench.leaderboard.stats.variance import Design, Floats, Spread
from skillbench.tasks.inputs.errors import InputError

K = TypeVar("K")
Bounds = tuple[float, float] | None
"""The least and the most that one item can score, or None for values such as log-likelihoods."""

POINTS = (0.0, 100.0)
MIN_CLUSTERS = 5
"""With fewer there is no verdict."""


class Observation(NamedTuple):
    skill: str
    cluster: str
    value: float
    draw: int | None = None
    """Which of its skill's random directions the item got, in a random arm."""


Sample = Mapping[str, Observation]
"""One arm's values on one metric, by item id."""


@dataclass(frozen=True)
class Estimate:
    """A mean over skills, with its 95% interval."""

    value: float
    low: float
    high: float
    items: int
    clusters: int

    def __str__(self) -> str:
        digits = self._digits()
        return f"{self.value:z.{digits}f} [{self.low:z.{digits}f}, {self.high:z.{digits}f}]"

    def _digits(self) -> int:
        return max(decimals(self.value), decimals((self.high - self.low) / 10))


@dataclass(frozen=True)
class Difference(Estimate):
    p: float
    """Two-sided, and below 0.05 just when the interval excludes zero."""
    helped: int
    hurt: int

    @property
    def verdict(self) -> Literal["better", "worse", "same"] | None:
        """None with too few clusters. "same" means not told apart, which is not proven equal."""
        if self.clusters < MIN_CLUSTERS:
            return None
        if self.p >= LEVEL:
            return "same"
        return "better" if self.value > 0 else "worse"

    def __str__(self) -> str:
        digits = self._digits()
        # An end that rounded to zero would hide on which side of zero it lies.
        low, high = (f"{end:z.{max(digits, decimals(end))}f}" for end in (self.low, self.high))
        return f"{self.value:+z.{digits}f} [{low}, {high}]"


@dataclass(frozen=True)
class Fit:
    """A linear combination of arms, ready for any test of its mean.

    A random arm has two tests, over its items and over its draws, and the more cautious one
    counts: five draws that agree by luck must not narrow the interval.
    """

    tests: tuple[Score | Student, ...]
    values: Floats
    clusters: int

    def estimate(self) -> Estimate:
        ends = [end for test in self.tests for end in test.interval()]
        if isinstance(first := self.tests[0], Score):
            ends += first.exact_limits()
        return Estimate(first.mean, min(ends), max(ends), len(self.values), self.clusters)

    def difference(self) -> Difference:
        lows, highs = zip(*(test.interval() for test in self.tests), strict=True)
        return Difference(
            value=self.tests[0].mean,
            low=min(lows),
            high=max(highs),
            items=len(self.values),
            clusters=self.clusters,
            p=max(test.p() for test in self.tests),
            helped=int((self.values > 0).sum()),
            hurt=int((self.values < 0).sum()),
        )

    def p_above(self, margin: float) -> float:
        """One-sided, for a mean above `margin`."""
        return max(test.p_above(margin) for test in self.tests)

    def detectable(self, margin: float) -> float:
        """The smallest mean at which `p_above(margin)` is significant with 80% power."""
        return max(test.detectable(margin) for test in self.tests)


def estimate(sample: Sample, *, bounds: Bounds = POINTS) -> Estimate:
    """The unweighted mean over skills of each skill's mean."""
    return fit([(1, sample)], bounds=bounds).estimate()


def difference(new: Sample, old: Sample, *, bounds: Bounds = POINTS) -> Difference:
    """`new` less `old`, paired by item id."""
    return contrast([(1, new), (-1, old)], bounds=bounds)


def contrast(terms: Sequence[tuple[float, Sample]], *, bounds: Bounds = POINTS) -> Difference:
    """A weighted sum of arms, item by item, such as Γ = ij − i − j + base."""
    return fit(terms, bounds=bounds).difference()


def as_divergence(drift: Estimate) -> Estimate:
    """No divergence is negative, and one of exactly zero comes from no steering, without noise."""
    return replace(drift, low=max(drift.low, 0.0), high=drift.high if drift.value else 0.0)


def by_skill(sample: Sample) -> dict[str, Sample]:
    skills: dict[str, dict[str, Observation]] = {}
    for item, observation in sample.items():
        skills.setdefault(observation.skill, {})[item] = observation
    return dict(skills)


def holm(ps: Mapping[K, float]) -> dict[K, float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted, highest = dict(ps), 0.0
    for rank, key in enumerate(sorted(ps, key=ps.__getitem__)):
        adjusted[key] = highest = max(highest, min((len(ps) - rank) * ps[key], 1.0))
    return adjusted


def cohens_kappa(a: Sequence[Hashable], b: Sequence[Hashable]) -> float | None:
    """Two judges' agreement beyond chance. None if there are no labels, or all are the same."""
    if len(a) != len(b):
        raise InputError(f"{len(a)} labels against {len(b)}; label the same items twice")
    agreed = len(a) * sum(bool(x == y) for x, y in zip(a, b, strict=True))
    counts = Counter(b)
    chance = sum(counts[label] for label in a)
    return (agreed - chance) / (len(a) ** 2 - chance) if chance < len(a) ** 2 else None


def decimals(number: float) -> int:
    """One, or as many as it takes for a small number not to read as zero."""
    return -floor(log10(abs(number))) if 1e-9 <= abs(number) < 0.05 else 1


def fit(terms: Sequence[tuple[float, Sample]], *, bounds: Bounds) -> Fit:
    """Skills and clusters are read from the first term, draws from every term that has them."""
    if not any(weight for weight, _ in terms):
        raise InputError("a contrast needs at least one arm with a weight other than zero")
    items = _shared_items([sample for _, sample in terms])
    arms = [tuple(zip(*map(sample.__getitem__, items), strict=True)) for _, sample in terms]
    names, facts, _, _ = arms[0]
    table = np.array([values for _, _, values, _ in arms], dtype=float)
    _check_values(table, items, bounds)
    drawn = [draws for *_, draws in arms if draws.count(None) < len(items)]
    return fit_table([weight for weight, _ in terms], table, Design(names, facts, drawn), bounds)


def fit_table(weights: Sequence[float], table: Floats, design: Design, bounds: Bounds) -> Fit:
    """`table` is `[arms, items]`, with a weight for each arm."""
    factors = np.array(weights, dtype=float)
    values = factors @ table
    values[abs(values) < 1e-12 * (abs(factors) @ abs(table))] = 0  # as in 0.1 + 0.2 - 0.3
    spreads, count = design.spreads(values), design.clusters
    mean = float(design.means(values).mean())
    if bounds is None:
        scale = float(abs(values).max() or table.std() or 1.0) if count > 1 else inf
        students = (Student(mean, _error(each, scale), each.freedom) for each in spreads)
        return Fit(tuple(students), values, count)
    mean = round(mean, 10)  # so that the order of the skills cannot tip 31.25 up or down in print
    width = bounds[1] - bounds[0]
    centre = sum(weights) * sum(bounds) / 2
    reach = sum(map(abs, weights)) * width / 2
    step = max(map(abs, weights)) * width
    square = float(design.weights @ (values - centre) ** 2)
    scores = (Score(mean, square, centre, reach, step, each) for each in spreads)
    return Fit(tuple(scores), values, count)


def _error(seen: Spread, scale: float) -> float:
    """Unbounded values that all agree get the error of one cluster that is off by `scale`."""
    error: float = seen.variance**0.5
    return error if error > 1e-12 * scale else scale / seen.groups


def _shared_items(samples: Sequence[Sample]) -> list[str]:
    if not all(samples):
        raise InputError("an arm has no items; run it on at least one")
    if all(sample.keys() == samples[0].keys() for sample in samples[1:]):
        return sorted(samples[0])
    every = {item: seen.skill for sample in samples for item, seen in sample.items()}
    short = min(samples, key=len)
    skills = set(every.values()) - {seen.skill for seen in short.values()}
    what, missing = ("skill", skills) if skills else ("item", every.keys() - short.keys())
    listed = ", ".join(map(repr, sorted(missing)[:3]))
    more = f" and {len(missing) - 3} more" if len(missing) > 3 else ""
    raise InputError(
        f"one arm lacks the {what}{'s' * (len(missing) > 1)} {listed}{more}; "
        "run every arm on the same items"
    )


def _check_values(table: Floats, items: Sequence[str], bounds: Bounds) -> None:
    low, high = bounds or (-inf, inf)
    if (bad := ~np.isfinite(table) | (table < low) | (table > high)).any():
        arm, item = np.argwhere(bad)[0]
        wanted = f"a number from {low:g} to {high:g}" if bounds else "a finite number"
        raise InputError(f"item {items[item]!r} scores {table[arm, item]:g}; expected {wanted}")
