"""Scores and paired gains of sheets. An average that lacks a skill is never given."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from skillbench.leaderboard.board.summaries import Sheet
from skillbench.leaderboard.stats.estimates import POINTS, Difference, Estimate, Fit, fit_table
from skillbench.leaderboard.stats.variance import Design

Sheets = Mapping[str, Sheet]
"""By skill."""
_BySkill = tuple[tuple[int | None, ...], ...]


def score(sheets: Sheets, skills: Sequence[str], metric: str) -> Estimate | None:
    return found.estimate() if (found := _fit([sheets], skills, metric)) else None


def gain(new: Sheets, old: Sheets, skills: Sequence[str], metric: str) -> Difference | None:
    return found.difference() if (found := _fit([new, old], skills, metric)) else None


def share(sheet: Sheet, metric: str) -> float:
    return 100 * sheet.scores[metric].count("1") / len(sheet.clusters)


def skill_gain(new: Sheet, old: Sheet, metric: str) -> Difference:
    """It depends only on how each cluster moved, so most cells of a large board share a result."""
    moves = [""] * (max(new.clusters) + 1)
    for cluster, a, b in zip(new.clusters, new.scores[metric], old.scores[metric], strict=True):
        moves[cluster] += "=" if a == b else "+" if a > b else "-"
    return _gain_of_moves(tuple(sorted(moves)))


@lru_cache(maxsize=2**16)
def _gain_of_moves(clusters: tuple[str, ...]) -> Difference:
    labels = tuple(cluster for cluster, moves in enumerate(clusters) for _ in moves)
    table = 100.0 * np.equal.outer(("+", "-"), list("".join(clusters)))
    return fit_table((1, -1), table, _design((labels,), ()), POINTS).difference()


def _fit(arms: Sequence[Sheets], skills: Sequence[str], metric: str) -> Fit | None:
    """The first arm, less the second if there is one."""
    if not all(skill in arm and metric in arm[skill].scores for arm in arms for skill in skills):
        return None
    rows = [[arm[skill] for skill in skills] for arm in arms]
    digits = "".join([sheet.scores[metric] for row in rows for sheet in row])
    table = 100.0 * (np.frombuffer(digits.encode(), "S1") == b"1").reshape(len(arms), -1)
    draws = tuple(tuple(sheet.draws or () for sheet in row) for row in rows if row[0].draws)
    design = _design(tuple(sheet.clusters for sheet in rows[0]), draws)
    return fit_table((1, -1)[: len(arms)], table, design, POINTS)


@lru_cache(maxsize=2**10)
def _design(clusters: _BySkill, draws: tuple[_BySkill, ...]) -> Design:
    """A board's rows all have the same."""
    skills = [skill for skill, each in enumerate(clusters) for _ in each]
    facts, *drawn = ([label for each in arm for label in each] for arm in (clusters, *draws))
    return Design(skills, facts, drawn)
