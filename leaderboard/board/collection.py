"""Verifying every submission, each once: its summary is kept for as long as nothing changes."""

import gc
import hashlib
import json
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import psutil
from pydantic_core import from_json, to_json

from skillbench import leaderboard, tasks
from skillbench.leaderboard.board.summaries import Summary, Texts, summarise
from skillbench.leaderboard.entries import Entry, Mark, contents, entry_folders, read_mark
from skillbench.leaderboard.entries.entry import load_entry, within
from skillbench.tasks.inputs.errors import InputError, first_line
from skillbench.tasks.inputs.files import cache_folder, check_writable, write_whole

_ENTRIES_A_JOB = 8
"""With fewer, starting a process costs more than it saves."""


@dataclass(frozen=True)
class Collected:
    summary: Summary
    mark: Mark | None
    file: Path
    """In the cache. Its first line is the summary and its second the texts, which stay on disk."""

    @property
    def verified(self) -> bool:
        return self.mark is not None

    def texts(self) -> Texts:
        return dict(from_json(self.file.read_bytes().partition(b"\n")[2]))


def collect(
    submissions: Path, marks: Path, jobs: int | None = None
) -> tuple[dict[str, Collected], dict[str, str]]:
    """By name: the entries, and why each of the other submissions is refused."""
    check_writable(cache_folder() / "board" / "entry")
    folders, one = entry_folders(submissions), partial(_collect, marks=marks)
    jobs = jobs or min(psutil.cpu_count() or 1, len(folders) // _ENTRIES_A_JOB)
    if jobs < 2:
        results = list(map(one, folders))
    else:
        # Records hold no cycles, and looking for some in them would take a third of the time.
        with ProcessPoolExecutor(jobs, get_context("spawn"), gc.set_threshold, (10**6,)) as pool:
            results = list(pool.map(one, folders))
    named = [(folder.name, result) for folder, result in zip(folders, results, strict=True)]
    return (
        {name: found for name, found in named if isinstance(found, Collected)},
        {name: cause.removeprefix(f"{name}: ") for name, cause in named if isinstance(cause, str)},
    )


def _collect(folder: Path, marks: Path) -> Collected | str:
    """The entry, or why it is refused."""
    lines = None
    try:
        with within(folder.name):
            hashes = contents.hashes(folder)
        file = _cache_file(folder.name, hashes)
        if not (summary := _kept(file)):
            summary, texts = summarise(load_entry(folder, hashes=hashes))
            lines = b"%s\n%s\n" % (to_json(summary), to_json(texts))
        mark = read_mark(Entry(summary.name, summary.card, (), summary.sha256, folder), marks)
    except InputError as error:
        return str(error)
    except Exception as error:  # no submission, however odd, may take the others down
        return f"{type(error).__name__}: {first_line(error)}"
    if lines:  # a full disk is not the submission's fault, and ends the build
        write_whole(file, lines)
    return Collected(summary, mark, file)


def _kept(file: Path) -> Summary | None:
    with suppress(OSError, ValueError), file.open("rb") as lines:
        return Summary.model_validate_json(lines.readline())
    return None


def _cache_file(name: str, hashes: Mapping[str, str]) -> Path:
    key = json.dumps([name, contents.content_sha256(hashes), _source_sha256()])
    return cache_folder() / "board" / f"{hashlib.sha256(key.encode()).hexdigest()}.jsonl"


@cache
def _source_sha256() -> str:
    """Of the code that verifies and scores, so that any change to it checks every entry again."""
    roots = (Path(package.__path__[0]) for package in (tasks, leaderboard))
    found = sorted(path for root in roots for path in root.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in found)).hexdigest()
