"""Prints the tables of docs/statistics.md: `python scripts/simulate.py [TRIALS]`."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from skillbench.leaderboard.stats.estimates import (
    POINTS,
    Observation,
    Sample,
    difference,
    estimate,
    fit,
)
from skillbench.leaderboard.stats.significance import LEVEL
from skillbench.leaderboard.stats.variance import codes
from skillbench.tasks.math import SKILLS, items

Layout = list[tuple[str, str]]
"""Each item's skill and cluster."""


def grid(clusters: list[int], size: int = 1) -> Layout:
    """One skill for each count of clusters, with `size` items a cluster."""
    return [(str(s), str(i // size)) for s, n in enumerate(clusters) for i in range(n * size)]


LITE = [(item.skill, item.fact) for skill in SKILLS for item in items(skill, limit=30)]
CODE = grid([5, 3, 2, 2, 2, 1, 1, 1, 1], 4)


@dataclass(frozen=True)
class World:
    layout: Layout
    up: float
    """The share of items that are right or, in a difference, helped."""
    down: float | None = None
    """The share that is hurt. None for a score."""
    tied: float = 0.5
    """The chance that a cluster's items all share one outcome."""
    skills: float = 0.0
    """Skills' `up` runs evenly from this much below to this much above."""
    draws: float | None = None
    """The standard deviation of `up` between a skill's five draws (symmetric beta)."""

    @property
    def truth(self) -> float:
        return 100 * (self.up - (self.down or 0))

    def samples(self, trials: int, seed: int = 0) -> Iterator[tuple[Sample, Sample]]:
        """Pairs of a new arm and an old one."""
        rng = np.random.default_rng(seed)
        skills, clusters = codes(skill for skill, _ in self.layout), codes(self.layout)
        count, size = skills.max() + 1, len(skills)
        draws = (np.arange(size) - np.searchsorted(skills, skills)) % 5
        labels = [None] * size if self.draws is None else draws.tolist()
        means = self.up + np.linspace(-self.skills, self.skills, count)[skills]
        ids = [str(i) for i in range(size)]
        outcomes = [
            [Observation(*place, value, draw) for value in (0.0, 100.0)]
            for place, draw in zip(self.layout, labels, strict=True)
        ]
        for _ in range(trials):
            up = means
            if self.draws:
                shape = ((self.up / self.draws) ** 2 - 1) / 2
                up = means * 2 * rng.beta(shape, shape, (count, 5))[skills, draws]
            own, shared, ties = rng.random((3, size))
            luck = np.where(ties[clusters] < self.tied, shared[clusters], own)
            new, old = (
                dict(zip(ids, map(list.__getitem__, outcomes, right.tolist()), strict=True))
                for right in (luck < up, luck > 1 - (self.down or 0))
            )
            yield new, old


def coverage(world: World, trials: int) -> float:
    intervals = (
        estimate(new) if world.down is None else difference(new, old)
        for new, old in world.samples(trials)
    )
    return sum(each.low <= world.truth <= each.high for each in intervals) / trials


def failures(world: World, trials: int, margin: float = 0.0) -> float:
    """How often `regression` finds a drop: its test, without the far slower diagnostics."""
    drops = (fit([(1, old), (-1, new)], bounds=POINTS) for new, old in world.samples(trials))
    return sum(drop.p_above(margin) < LEVEL for drop in drops) / trials


DESIGNS = {
    "1 skill, 30 items": World(grid([30]), 0),
    "1 skill, 100 items": World(grid([100]), 0),
    "1 skill, 30 clusters of 4, independent": World(grid([30], 4), 0, tied=0),
    "1 skill, 30 clusters of 4, tied": World(grid([30], 4), 0, tied=1),
    "1 skill, 11 clusters of 9": World(grid([11], 9), 0),
    "34 skills, 1 item each": World(grid([1] * 34), 0),
    "9 skills, 18 clusters of 4": World(CODE, 0),
    "34 skills at `lite`": World(LITE, 0),
}
RATES = {
    "Score 1": (0.01, None),
    "Score 50": (0.5, None),
    "Score 95": (0.95, None),
    "10% up, 10% down": (0.1, 0.1),
    "30% up, 10% down": (0.3, 0.1),
    "2% up, none down": (0.02, 0.0),
}
UNEVEN = {
    "34 skills at `lite`, scores from 0 to 100": World(LITE, 0.5, skills=0.5),
    "2 skills of 30 items, scores 3 and 97": World(grid([30, 30]), 0.5, skills=0.47),
    "1 skill, 100 items, score 50, draws alike": World(grid([100]), 0.5, draws=0),
    "1 skill, 100 items, score 50, draws ±20": World(grid([100]), 0.5, draws=0.2),
    "1 skill, 100 items, difference, draws ±15": World(grid([100]), 0.3, 0.2, draws=0.15),
    "1 skill, 11 clusters of 9, score 50, draws ±20": World(grid([11], 9), 0.5, draws=0.2),
    "9 skills, 18 clusters of 4, score 50, draws ±20": World(CODE, 0.5, draws=0.2),
    "34 skills at `lite`, difference, draws ±15": World(LITE, 0.3, 0.2, draws=0.15),
}
GATES = {
    "10% up, 10% down, each item alone": World(LITE, 0.1, 0.1, tied=0),
    "10% up, 10% down, whole clusters": World(LITE, 0.1, 0.1, tied=1),
    "7.5% up, 12.5% down, each item alone": World(LITE, 0.075, 0.125, tied=0),
    "7.5% up, 12.5% down, whole clusters": World(LITE, 0.075, 0.125, tied=1),
}


def main(trials: int = 2000) -> None:
    print(f"| Items | {' | '.join(RATES)} |\n|---{'|--:' * len(RATES)}|")
    for name, design in DESIGNS.items():
        worlds = (replace(design, up=up, down=down) for up, down in RATES.values())
        print(f"| {name} | {' | '.join(f'{100 * coverage(w, trials):.1f}' for w in worlds)} |")
    print("\n| Uneven skills and random draws | Coverage |\n|---|--:|")
    for name, world in UNEVEN.items():
        print(f"| {name} | {100 * coverage(world, trials):.1f} |")
    print("\n| Items that flip | Gate fails, % |\n|---|--:|")
    for name, world in GATES.items():
        # A false-alarm rate lies close to its limit, so it takes more trials to tell.
        runs = trials * 5 if world.truth == 0 else trials
        print(f"| {name} | {100 * failures(world, runs):.1f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
