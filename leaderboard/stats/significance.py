"""From an average and its spread to tests. An interval is the set of values that a test keeps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import copysign, inf, sqrt

from scipy.optimize import brentq
from scipy.special import betaincinv, stdtr, stdtrit

from skillbench.leaderboard.stats.variance import Spread

LEVEL = 0.05
POWER = 0.8
_PRIOR_CLUSTERS = 0.5
_PRECISION = 1e-10


@dataclass(frozen=True)
class Student:
    """The t test, for values without bounds."""

    mean: float
    error: float
    freedom: float

    def interval(self) -> tuple[float, float]:
        half = _quantile(self.freedom, 1 - LEVEL / 2) * self.error
        return self.mean - half, self.mean + half

    def p(self) -> float:
        return 2 * _tail(self.freedom, abs(self.mean) / self.error)

    def p_above(self, margin: float) -> float:
        return _tail(self.freedom, (self.mean - margin) / self.error)

    def detectable(self, margin: float) -> float:
        quantiles = _quantile(self.freedom, 1 - LEVEL) + _quantile(self.freedom, POWER)
        return margin + quantiles * self.error


@dataclass(frozen=True)
class Score:
    """The score test, for values within `centre ± reach`.

    It takes the variance that the value under test implies, not the one that was seen, so it
    stays sound when every item agrees. With one skill and no clusters, its statistic is
    Wilson's for a score, and Tango's for a paired difference (McNemar's, at zero).
    """

    mean: float
    square: float
    """The mean squared distance from the centre: for a difference, how many items flipped."""
    centre: float
    reach: float
    step: float
    """How far one item moves when it flips."""
    spread: Spread

    def interval(self) -> tuple[float, float]:
        limit = _quantile(self.spread.freedom, 1 - LEVEL / 2)

        def slack(truth: float) -> float:
            return limit * self._error(truth) - abs(self.mean - truth)

        low, high = self.centre - self.reach, self.centre + self.reach
        return _last(slack, self.mean, low), _last(slack, self.mean, high)

    def exact_limits(self) -> tuple[float, float]:
        """One-sided binomial limits for a score. They mend Wilson's, a few items from a bound."""
        low, width = self.centre - self.reach, 2 * self.reach
        size = self._size / self._within if self._within else inf

        def lower(share: float) -> float:
            if share <= 0 or size == inf:
                return share
            return float(betaincinv(share * size, (1 - share) * size + 1, LEVEL))

        share = (self.mean - low) / width
        return low + width * lower(share), low + width * (1 - lower(1 - share))

    def p(self) -> float:
        return 2 * _tail(self.spread.freedom, _ratio(abs(self.mean), self._error(0.0)))

    def p_above(self, margin: float) -> float:
        """Corrected for continuity: counts are whole, and a gate must keep under its level."""
        excess = self.mean - margin - self.step / self._size
        return _tail(self.spread.freedom, _ratio(excess, self._error(margin)))

    def detectable(self, margin: float) -> float:
        """For a difference: the flips that cancelled here stay, and a shift adds its own."""
        cancelled = max(self.square - self.reach * abs(self.mean), 0.0)
        level, power = (_quantile(self.spread.freedom, q) for q in (1 - LEVEL, POWER))

        def slack(shift: float) -> float:
            square = min(cancelled + self.reach * shift, self.reach**2)
            shifted = replace(self, mean=shift, square=square)
            null, real = (sqrt(shifted._item_variance(at) / self._size) for at in (margin, shift))
            return shift - margin - self.step / self._size - level * null - power * real

        return _last(slack, self.reach, min(margin, self.reach))

    def _item_variance(self, truth: float) -> float:
        """Of the likeliest mix of the two bounds and the centre that has this mean (Tango's)."""
        mean = (self.mean - self.centre) / self.reach
        at = min(max((truth - self.centre) / self.reach, -1.0), 1.0)
        moved = max(self.square / self.reach**2, abs(mean))
        linear = (2 - mean) * at - moved
        down = (sqrt(max(linear**2 + 4 * (moved - mean) * at * (1 - at), 0.0)) - linear) / 4
        return max(2 * down + at * (1 - at), 0.0) * self.reach**2

    @cached_property
    def _within(self) -> float:
        """The share of the items' variance that lies within skills. Only that share is noise."""
        total = self._item_variance(self.mean)
        return min(self.spread.item_variance / total, 1.0) if total > 1e-12 * self.reach**2 else 1.0

    @cached_property
    def _size(self) -> float:
        """The number of independent items that would tell as much.

        Until enough items have varied to show otherwise, a cluster is taken to flip as one.
        """
        variance, clusters = self.spread.variance, self.spread.groups
        within = self._within * self._item_variance(self.mean)
        prior = _PRIOR_CLUSTERS * self.step**2 / clusters
        size = (within + prior) / (variance + prior / clusters)
        return min(size, within / variance) if within and variance else size

    def _error(self, truth: float) -> float:
        # Skills whose items all agree hold no noise so far, but would need flips to reach `truth`.
        flips = self.step * abs(truth - self.mean)
        variance = self._within * self._item_variance(truth) + (1 - self._within) * flips
        return sqrt(variance / self._size)


def _last(slack: Callable[[float], float], start: float, end: float) -> float:
    """The last point on the way from `start` to `end` at which `slack` is not negative."""
    inside = start + (end - start) * _PRECISION  # where all items agree, `start` is a root too
    if slack(inside) < 0:
        return start
    if slack(end) >= 0:
        return end
    return float(brentq(slack, inside, end, xtol=_PRECISION * max(abs(start), abs(end))))


def _ratio(distance: float, error: float) -> float:
    if error:
        return distance / error
    return copysign(inf, distance) if distance else 0.0


def _quantile(freedom: float, probability: float) -> float:
    return float(stdtrit(freedom, probability))


def _tail(freedom: float, statistic: float) -> float:
    return float(stdtr(freedom, -statistic))
