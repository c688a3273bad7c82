"""Scores and paired gains of sheets. An average that lacks a skill is never given."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from skillbench.leaderboard.board.summaries import Sheet
from skillbench.leaderboard.statistics import (
    Difference,
    Estimate,
    Observation,
    Sample,
    difference,
    estimate,
)

Sheets = Mapping[str, Sheet]
"""By skill."""


def score(sheets: Sheets, skills: Sequence[str], metric: str) -> Estimate | None:
    return estimate(found) if (found := _sample(sheets, skills, metric)) else None


def gain(new: Sheets, old: Sheets, skills: Sequence[str], metric: str) -> Difference | None:
    ours, theirs = _sample(new, skills, metric), _sample(old, skills, metric)
    return difference(ours, theirs) if ours and theirs else None


def share(sheet: Sheet, metric: str) -> float:
    return 100 * sheet.scores[metric].count("1") / len(sheet.clusters)


def skill_gain(new: Sheet, old: Sheet, metric: str) -> Difference:
    """It depends only on how each cluster moved, so most cells of a large board share a result."""
    moves: dict[int, list[int]] = {}
    for cluster, a, b in zip(new.clusters, new.scores[metric], old.scores[metric], strict=True):
        moves.setdefault(cluster, []).append((a > b) - (a < b))
    return _gain_of_moves(tuple(sorted(tuple(sorted(each)) for each in moves.values())))


@lru_cache(maxsize=2**16)
def _gain_of_moves(clusters: tuple[tuple[int, ...], ...]) -> Difference:
    moves = [(str(cluster), move) for cluster, each in enumerate(clusters) for move in each]
    new, old = (
        {str(n): Observation("", fact, 100 * (move == way)) for n, (fact, move) in enumerate(moves)}
        for way in (1, -1)
    )
    return difference(new, old)


def _sample(sheets: Sheets, skills: Sequence[str], metric: str) -> Sample | None:
    if not all(skill in sheets and metric in sheets[skill].scores for skill in skills):
        return None
    sample: dict[str, Observation] = {}
    for skill in skills:
        sheet = sheets[skill]
        sample.update(_observations(skill, sheet.scores[metric], sheet.clusters, sheet.draws))
    return sample


@lru_cache(maxsize=2**10)
def _observations(
    skill: str, scores: str, clusters: tuple[int, ...], draws: tuple[int | None, ...] | None
) -> Sample:
    rows = zip(scores, clusters, draws or [None] * len(scores), strict=True)
    return {
        f"{skill}/{n}": Observation(skill, str(cluster), 100 * int(value), draw)
        for n, (value, cluster, draw) in enumerate(rows)
    }
