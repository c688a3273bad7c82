"""A board's page: its rows, their gains by skill, and both tables to take away."""

from collections.abc import Mapping

from skillbench.leaderboard.board import tables
from skillbench.leaderboard.board.measures import share
from skillbench.leaderboard.board.rows import Board, Standing
from skillbench.leaderboard.reports.tables import Cell, Table
from skillbench.leaderboard.site.glossary import TRACK_QUESTIONS
from skillbench.leaderboard.site.pieces import (
    Json,
    Pieces,
    board_id,
    downloads,
    figure,
    pairs,
    standing,
)
from skillbench.leaderboard.stats.estimates import Difference, decimals, holm
from skillbench.leaderboard.stats.significance import LEVEL

SkillGains = Mapping[str, Difference]
"""One row's gain over base, by skill."""


def board_listing(board: Board) -> Json:
    """What any page needs in order to name a board."""
    setup = board.conditions.setup
    owner, _, name = setup.model.rpartition("/")
    apart = board.title.removeprefix(board.track.title).strip()
    return {
        "id": board_id(board),
        "model": board.model,
        "title": board.title,
        "modelName": name,
        "modelDetails": [word for word in (owner, setup.dtype, setup.protocol, apart) if word],
        "metric": board.track.metric,
    }


def board_pieces(board: Board, gains: Mapping[str, SkillGains]) -> Pieces:
    """`gains` is by the name of each row."""
    name = board_id(board)
    rows = [standing(board, r) | {"cells": _cells(board, r, gains[r.name])} for r in board.rows]
    return {
        name: {
            "question": TRACK_QUESTIONS[board.track.title],
            "note": tables.note(board),
            "conditions": pairs(board.conditions.described()),
            "skills": board.track.skills,
            "rows": rows,
        },
        f"{name}-standings": downloads(tables.standings_table(board)),
        f"{name}-skills": downloads(_by_skill(board, gains)),
    }


def _score(board: Board, row: Standing, skill: str) -> str:
    score = share(row.sheets[skill], board.track.metric)
    return f"{score:.{decimals(score)}f}"


def _cells(board: Board, row: Standing, gains: SkillGains) -> Json:
    """For the heat map: a skill's score, its gain, and whether that survives Holm's correction."""
    corrected = holm({skill: gain.p for skill, gain in gains.items()})
    cells: Json = {skill: [_score(board, row, skill)] for skill in row.sheets}
    for skill, gain in gains.items():
        text = (figure(gain) or {})["text"]
        cells[skill] += [text, bool(gain.verdict and corrected[skill] < LEVEL)]
    return cells


def _by_skill(board: Board, gains: Mapping[str, SkillGains]) -> Table:
    base = next(row for row in board.rows if row.kind == "base")

    def cells(skill: str) -> dict[str, Cell]:
        score = _score(board, base, skill) if skill in base.sheets else None
        others = {f"{name} over base": each.get(skill) for name, each in gains.items() if each}
        return {"skill": skill, "base": score, **others}

    note = "The intervals are not corrected for the number of skills."
    return Table(
        f"{board.title}, by skill: {board.model}", list(map(cells, board.track.skills)), note
    )
