"""From a folder of entries to the leaderboard."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skillbench.leaderboard.board.collection import Collected, collect
from skillbench.leaderboard.board.groups import group, titles
from skillbench.leaderboard.board.rows import Board
from skillbench.leaderboard.board.standings import standings
from skillbench.leaderboard.board.tracks import TRACKS
from skillbench.leaderboard.entries.flags import Consensus


@dataclass(frozen=True)
class Leaderboard:
    boards: Sequence[Board]
    """By model, starting with the one that has the most ranked rows."""
    entries: Mapping[str, Collected]
    refused: Mapping[str, str]
    """By name, why each entry that is left out failed."""
    flags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By name, the signs that an entry ran on another model than the marked entries."""


def build(submissions: Path, marks: Path, *, jobs: int | None = None) -> Leaderboard:
    entries, refused = collect(submissions, marks, jobs)
    groups = group((entry.summary, entry.mark) for entry in entries.values())
    marked = [entry for entry in entries.values() if entry.verified]
    # The marked entries alone settle their boards' titles, so that no newcomer can change one.
    named = titles(groups) | titles(group((entry.summary, entry.mark) for entry in marked))
    consensus = Consensus({entry.summary.name: entry.summary.footprint for entry in marked})
    flags = {
        name: signs
        for name, entry in entries.items()
        if (signs := consensus.flags(name, entry.summary.footprint))
    }
    boards = [
        Board(*named[key], key, standings(key.track, members), flags)
        for key, members in groups.items()
    ]
    ranked = Counter(board.model for board in boards for row in board.rows if row.rank)

    def place(board: Board) -> tuple[object, ...]:
        entered = [row for row in board.rows if row.kind == "entry" and row.score]
        size = -sum(row.verified for row in entered), -len(entered)
        return -ranked[board.model], board.model, size, TRACKS.index(board.track), board.title

    return Leaderboard(sorted(boards, key=place), entries, refused, flags)
