"""The site's data comes in pieces of JSON. These are their names, and the parts that they share.

Every figure is rounded and worded here, as in the reports, so the site cannot disagree with them.
"""

import hashlib
import json
from collections.abc import Mapping
from functools import lru_cache
from math import isfinite
from typing import Any

from skillbench.leaderboard.board import tables
from skillbench.leaderboard.board.rows import Board, Standing
from skillbench.leaderboard.reports.tables import Report, Table
from skillbench.leaderboard.stats.estimates import Difference, Estimate

Json = dict[str, Any]
Pieces = dict[str, object]
"""By the name under which a page loads each."""

DATA = "skillbench-data"
"""The folder of the pieces, within the site."""


def piece_name(kind: str, identity: object) -> str:
    """A name that is safe for a file, and the same in every build, so that links last."""
    return f"{kind}-{hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]}"


def board_id(board: Board) -> str:
    return piece_name("board", [board.track.title, board.conditions.described()])


def entry_id(name: str) -> str:
    return piece_name("entry", name)


def downloads(*shown: Table) -> dict[str, str]:
    """Tables as a visitor takes them away, by format."""
    report = Report("SkillBench leaderboard", shown)
    return {format: report.render(format) for format in ("csv", "markdown", "latex")}


@lru_cache(maxsize=2**12)
def figure(estimate: Estimate | None) -> Json | None:
    """The numbers are for sorting and drawing, and `text` is what is shown."""
    if estimate is None:
        return None
    ends = {name: getattr(estimate, name) for name in ("value", "low", "high")}
    numbers: Json = {name: round(end, 6) if isfinite(end) else None for name, end in ends.items()}
    if isinstance(estimate, Difference):
        numbers |= {"verdict": estimate.verdict, "helped": estimate.helped, "hurt": estimate.hurt}
    return numbers | {"text": str(estimate)}


def standing(board: Board, row: Standing) -> Json:
    return {
        "name": row.name,
        "kind": row.kind,
        "method": row.method,
        "rank": row.rank,
        "status": board.status(row),
        "verified": row.verified,
        **tables.facts(row),
        "complete": row.score is not None,
        "score": figure(row.score),
        "figures": {name: figure(each) for name, each in tables.figures(board, row).items()},
    }


def pairs(fields: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Names with their values in words, less those that have no value."""
    return [(name, _in_words(value)) for name, value in fields.items() if value is not None]


def _in_words(value: Any) -> str:
    if isinstance(value, Mapping):
        lines = [f"{name}: {words}" for name, words in pairs(value)]
        return ("\n" if any(isinstance(v, Mapping) for v in value.values()) else ", ").join(lines)
    if isinstance(value, list | tuple):
        return ", ".join(map(_in_words, value))
    return str(value)
