"""Entries as tables: one board for each group of comparable runs."""

from skillbench.leaderboard.board.leaderboard import Leaderboard, build
from skillbench.leaderboard.board.tables import report

__all__ = ["Leaderboard", "build", "report"]
