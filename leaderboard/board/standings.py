"""One board: its controls, its entries' gains over them, and their ranks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from skillbench.leaderboard.board.groups import Conditions, EntrySheets
from skillbench.leaderboard.board.measures import Sheets, gain, score, share, skill_gain
from skillbench.leaderboard.board.tracks import Track
from skillbench.leaderboard.stats.estimates import Difference, Estimate

Kind = Literal["entry", "base", "text", "random"]

_CONTROLS = {"base": "no steering", "text": "text prompt", "random": "random direction"}


@dataclass(frozen=True, kw_only=True)
class Standing:
    """A row. What needs a result that nobody has run is `None`, as is a partial average."""

    name: str
    kind: Kind
    method: str
    verified: bool
    sheets: Sheets
    score: Estimate | None
    also: Mapping[str, Estimate | None]
    base: Sheets = field(default_factory=dict)
    """The base that its gains are over."""
    over_base: Difference | None = None
    over_text: Difference | None = None
    over_random: Difference | None = None
    """Over the entry's own random control, which has its strength."""
    rank: int | None = None
    rerun: int | None = None
    """How many of the entry's responses a maintainer generated again."""
    source: str | None = None
    """The entry whose random control this is."""

    def skill_gains(self, metric: str) -> dict[str, Difference]:
        paired = (skill for skill in self.sheets if skill in self.base)
        return {skill: skill_gain(self.sheets[skill], self.base[skill], metric) for skill in paired}


@dataclass(frozen=True)
class Board:
    model: str
    title: str
    conditions: Conditions
    rows: Sequence[Standing]
    """The ranked entries, the controls, the self-reported entries, then the incomplete ones."""
    flagged: Collection[str] = ()
    """The names of the entries that have a flag."""

    @property
    def track(self) -> Track:
        return self.conditions.track

    def status(self, row: Standing) -> str:
        if not row.sheets:
            return "not run"
        trust = "verified" if row.verified else "self-reported"
        trust += ", flagged" * (row.name in self.flagged)
        covered = f"{len(row.sheets)} of {len(self.track.skills)} skills"
        return trust if row.score else f"{trust}, {covered}"


def standings(track: Track, entries: Sequence[EntrySheets]) -> list[Standing]:
    """Nothing that is self-reported enters a figure of a verified entry."""
    controls = _controls(track, entries)
    trusted = _controls(track, [each for each in entries if each.verified])
    entered = {each.summary.name: each for each in entries if each.sheets(track.steered)}
    rows = [
        _entry(track, each, trusted if each.verified else controls) for each in entered.values()
    ]
    rows.sort(key=lambda row: (not row.verified, -_level(track, row), row.name))
    ranked = list(_ranked(track, [row for row in rows if row.verified and row.score]))
    reported = [row for row in rows if row.score and not row.verified]
    incomplete = [row for row in rows if not row.score]
    order = [entered[row.name] for row in (*ranked, *reported, *incomplete)]
    random = _random(track, order, controls[0].sheets)
    return [*ranked, *controls, random, *reported, *incomplete]


def _controls(track: Track, entries: Sequence[EntrySheets]) -> list[Standing]:
    """Base, then the text prompts."""
    base = _control(track, "base", entries, {})
    return [base, *(_control(track, style, entries, base.sheets) for style in track.prompts)]


def _control(track: Track, role: str, entries: Sequence[EntrySheets], base: Sheets) -> Standing:
    """For each skill the highest result, of a verified entry if any has one.

    Honest runs agree up to rounding, and by taking the highest no entry can lower a control.
    """

    def height(skill: str, entry: EntrySheets) -> tuple[float, ...]:
        sheet, metrics = entry.roles[role][skill], (track.metric, *track.also)
        return entry.verified, *(share(sheet, m) for m in metrics if m in sheet.scores)

    chosen = {
        skill: max(ran, key=partial(height, skill))
        for skill in track.skills
        if (ran := [each for each in entries if skill in each.sheets(role)])
    }
    sheets = {skill: each.roles[role][skill] for skill, each in chosen.items()}
    verified = all(each.verified for each in chosen.values())
    return _row(track, role, "base" if role == "base" else "text", verified, sheets, base)


def _random(track: Track, order: Sequence[EntrySheets], base: Sheets) -> Standing:
    """A random control has an entry's strength, so it is taken from the first with most skills."""
    source = max(order, key=lambda each: len(each.sheets(track.random)))
    row = _row(track, "random", "random", source.verified, source.sheets(track.random), base)
    return replace(row, source=source.summary.name)


def _entry(track: Track, entry: EntrySheets, controls: Sequence[Standing]) -> Standing:
    base, *prompts = controls
    name, sheets = entry.summary.name, entry.sheets(track.steered)
    text = max(prompts, key=lambda row: _level(track, row)).sheets if prompts else {}
    random = entry.sheets(track.random)
    return replace(
        _row(track, name, "entry", entry.verified, sheets, base.sheets),
        method=entry.summary.card.method,
        rerun=entry.mark.rerun if entry.mark else None,
        over_text=gain(sheets, text, track.skills, track.metric),
        over_random=gain(sheets, random, track.skills, track.metric),
    )


def _row(
    track: Track,
    name: str,
    kind: Kind,
    verified: bool,
    sheets: Sheets,
    base: Sheets,
) -> Standing:
    return Standing(
        name=name,
        kind=kind,
        method=_CONTROLS.get(kind, ""),
        verified=verified,
        sheets=sheets,
        score=score(sheets, track.skills, track.metric),
        also={metric: score(sheets, track.skills, metric) for metric in track.also},
        base=base,
        over_base=gain(sheets, base, track.skills, track.metric),
    )


def _level(track: Track, row: Standing) -> float:
    """The row's place in an order. Incomplete rows come last, by the skills they cover."""
    return row.score.value if row.score else len(row.sheets) - len(track.skills)


def _ranked(track: Track, rows: Sequence[Standing]) -> Iterator[Standing]:
    """Going down, a row shares the rank above unless it is worse than that rank's first row."""
    first, rank = None, 1
    for place, row in enumerate(rows, start=1):
        behind = first and gain(row.sheets, first.sheets, track.skills, track.metric)
        if not behind or behind.verdict == "worse":
            first, rank = row, place
        yield replace(row, rank=rank)
