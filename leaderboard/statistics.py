"""Intervals and paired tests for an average over skills."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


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
    value: float
    low: float
    high: float
    items: int
    clusters: int
