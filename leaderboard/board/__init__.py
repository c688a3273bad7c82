"""Submissions as tables: one board for each group of comparable runs."""

from skillbench.leaderboard.board.building import Leaderboard, build
from skillbench.leaderboard.board.tabling import report

__all__ = ["Leaderboard", "build", "report"]
