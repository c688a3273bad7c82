"""A baseline, in JSON Lines: a header that says what was run, then a line for each item.

It holds no response, date or package version, so its diff shows only the scores that changed.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, FiniteFloat, ValidationError

from skillbench.leaderboard.reports.arm_comparison import mismatch
from skillbench.leaderboard.runs.records import (
    Items,
    Record,
    RunInfo,
    Setup,
    Stored,
    first_difference,
)
from skillbench.tasks.inputs.errors import InputError, first_complaint
from skillbench.tasks.inputs.files import write_whole
from skillbench.tasks.inputs.jsonl import read_rows

FORMAT_VERSION = 1
_DECIMALS, _LONGEST_ANSWER = 4, 60
_NOT_KEPT = ("response", "tokens", "ending")

S = TypeVar("S", bound=Stored)


class _Versioned(Stored):
    format_version: int = Field(ge=1)


class _Header(_Versioned):
    quick: bool
    setup: Setup
    items: Items
    items_sha256: str


class _Line(Stored):
    item: str
    scores: dict[str, int | FiniteFloat]
    extracted: str | None = None


def save(path: Path, info: RunInfo, records: Sequence[Record]) -> None:
    lines = [
        _Line(
            item=record.item,
            scores={metric: round(value, _DECIMALS) for metric, value in record.scores.items()},
            extracted=record.extracted and record.extracted[:_LONGEST_ANSWER],
        )
        for record in records
    ]
    own = {"format_version": FORMAT_VERSION, "quick": _is_quick(info)}
    header = _Header.model_validate(dict(info) | own)
    rows = (json.dumps(row.model_dump(exclude_none=True)) + "\n" for row in (header, *lines))
    write_whole(path, "".join(rows).encode())


def load(path: Path, info: RunInfo, records: Sequence[Record]) -> list[Record]:
    """The baseline's counterpart of each of the run's records. An error leaves the remedy open."""
    if not path.exists():
        raise InputError(f"there is no baseline {path}")
    first, *rest = [row for _, row in read_rows(path)] or [{}]
    if (version := _parse(_Versioned, first, path).format_version) > FORMAT_VERSION:
        raise InputError(f"{path} has the newer format version {version}; upgrade SkillBench")
    header = _parse(_Header, first, path)
    saved = info.model_copy(update=dict(header))
    if cause := first_difference(_is_quick(info), header.quick, "quick") or mismatch(info, saved):
        raise InputError(f"this run is not comparable with {path}: {cause} there")
    lines = [_parse(_Line, row, path) for row in rest]
    if sorted(line.item for line in lines) != sorted(record.item for record in records):
        raise InputError(f"{path} does not have each of its {len(records)} items once")
    unknown: dict[str, Any] = dict.fromkeys(_NOT_KEPT)
    by_item = {line.item: dict(line) | unknown for line in lines}
    return [replace(record, **by_item[record.item]) for record in records]


def _parse(kind: type[S], row: dict[str, Any], path: Path) -> S:
    try:
        return kind.model_validate(row)
    except ValidationError as error:
        raise InputError(f"{path} is damaged ({first_complaint(error)})") from None


def _is_quick(info: RunInfo) -> bool:
    return all(arm.measure == "likelihood" for arm in info.arms.values())
