"""The entries that are on the leaderboard already, for an entry that joins them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from skillbench.leaderboard.entries.entry import Entry, entry_folders, load_entry
from skillbench.leaderboard.entries.marks import is_marked
from skillbench.leaderboard.runs.folder import INFO, read_info
from skillbench.leaderboard.runs.records import RunInfo
from skillbench.tasks.inputs.errors import InputError


class Neighbours:
    """Each entry is loaded once, and only if it is asked for.

    A damaged one is passed over, since it is not the newcomer's fault.
    """

    def __init__(self, submissions: Path, marks: Path) -> None:
        self._marks = marks
        self._marked: dict[Path, Entry | None] = {}
        self.infos: dict[Path, list[RunInfo]] = {}
        for folder in entry_folders(submissions):
            with suppress(InputError):
                self.infos[folder] = list(map(read_info, sorted(folder.glob(f"*/{INFO}"))))

    def marked(self, wanted: Callable[[RunInfo], bool]) -> Iterator[Entry]:
        """The marked entries that have a run that is `wanted`."""
        for folder, infos in self.infos.items():
            if any(map(wanted, infos)) and (entry := self._load(folder)):
                yield entry

    def _load(self, folder: Path) -> Entry | None:
        if folder not in self._marked:
            self._marked[folder] = None
            with suppress(InputError):
                entry = load_entry(folder)
                self._marked[folder] = entry if is_marked(entry, self._marks) else None
        return self._marked[folder]
