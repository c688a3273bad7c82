"""The list of entries, and each entry's page: its card, its results and its runs."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from skillbench.leaderboard.board import tables
from skillbench.leaderboard.board.collection import Collected
from skillbench.leaderboard.board.rows import Board, Standing
from skillbench.leaderboard.board.summaries import Summary
from skillbench.leaderboard.entries import RANKED, reproducing_command
from skillbench.leaderboard.reports.tables import Row, Table
from skillbench.leaderboard.runs.folder import DIRECTIONS
from skillbench.leaderboard.runs.records import RunInfo
from skillbench.leaderboard.site.audits import Answer, answers
from skillbench.leaderboard.site.boards import SkillGains
from skillbench.leaderboard.site.items import items_id
from skillbench.leaderboard.site.pieces import (
    DATA,
    Json,
    Pieces,
    board_id,
    downloads,
    entry_id,
    figure,
    pairs,
    standing,
)
from skillbench.leaderboard.site.usage import directions_address, steering_program


class Placing(NamedTuple):
    """An entry on one board."""

    board: Board
    row: Standing
    gains: SkillGains

    def item_sets(self) -> dict[str, tuple[str, str, int]]:
        """By skill, the suite, the skill and the number of its items."""
        track, sheets = self.board.track, self.row.sheets
        ran = (skill for skill in track.skills if skill in self.gains)
        return {skill: (track.suite, skill, len(sheets[skill].clusters)) for skill in ran}


def list_pieces(placings: Mapping[str, Sequence[Placing]]) -> Pieces:
    """Each entry with its result on its first board."""
    firsts = [each[0] for each in placings.values() if each]
    rows: list[Row] = [
        {"name": row.name, "method": row.method, "model": board.model, "board": board.title}
        | {"score": row.score, "over prompt": row.over_prompt, "over base": row.over_base}
        | {"status": board.status(row), **tables.facts(row)}
        for board, row, _ in firsts
    ]
    return {
        "entries": [
            standing(board, row) | {"board": board_id(board), "boards": len(placings[row.name])}
            for board, row, _ in firsts
        ],
        "entries-table": downloads(Table("Entries", rows)),
    }


def entry_pieces(
    entry: Collected, placings: Sequence[Placing], flags: Sequence[str], repository: str | None
) -> Pieces:
    summary, card, name = entry.summary, entry.summary.card, entry_id(entry.summary.name)
    audits = [answers(board, row) for board, row, _ in placings]
    first_run = next(info for study in RANKED for info in summary.runs if info.study == study)
    about = card.model_dump(mode="json", include={"name", "method", "authors", "link", "licence"})
    about |= {"operation": summary.operation, "size": _size(summary)}
    if card.name == summary.name:  # the page's heading says it
        del about["name"]
    page = {
        "verified": entry.verified,
        "rerun": entry.mark and entry.mark.rerun,
        "checks": entry.mark.checks if entry.mark else [],
        "flags": flags,
        "description": card.description,
        "card": pairs(about),
        "placings": list(map(_placing, placings, audits)),
        "directions": {
            "address": directions_address(summary.name, card),
            "download": _download(entry, repository),
            "program": steering_program(summary.name, card, first_run),
        },
        "hashes": pairs({"directions": card.directions.model_dump(), "entry": summary.sha256}),
        "runs": [_run(summary, info) for info in summary.runs],
    }
    return {name: page, f"{name}-audit": downloads(*map(_audit_table, placings, audits))}


def direction_files(entries: Mapping[str, Collected]) -> Iterator[tuple[str, Path]]:
    """What a site serves itself if it has no repository to link to: each copy's name and source."""
    for name, entry in entries.items():
        if not entry.summary.card.directions.hub:
            yield _copy_name(name), entry.folder / DIRECTIONS


def _copy_name(name: str) -> str:
    return f"{entry_id(name)}.safetensors"


def _download(entry: Collected, repository: str | None) -> str | None:
    name, card = entry.summary.name, entry.summary.card
    if card.directions.hub:
        return None
    if repository:
        return f"{repository}/raw/HEAD/{directions_address(name, card)}"
    return f"{DATA}/{_copy_name(name)}"


def _size(summary: Summary) -> str | None:
    return f"{summary.parameters:,} parameters a direction" if summary.parameters else None


def _placing(placing: Placing, audit: Sequence[Answer]) -> Json:
    board, row, gains = placing
    skills = [
        {
            "name": skill,
            "gain": figure(gains[skill]),
            "items": items_id(*item_set),
            "base": {"scores": row.base[skill].scores, "texts": row.base[skill].responses},
            "steered": {"scores": row.sheets[skill].scores, "texts": row.sheets[skill].responses},
        }
        for skill, item_set in placing.item_sets().items()
    ]
    return standing(board, row) | {
        "board": board_id(board),
        "audit": [answer._asdict() | {"figure": figure(answer.figure)} for answer in audit],
        "trainedOn": row.trained_on,
        "skills": skills,
    }


def _audit_table(placing: Placing, audit: Sequence[Answer]) -> Table:
    board, row, _ = placing
    title = f"Audit of {row.name}, {board.title}: {board.model}"
    return Table(title, [answer._asdict() for answer in audit])


def _run(summary: Summary, info: RunInfo) -> Json:
    setting = info.setup.model_dump() | info.items.model_dump() | {"hardware": info.hardware}
    arms = {name: arm.model_dump(exclude_defaults=True) for name, arm in info.arms.items()}
    return {
        "study": info.study,
        "model": info.setup.model,
        "command": reproducing_command(summary.name, summary.card, info),
        "arms": pairs({name: arm or "no steering" for name, arm in arms.items()}),
        "steering": pairs(info.steering),
        "setup": pairs(
            setting
            | info.packages
            | {"directions": info.directions and info.directions.model_dump()}
            | {"the author's command": info.command}
        ),
    }
