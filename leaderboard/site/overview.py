"""The first page: what the boards have found so far, and each board's leader on every model."""

from collections.abc import Callable, Iterator, Sequence

from skillbench.leaderboard.board.rows import Board, Standing
from skillbench.leaderboard.board.tracks import TRACKS
from skillbench.leaderboard.reports.audit import QUESTIONS, verdict_on
from skillbench.leaderboard.reports.tables import Row, Table
from skillbench.leaderboard.site.audits import beyond_format
from skillbench.leaderboard.site.glossary import TRACK_QUESTIONS
from skillbench.leaderboard.site.pieces import Json, Pieces, board_id, downloads, figure, standing
from skillbench.leaderboard.stats.estimates import Difference

_GAINS: dict[str, Callable[[Standing], Difference | None]] = {
    "base": lambda row: row.over_base,
    "random": lambda row: row.over_random,
    "prompt": lambda row: row.over_prompt,
}


def overview_pieces(boards: Sequence[Board]) -> Pieces:
    tracks = [
        {
            "title": track.title,
            "question": TRACK_QUESTIONS[track.title],
            "metric": track.metric,
            "boards": [_summary(board) for board in boards if board.track == track],
        }
        for track in TRACKS
    ]
    return {
        "overview": {"findings": [_finding(boards, rival) for rival in _GAINS], "tracks": tracks},
        "overview-table": downloads(Table("The leader of each board", list(_rows(boards)))),
    }


def _finding(boards: Sequence[Board], rival: str) -> Json:
    """How the ranked entries fare against one rival. An entry wins if it does on any board."""
    ranked = [(board, row) for board in boards for row in board.rows if row.rank]
    measured = [(board, row, gain) for board, row in ranked if (gain := _GAINS[rival](row))]
    compared = {row.name for _, row, _ in measured}
    wins = [(board, row, gain) for board, row, gain in measured if verdict_on(gain) == "yes"]
    finding: Json = {
        "question": QUESTIONS[rival],
        "winners": len({row.name for _, row, _ in wins}),
        "compared": len(compared),
        "uncompared": len({row.name for _, row in ranked} - compared),
    }
    if measured:
        board, row, gain = max(wins or measured, key=lambda result: result[2].value)
        finding["best"] = {
            "entry": row.name,
            "board": board_id(board),
            "gain": figure(gain),
            "beyondFormat": figure(beyond_format(board, row)) if rival == "base" else None,
        }
    return finding


def _leader(board: Board) -> Standing | None:
    """The ranked entry with the highest score."""
    return next((row for row in board.rows if row.rank), None)


def _control(board: Board, kind: str) -> Standing:
    return next(row for row in board.rows if row.kind == kind)


def _summary(board: Board) -> Json:
    leader = _leader(board)
    return {
        "id": board_id(board),
        "base": figure(_control(board, "base").score),
        "prompt": figure(_control(board, "prompt").score),
        "leader": leader and standing(board, leader),
        "ranked": sum(row.rank is not None for row in board.rows),
        "entries": sum(row.kind == "entry" for row in board.rows),
    }


def _rows(boards: Sequence[Board]) -> Iterator[Row]:
    for board in sorted(boards, key=lambda board: TRACKS.index(board.track)):
        leader = _leader(board)
        yield {
            "board": board.title,
            "model": board.model,
            "metric": board.track.metric,
            **{kind: _control(board, kind).score for kind in ("base", "prompt")},
            "top entry": leader.name if leader else None,
            "steered": leader.score if leader else None,
            **{f"over {rival}": gain(leader) for rival, gain in _GAINS.items() if leader},
        }
