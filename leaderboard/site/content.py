"""What the site shows, as named pieces of JSON: an index, each board, each entry, and texts.

Every figure is computed and worded here, so the site cannot disagree with the tables.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from math import isfinite
from typing import Any

from skillbench.leaderboard.board import Leaderboard, tables
from skillbench.leaderboard.board.collection import Collected
from skillbench.leaderboard.board.measures import share
from skillbench.leaderboard.board.rows import Board, Standing
from skillbench.leaderboard.board.summaries import Summary
from skillbench.leaderboard.entries import RANKED, reproducing_command
from skillbench.leaderboard.reports import published
from skillbench.leaderboard.reports.tables import Table
from skillbench.leaderboard.runs.records import RunInfo
from skillbench.leaderboard.stats.estimates import Difference, Estimate, holm
from skillbench.leaderboard.stats.significance import LEVEL

Json = dict[str, Any]


def pieces(leaderboard: Leaderboard) -> Iterator[tuple[str, object]]:
    placings: dict[str, list[Json]] = {name: [] for name in leaderboard.entries}
    wanted: set[str] = set()
    for board in leaderboard.boards:
        rows = []
        for row in board.rows:
            gains = row.skill_gains(board.track.metric)
            rows.append(_row(board, row) | {"cells": _cells(board, row, gains)})
            if row.kind == "entry":
                skills = [_skill(board, row, s, gains[s]) for s in board.track.skills if s in gains]
                placings[row.name].append(
                    _row(board, row) | {"board": _id(board), "skills": skills, "audit": _audit(row)}
                )
                wanted.update(key for skill in skills for key in skill["texts"])
        about = {"note": tables.note(board), "conditions": _pairs(board.conditions.described())}
        yield _id(board), about | {"skills": board.track.skills, "rows": rows}

    for name, entry in leaderboard.entries.items():
        yield (
            _hashed("entry", name),
            _entry(entry) | {"placings": placings[name], "flags": leaderboard.flags.get(name, [])},
        )
        for key, packed in entry.texts().items():
            if key in wanted:
                wanted.remove(key)
                yield key, packed
    yield "index", _index(leaderboard)


def _index(leaderboard: Leaderboard) -> Json:
    return {
        "boards": [{"id": _id(b), "model": b.model, "title": b.title} for b in leaderboard.boards],
        "entries": [
            {
                "id": _hashed("entry", name),
                "name": name,
                "method": entry.summary.card.method,
                "verified": entry.verified,
            }
            for name, entry in leaderboard.entries.items()
        ],
        "refused": tables.left_out(leaderboard),
        "reported": [_table(table) for table in (published.HEADLINES, *published.BY_SKILL)],
        "howToRead": tables.HOW_TO_READ,
    }


def _row(board: Board, row: Standing) -> Json:
    return {
        "name": row.name,
        "kind": row.kind,
        "method": row.method,
        "rank": row.rank,
        "status": board.status(row),
        "verified": row.verified,
        **tables.facts(row),
        "complete": row.score is not None,
        "figures": {name: _figure(figure) for name, figure in tables.figures(board, row).items()},
    }


def _audit(row: Standing) -> Json:
    return {question: _figure(figure) for question, figure in row.audit.items()}


@lru_cache(maxsize=2**12)
def _figure(figure: Estimate | None) -> Json | None:
    if figure is None:
        return None
    ends = {name: getattr(figure, name) for name in ("value", "low", "high")}
    numbers: Json = {name: round(end, 4) if isfinite(end) else None for name, end in ends.items()}
    if isinstance(figure, Difference):
        numbers |= {"verdict": figure.verdict, "helped": figure.helped, "hurt": figure.hurt}
    return numbers | {"text": str(figure)}


def _cells(board: Board, row: Standing, gains: Mapping[str, Difference]) -> Json:
    """For the heat map: a skill's score, its gain, and whether that survives Holm's correction."""
    corrected = holm({skill: figure.p for skill, figure in gains.items()})
    cells: Json = {s: [round(share(row.sheets[s], board.track.metric), 1)] for s in row.sheets}
    for skill, figure in gains.items():
        cells[skill] += [round(figure.value, 1), bool(figure.verdict and corrected[skill] < LEVEL)]
    return cells


def _skill(board: Board, row: Standing, skill: str, gain: Difference) -> Json:
    steered, base, metric = row.sheets[skill], row.base[skill], board.track.metric
    return {
        "name": skill,
        "gain": _figure(gain),
        "base": base.scores[metric],
        "steered": steered.scores[metric],
        "texts": [steered.questions, base.responses, steered.responses],
    }


def _entry(entry: Collected) -> Json:
    summary = entry.summary
    card = summary.card.model_dump(mode="json", exclude={"format_version", "directions"})
    return {
        "verified": entry.verified,
        "card": _pairs(card | {"content hash": summary.sha256}),
        "directions": _pairs(summary.card.directions.model_dump()),
        "checks": entry.mark.checks if entry.mark else [],
        "runs": [_run(summary, info) for info in summary.runs],
    }


def _run(summary: Summary, info: RunInfo) -> Json:
    items = info.items.model_dump() | {"skills": ", ".join(info.items.skills)}
    setting = info.setup.model_dump() | items | {"hardware": info.hardware} | info.packages
    arms = {name: arm.model_dump(exclude_defaults=True) for name, arm in info.arms.items()}
    return {
        "title": f"{info.study}: {info.setup.model}",
        "ranked": info.study in RANKED,
        "command": reproducing_command(summary.name, summary.card, info) or info.command,
        "arms": _pairs({name: arm or "no steering" for name, arm in arms.items()}),
        "steering": _pairs(info.steering),
        "setup": _pairs(setting | {"directions": info.directions and info.directions.model_dump()}),
    }


def _table(table: Table) -> Json:
    rows = [["" if cell is None else str(cell) for cell in row.values()] for row in table.rows]
    return {"title": table.title, "note": table.note, "columns": table.columns, "rows": rows}


def _pairs(fields: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(name, _in_words(value)) for name, value in fields.items() if value is not None]


def _in_words(value: Any) -> str:
    if isinstance(value, Mapping):
        lines = [f"{name}: {words}" for name, words in _pairs(value)]
        return ("\n" if any(isinstance(v, Mapping) for v in value.values()) else ", ").join(lines)
    if isinstance(value, list | tuple):
        return ", ".join(map(_in_words, value))
    return str(value)


def _id(board: Board) -> str:
    return _hashed("board", [board.track.title, board.conditions.described()])


def _hashed(kind: str, identity: object) -> str:
    """A name that is safe for a file, and the same in every build, so that links last."""
    return f"{kind}-{hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]}"
