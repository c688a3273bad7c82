"""Which results may be compared, and which of those groups get a board."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from skillbench.leaderboard.board.summaries import Series, Sheet, Summary
from skillbench.leaderboard.board.tracks import TRACKS, Track
from skillbench.leaderboard.entries.marks import Mark
from skillbench.leaderboard.runs.records import Setup


@dataclass(frozen=True)
class Conditions:
    """All that the results on one board share."""

    setup: Setup
    track: Track
    version: int
    limit: int
    """The items of its largest skill. Entries take the first test items, so this settles which."""

    def described(self) -> dict[str, Any]:
        items = {"task_version": self.version, "items_a_skill": self.limit}
        return self.setup.model_dump() | items


@dataclass(frozen=True)
class EntrySheets:
    """One entry's sheets under one board's conditions, by role and then by skill."""

    summary: Summary
    mark: Mark | None
    """Only a mark that holds under these conditions."""
    roles: dict[str, dict[str, Sheet]] = field(default_factory=dict)

    @property
    def verified(self) -> bool:
        return self.mark is not None

    def sheets(self, role: str) -> dict[str, Sheet]:
        return self.roles.get(role, {})

    def beside(self, track: Track, name: str) -> dict[str, Sheet]:
        """The sheets of a control or a companion of the track's steered arm."""
        return self.sheets(f"{track.steered} {name}")

    def add(self, series: Series, sheets: dict[str, Sheet]) -> None:
        """Where a skill was run twice, the first run counts, and only what goes with that.

        Taking the better would be choosing on the test items.
        """
        kept = self.roles[series.role] = sheets | self.sheets(series.role)
        for name, others in series.beside.items():
            role = f"{series.role} {name}"
            fitting = {s: others[s] for s in sheets if s in others and kept[s] == sheets[s]}
            self.roles[role] = fitting | self.sheets(role)


Groups = dict[Conditions, list[EntrySheets]]


def group(entries: Iterable[tuple[Summary, Mark | None]]) -> Groups:
    """Sort the results of entries, each given with its mark, by their conditions."""
    groups: dict[Conditions, dict[str, EntrySheets]] = {}
    for summary, mark in entries:
        for series in summary.series:
            info = summary.runs[series.run]
            setup = info.setup.model_copy(update={"judge": series.judge})
            holding = None if mark and series.judge in (mark.retired or ()) else mark
            for track in (track for track in TRACKS if track.suite == info.items.suite):
                if sheets := {s: series.sheets[s] for s in track.skills if s in series.sheets}:
                    limit = max(len(sheet.clusters) for sheet in sheets.values())
                    key = Conditions(setup, track, info.items.version, limit)
                    members = groups.setdefault(key, {})
                    members.setdefault(summary.name, EntrySheets(summary, holding)).add(
                        series, sheets
                    )
    return _worth_a_board({key: list(members.values()) for key, members in groups.items()})


def _worth_a_board(groups: Groups) -> Groups:
    """The groups that an entry completes, then those with a result that no other group shows."""

    def complete(key: Conditions) -> bool:
        return any(
            len(entry.sheets(key.track.steered)) == len(key.track.skills) for entry in groups[key]
        )

    kept: Groups = {}
    shown: set[int] = set()
    for key in sorted(groups, key=lambda key: (not complete(key), TRACKS.index(key.track))):
        results = {
            id(sheet) for entry in groups[key] for sheet in entry.sheets(key.track.steered).values()
        }
        if complete(key) or results - shown:
            kept[key] = groups[key]
            shown |= results
    return kept


def titles(groups: Iterable[Conditions]) -> dict[Conditions, tuple[str, str]]:
    """Each board's model and track, with whatever else sets it apart from its namesakes."""
    namesakes: dict[tuple[str, str], list[Conditions]] = {}
    for key in groups:
        model = f"{key.setup.model}, {key.setup.dtype}, {key.setup.protocol}"
        namesakes.setdefault((model, key.track.title), []).append(key)
    return {
        key: (model, f"{track} ({apart})" if apart else track)
        for (model, track), keys in namesakes.items()
        for key, apart in zip(keys, _differences(keys), strict=True)
    }


def _differences(keys: Sequence[Conditions]) -> list[str]:
    described = [key.described() for key in keys]
    names = [name for name in described[0] if len({each[name] for each in described}) > 1]
    return [", ".join(f"{n.replace('_', ' ')}: {each[n]}" for n in names) for each in described]
