"""Scores and paired gains of sheets. An average that lacks a skill is never given."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from skillbench.leaderboard.board.summaries import Sheet
from skillbench.leaderboard.runs.folder import bounds
from skillbench.leaderboard.stats.estimates import POINTS, Difference, Estimate, Fit, fit_table
from skillbench.leaderboard.stats.variance import Design

Sheets = Mapping[str, Sheet]
"""One arm's sheets, by skill."""
_BySkill = tuple[tuple[int | None, ...], ...]


def score(sheets: Sheets, skills: Sequence[str], metric: str) -> Estimate | None:
    return fit.estimate() if (fit := _fit([sheets], skills, metric)) else None


def gain(new: Sheets, old: Sheets, skills: Sequence[str], metric: str) -> Difference | None:
    return fit.difference() if (fit := _fit([new, old], skills, metric)) else None


def share(sheet: Sheet, metric: str) -> float:
    return 100 * sum(sheet.scores[metric]) / len(sheet.clusters)


def skill_gain(new: Sheet, old: Sheet, metric: str) -> Difference:
    """A gain depends only on how each cluster's scores moved, so many cells share one result."""
    moves: list[list[float]] = [[] for _ in range(max(new.clusters) + 1)]
    for cluster, a, b in zip(new.clusters, new.scores[metric], old.scores[metric], strict=True):
        moves[cluster].append(a - b)
    return _gain_of_moves(tuple(sorted(map(tuple, moves))))


@lru_cache(maxsize=2**16)
def _gain_of_moves(clusters: tuple[tuple[float, ...], ...]) -> Difference:
    labels = tuple(cluster for cluster, moves in enumerate(clusters) for _ in moves)
    ups_and_downs = np.outer((100.0, -100.0), list(chain(*clusters))).clip(min=0)
    return fit_table((1, -1), ups_and_downs, _design((labels,), ()), POINTS).difference()


def _fit(arms: Sequence[Sheets], skills: Sequence[str], metric: str) -> Fit | None:
    """The first arm, less the second if there is one."""
    if not all(skill in arm and metric in arm[skill].scores for arm in arms for skill in skills):
        return None
    rows = [[arm[skill] for skill in skills] for arm in arms]
    scores = chain.from_iterable(sheet.scores[metric] for row in rows for sheet in row)
    table = (100 if bounds(metric) else 1) * np.fromiter(scores, float).reshape(len(arms), -1)
    draws = tuple(tuple(sheet.draws or () for sheet in row) for row in rows if row[0].draws)
    design = _design(tuple(sheet.clusters for sheet in rows[0]), draws)
    return fit_table((1, -1)[: len(arms)], table, design, bounds(metric))


@lru_cache(maxsize=2**10)
def _design(clusters: _BySkill, draws: tuple[_BySkill, ...]) -> Design:
    """All rows of a board have the same design, so it is made once."""
    skills = [skill for skill, each in enumerate(clusters) for _ in each]
    facts, *drawn = ([label for each in arm for label in each] for arm in (clusters, *draws))
    return Design(skills, facts, drawn)
