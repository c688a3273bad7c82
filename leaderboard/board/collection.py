"""Verifying every entry in a folder, in several processes, unless its summary is in the cache."""

import gc
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import psutil

from skillbench.leaderboard.board import cache
from skillbench.leaderboard.board.summaries import Summary, Texts, summarise
from skillbench.leaderboard.entries import contents
from skillbench.leaderboard.entries.entry import entry_folders, load_entry, within
from skillbench.leaderboard.entries.items import questions_of
from skillbench.leaderboard.entries.marks import Mark, find_mark
from skillbench.tasks.inputs.errors import InputError, first_line

_ENTRIES_A_JOB = 8
"""With fewer, starting a process costs more than it saves."""


@dataclass(frozen=True)
class Collected:
    """An entry that passed verification. Its texts are large, so they stay in the cache."""

    summary: Summary
    mark: Mark | None
    file: Path
    """The file in the cache that holds its summary and texts."""
    folder: Path

    @property
    def verified(self) -> bool:
        return self.mark is not None

    def texts(self) -> Texts:
        return cache.kept_texts(self.file)


def collect(
    submissions: Path, marks: Path, jobs: int | None = None
) -> tuple[dict[str, Collected], dict[str, str]]:
    """By name: the entries that pass, and why each of the others is refused."""
    cache.check_cache()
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
        {name: entry for name, entry in named if isinstance(entry, Collected)},
        {name: cause.removeprefix(f"{name}: ") for name, cause in named if isinstance(cause, str)},
    )


def _collect(folder: Path, marks: Path) -> Collected | str:
    """The entry, or why it is refused."""
    texts = None
    try:
        with within(folder.name):
            hashes = contents.hashes(folder)
        file = cache.cache_file(folder.name, contents.content_sha256(hashes))
        if not (summary := cache.kept_summary(file)):
            summary, texts = summarise(load_entry(folder, hashes=hashes))
        for info in summary.runs:  # the cache's key misses data from outside, such as GSM8K
            questions_of(info.items, info.items_sha256)
        mark = find_mark(summary.name, summary.sha256, marks)
    except InputError as error:
        return str(error)
    except Exception as error:  # no entry, however odd, may take the others down
        return f"{type(error).__name__}: {first_line(error)}"
    if texts is not None:  # a full disk is not the entry's fault, and ends the build
        cache.keep(file, summary, texts)
    return Collected(summary, mark, file, folder)
