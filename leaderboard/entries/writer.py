"""Writing an entry."""

import gzip
import hashlib
import json
import os
import re
import shlex
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from skillbench.leaderboard.entries.built_ins import check_built_in
from skillbench.leaderboard.entries.card import CARD, Card
from skillbench.leaderboard.entries.contents import check_name, check_not_a_control
from skillbench.leaderboard.entries.entry import load_entry
from skillbench.leaderboard.entries.header import count_parameters, read_provenance, with_header
from skillbench.leaderboard.entries.origins import (
    Described,
    check_card,
    composites_of,
    directions_used,
    splits_of,
)
from skillbench.leaderboard.runs.folder import (
    DIRECTIONS,
    PACKED_RECORDS,
    Run,
    record_line,
    write_info,
)
from skillbench.leaderboard.runs.records import RunInfo
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import check_writable, write_whole


def pack(runs: Sequence[Run], directions_file: Path, card: Card, folder: Path) -> None:
    """Write a folder that `load_entry` accepts, or nothing.

    If the card names an address on the Hub, `directions_file` is a copy of what is there, and stays
    out. Otherwise the file goes in, and has a new hash if there were absolute paths in its header.
    """
    check_vacant(folder)
    runs = _standing_alone(runs)
    for run in runs:
        check_built_in(run.info)
    card = filled_in(card, directions_file, (run.info for run in runs))
    content = directions_file.read_bytes()
    public = content if card.directions.hub else with_header(content, without_paths)
    old, new = (hashlib.sha256(each).hexdigest() for each in (content, public))
    card = card.with_directions(file=None if card.directions.hub else DIRECTIONS, sha256=new)
    folder.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(folder.parent)
    with TemporaryDirectory(".partial", f".{os.getpid()}-", folder.parent) as parent:
        staged = Path(parent, folder.name)
        write_whole(staged / CARD, card.to_yaml())
        if card.directions.file:
            write_whole(staged / DIRECTIONS, public)
        seen: Counter[str] = Counter()
        for run in runs:
            check_name(study := run.info.study)
            seen[study] += 1
            name = study if seen[study] == 1 else f"{study}-{seen[study]}"
            write_info(staged / name, _public(run.info, old, new))
            lines = b"".join(map(record_line, run.records))
            write_whole(staged / name / PACKED_RECORDS, gzip.compress(lines, 6, mtime=0))
        load_entry(staged)
        staged.rename(folder)


def _standing_alone(runs: Iterable[Run]) -> list[Run]:
    """The runs and their parts. A part that two of them have in common is there once."""
    alone: list[Run] = []
    for whole, *parts in (run.flattened() for run in runs):
        alone += [whole, *(part for part in parts if part not in alone)]
    return alone


def _remove_abandoned(submissions: Path) -> None:
    """Delete the half-written entries of processes that were killed."""
    for path in submissions.iterdir():
        partial = re.fullmatch(r"\.(?:(\d{1,9})-)?\w{8}\.partial", path.name)
        if partial and not (partial[1] and psutil.pid_exists(int(partial[1]))):
            shutil.rmtree(path, ignore_errors=True)


def check_vacant(folder: Path) -> None:
    check_name(folder.name)
    check_not_a_control(folder.name)
    if os.path.lexists(folder):
        raise InputError(f"{folder} is there already; choose another name, or delete it first")
    check_writable(folder)


def filled_in(card: Card, directions_file: Path, runs: Iterable[Described]) -> Card:
    """The card with what the file says of the directions that the runs use, once they agree."""
    provenance = read_provenance(directions_file)
    used = directions_used(runs, provenance.names)
    origins = list(map(provenance.origin, used))
    split = card.directions.split or ", ".join(splits_of(origins))
    if not split:
        raise InputError(
            "the direction file does not say what it was trained on; give --trained-on"
        )
    card = card.with_directions(
        split=split,
        trained_composites=composites_of(origins) or None,
        parameters=count_parameters(directions_file, used) if card.directions.hub else None,
    )
    check_card(card, provenance, used)
    return card


def without_paths(value: Any) -> Any:
    """JSON data in which each absolute path, alone or in a `command`, is cut to its last part."""
    if isinstance(value, dict):
        return {
            without_paths(key): _command(inner) if key == "command" else without_paths(inner)
            for key, inner in value.items()
        }
    if isinstance(value, list):
        return list(map(without_paths, value))
    if isinstance(value, str) and (path := PureWindowsPath(value)).root and len(path.parts) > 2:
        return path.name
    return value


def _command(command: Any) -> Any:
    with suppress(ValueError):
        words = shlex.split(command) if isinstance(command, str) else []
        cut = ["=".join(without_paths(without_paths(word).split("="))) for word in words]
        return command if cut == words else shlex.join(cut)
    return None  # unbalanced quotes hide where its paths begin and end


def _public(info: RunInfo, old: str, new: str) -> RunInfo:
    """The run without absolute paths, and with the directions' `new` hash in place of the `old`."""
    fields = json.loads(info.model_dump_json().replace(old, new))
    return RunInfo.model_validate(without_paths(fields))
