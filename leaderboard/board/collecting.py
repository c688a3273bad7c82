"""Verifying every submission, each once: its summary is kept for as long as nothing changes."""

import gc
import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import psutil

from skillbench import leaderboard, tasks
from skillbench.leaderboard.board.summaries import Summary, Texts, summarise
from skillbench.leaderboard.entries import Entry, Mark, contents, entry_folders, read_mark
from skillbench.leaderboard.entries.loading import load_entry, within
from skillbench.tasks.errors import InputError, first_line
from skillbench.tasks.files import cache_folder, check_writable, write_whole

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
        return dict(json.loads(self.file.read_bytes().splitlines()[1]))


def collect(
    submissions: Path, marks: Path, jobs: int | None = None
) -> tuple[dict[str, Collected], dict[str, str]]:
    """By name: the entries, and why each of the other submissions is refused."""
    check_writable(cache_folder() / "board" / "entry")
    files, refused = {}, {}
    for folder in entry_folders(submissions):
        try:
            files[folder] = _cache_file(folder)
        except InputError as error:
            refused[folder] = str(error)

    summaries = {folder: found for folder, file in files.items() if (found := _kept(file))}
    new = [folder for folder in files if folder not in summaries]
    for folder, result in zip(new, _verify_all(new, [files[f] for f in new], jobs), strict=True):
        if isinstance(result, Summary):
            summaries[folder] = result
        else:
            refused[folder] = result

    entries = {}
    for folder, summary in sorted(summaries.items()):
        try:
            mark = read_mark(Entry(summary.name, summary.card, (), summary.sha256, folder), marks)
            entries[folder.name] = Collected(summary, mark, files[folder])
        except InputError as error:
            refused[folder] = str(error)
    return entries, {f.name: refused[f].removeprefix(f"{f.name}: ") for f in sorted(refused)}


def _verify_all(
    folders: Sequence[Path], files: Sequence[Path], jobs: int | None
) -> list[Summary | str]:
    jobs = jobs or min(psutil.cpu_count() or 1, len(folders) // _ENTRIES_A_JOB)
    if jobs < 2:
        return list(map(_verify, folders, files))
    # Records hold no cycles, and looking for some in them would take a third of the time.
    with ProcessPoolExecutor(jobs, get_context("spawn"), gc.set_threshold, (10**6,)) as pool:
        return list(pool.map(_verify, folders, files))


def _verify(folder: Path, file: Path) -> Summary | str:
    try:
        summary, texts = summarise(load_entry(folder))
        lines = f"{summary.model_dump_json()}\n{json.dumps(texts)}\n"
    except InputError as error:
        return str(error)
    except Exception as error:  # no submission, however odd, may take the others down
        return f"{type(error).__name__}: {first_line(error)}"
    write_whole(file, lines.encode())
    return summary


def _kept(file: Path) -> Summary | None:
    with suppress(OSError, ValueError), file.open("rb") as lines:
        return Summary.model_validate_json(lines.readline())
    return None


def _cache_file(folder: Path) -> Path:
    with within(folder.name):
        hashes = {name: contents.file_sha256(folder / name) for name in contents.listing(folder)}
    key = json.dumps([folder.name, contents.content_sha256(hashes), _source_sha256()])
    return cache_folder() / "board" / f"{hashlib.sha256(key.encode()).hexdigest()}.jsonl"


@cache
def _source_sha256() -> str:
    """Of the code that verifies and scores, so that any change to it checks every entry again."""
    roots = (Path(package.__path__[0]) for package in (tasks, leaderboard))
    found = sorted(path for root in roots for path in root.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in found)).hexdigest()
