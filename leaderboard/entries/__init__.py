"""Entries of the leaderboard: packing one, checking it without a model, and its mark."""

from skillbench.leaderboard.entries.card import Card, DirectionFile
from skillbench.leaderboard.entries.commands import reproducing_command
from skillbench.leaderboard.entries.entry import SUBMISSIONS, Entry, entry_folders, load_entry
from skillbench.leaderboard.entries.marks import MARKS, Mark, is_marked, read_mark, write_mark
from skillbench.leaderboard.entries.rules import RANKED
from skillbench.leaderboard.entries.scores import verify
from skillbench.leaderboard.entries.writer import pack

__all__ = [
    "MARKS",
    "RANKED",
    "SUBMISSIONS",
    "Card",
    "DirectionFile",
    "Entry",
    "Mark",
    "entry_folders",
    "is_marked",
    "load_entry",
    "pack",
    "read_mark",
    "reproducing_command",
    "verify",
    "write_mark",
]
