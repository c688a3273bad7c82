"""One board: its controls, its entries' gains over them, and their ranks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from skillbench.leaderboard.board.groups import Conditions, Contestant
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

    @property
    def track(self) -> Track:
        return self.conditions.track

    def status(self, row: Standing) -> str:
        if not row.sheets:
            return "not run"
        trust = "verified" if row.verified else "self-reported"
        covered = f"{len(row.sheets)} of {len(self.track.skills)} skills"
        return trust if row.score else f"{trust}, {covered}"


def standings(track: Track, contestants: Sequence[Contestant]) -> list[Standing]:
    """Nothing that is self-reported enters a figure of a verified entry."""
    controls = _controls(track, contestants)
    trusted = _controls(track, [c for c in contestants if c.verified])
    entered = {c.summary.name: c for c in contestants if c.sheets(track.steered)}
    entries = [_entry(track, c, trusted if c.verified else controls) for c in entered.values()]
    entries.sort(key=lambda row: (not row.verified, -_level(track, row), row.name))
    ranked = list(_ranked(track, [row for row in entries if row.verified and row.score]))
    reported = [row for row in entries if row.score and not row.verified]
    incomplete = [row for row in entries if not row.score]
    order = [entered[row.name] for row in (*ranked, *reported, *incomplete)]
    random = _random(track, order, controls[0].sheets)
    return [*ranked, *controls, random, *reported, *incomplete]


def _controls(track: Track, contestants: Sequence[Contestant]) -> list[Standing]:
    """Base, then the text prompts."""
    base = _control(track, "base", contestants, {})
    return [base, *(_control(track, style, contestants, base.sheets) for style in track.prompts)]


def _control(track: Track, role: str, contestants: Sequence[Contestant], base: Sheets) -> Standing:
    """For each skill the highest result, of a verified entry if any has one.

    Honest runs agree on it, up to rounding, and no entry can make it easier to beat.
    """

    def height(skill: str, contestant: Contestant) -> tuple[float, ...]:
        sheet, metrics = contestant.roles[role][skill], (track.metric, *track.also)
        return contestant.verified, *(share(sheet, m) for m in metrics if m in sheet.scores)

    chosen = {
        skill: max(ran, key=partial(height, skill))
        for skill in track.skills
        if (ran := [c for c in contestants if skill in c.sheets(role)])
    }
    sheets = {skill: c.roles[role][skill] for skill, c in chosen.items()}
    verified = all(c.verified for c in chosen.values())
    return _row(track, role, "base" if role == "base" else "text", verified, sheets, base)


def _random(track: Track, order: Sequence[Contestant], base: Sheets) -> Standing:
    """A random control has one entry's strength: that of the first which ran the most of it."""
    source = max(order, key=lambda c: len(c.sheets(track.random)))
    row = _row(track, "random", "random", source.verified, source.sheets(track.random), base)
    return replace(row, source=source.summary.name)


def _entry(track: Track, contestant: Contestant, controls: Sequence[Standing]) -> Standing:
    base, *prompts = controls
    name, sheets = contestant.summary.name, contestant.sheets(track.steered)
    text = max(prompts, key=lambda row: _level(track, row)).sheets if prompts else {}
    random = contestant.sheets(track.random)
    return replace(
        _row(track, name, "entry", contestant.verified, sheets, base.sheets),
        method=contestant.summary.card.method,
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
    """For ordering. Incomplete rows come last, by how much they cover and not by how they did."""
    return row.score.value if row.score else len(row.sheets) - len(track.skills)


def _ranked(track: Track, rows: Sequence[Standing]) -> Iterator[Standing]:
    """Going down, a row shares the rank above unless it is worse than that rank's first row."""
    first, rank = None, 1
    for place, row in enumerate(rows, start=1):
        found = first and gain(row.sheets, first.sheets, track.skills, track.metric)
        if not found or found.verdict == "worse":
            first, rank = row, place
        yield replace(row, rank=rank)
