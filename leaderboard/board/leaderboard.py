"""From a folder of entries to the leaderboard."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillbench.leaderboard.board.collection import Collected, collect
from skillbench.leaderboard.board.groups import group, titles
from skillbench.leaderboard.board.standings import Board, standings
from skillbench.leaderboard.board.tracks import TRACKS


@dataclass(frozen=True)
class Leaderboard:
    boards: Sequence[Board]
    """By model, starting with the one that has the most ranked rows."""
    entries: Mapping[str, Collected]
    refused: Mapping[str, str]
    """By name, why each entry that is left out failed."""


def build(submissions: Path, marks: Path, *, jobs: int | None = None) -> Leaderboard:
    entries, refused = collect(submissions, marks, jobs)
    groups = group((entry.summary, entry.mark) for entry in entries.values())
    boards = [
        Board(model, title, key, standings(key.track, groups[key]))
        for key, (model, title) in titles(groups).items()
    ]
    ranked = Counter(board.model for board in boards for row in board.rows if row.rank)

    def place(board: Board) -> tuple[object, ...]:
        entered = [row for row in board.rows if row.kind == "entry" and row.score]
        size = -sum(row.verified for row in entered), -len(entered)
        return -ranked[board.model], board.model, size, TRACKS.index(board.track), board.title

    return Leaderboard(sorted(boards, key=place), entries, refused)
