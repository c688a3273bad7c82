"""The files of an entry: which it may have, how large, and their hash."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from skillbench.leaderboard.entries.card import CARD
from skillbench.leaderboard.runs.controls import is_reserved
from skillbench.leaderboard.runs.folder import DIRECTIONS, INFO, MAX_PACKED_BYTES, PACKED_RECORDS
from skillbench.tasks.inputs.errors import InputError

MAX_RUNS = 32
MAX_INFO_BYTES = 2**20

_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9])?")
_LITTER = re.compile(r"(?i)\.DS_Store|\._.+|(eh)?thumbs\.db|desktop\.ini|\.directory|.+~|\..+\.sw.")
"""Files that file managers and editors leave behind. They are never read, and never hashed."""


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a folder; use up to 64 letters and digits, with . _ - between"
        )


def check_not_a_control(name: str) -> None:
    """On a board, an entry's row could be taken for the control's."""
    if is_reserved(re.sub(r"[\s.-]+", "_", name)):
        raise InputError(f"{name!r} is the name of a control; give the entry another name")


def hashes(folder: Path) -> dict[str, str]:
    """The hash of every file, by its path within the folder."""
    return {name: file_sha256(folder / name) for name in _listing(folder)}


def _listing(folder: Path) -> list[str]:
    """Every file, as a path within the folder. Nothing is opened, and no link is followed."""
    if folder.is_symlink():
        raise InputError("it is a link; commit the folder itself")
    sizes = dict(_files(folder, ""))
    if sum(sizes.values()) > MAX_PACKED_BYTES:
        raise InputError("it is over the limit of 100 MiB; put the directions on the Hub")
    if any(name.endswith(INFO) and size > MAX_INFO_BYTES for name, size in sizes.items()):
        raise InputError(f"a {INFO} is over the limit of 1 MiB; submit it again")
    files = sorted(name for name in sizes if not _LITTER.fullmatch(name.rpartition("/")[2]))
    runs = run_names(files)
    if len(runs) > MAX_RUNS:
        raise InputError(f"it has more than {MAX_RUNS} runs; leave some out")
    needed = [CARD, *(f"{run}/{file}" for run in runs for file in (INFO, PACKED_RECORDS))]
    if missing := [name for name in needed if name not in sizes]:
        raise InputError(f"{missing[0]} is missing; `skillbench submit` writes the folder")
    return files


def run_names(files: Iterable[str]) -> list[str]:
    return sorted({name.partition("/")[0] for name in files if "/" in name})


def file_sha256(path: Path) -> str:
    """Line endings do not count in text, since git changes them on Windows."""
    content = path.read_bytes()
    text = path.name in (CARD, INFO)
    return hashlib.sha256(content.replace(b"\r\n", b"\n") if text else content).hexdigest()


def content_sha256(hashes: Mapping[str, str]) -> str:
    lines = "".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes))
    return hashlib.sha256(lines.encode()).hexdigest()


def _files(folder: Path, prefix: str) -> Iterator[tuple[str, int]]:
    allowed = (INFO, PACKED_RECORDS) if prefix else (CARD, DIRECTIONS)
    for child in list(os.scandir(folder)):
        name = prefix + child.name
        if child.is_symlink():
            raise InputError(f"{name!r} is a link, which could leave the folder; commit the file")
        if child.is_dir() and not prefix:
            check_name(name)
            yield from _files(Path(child.path), f"{name}/")
        elif child.is_file() and (child.name in allowed or _LITTER.fullmatch(child.name)):
            yield name, child.stat().st_size
        else:
            raise InputError(f"{name!r} is no part of an entry; remove it")
