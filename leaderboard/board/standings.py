"""Working out one board's rows: its controls, its entries' gains over them, and their ranks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from skillbench.leaderboard.board.groups import EntrySheets
from skillbench.leaderboard.board.measures import Sheets, gain, score, share
from skillbench.leaderboard.board.rows import Kind, Standing
from skillbench.leaderboard.board.tracks import Track
from skillbench.leaderboard.runs.companions import FURTHER_SPLITS, SIDE_EFFECTS
from skillbench.leaderboard.runs.controls import CONTROLS
from skillbench.leaderboard.runs.folder import DRIFT
from skillbench.leaderboard.runs.studies import drift_arm
from skillbench.leaderboard.stats.estimates import Difference, Estimate, as_divergence


def standings(track: Track, entries: Sequence[EntrySheets]) -> list[Standing]:
    """Nothing that is self-reported enters a figure of a verified entry."""
    controls = _controls(track, entries)
    trusted = _controls(track, [each for each in entries if each.verified])
    entered = {each.summary.name: each for each in entries if each.sheets(track.steered)}
    rows = [_entry(track, e, trusted if e.verified else controls) for e in entered.values()]
    rows.sort(key=lambda row: (not row.verified, -_level(track, row), row.name))
    ranked = list(_ranked(track, [row for row in rows if row.verified and row.score]))
    reported = [row for row in rows if row.score and not row.verified]
    incomplete = [row for row in rows if not row.score]
    order = [entered[row.name] for row in (*ranked, *reported, *incomplete)]
    return [*ranked, *controls, _random(track, order, controls[0].sheets), *reported, *incomplete]


def _controls(track: Track, entries: Sequence[EntrySheets]) -> list[Standing]:
    """Base, the best prompt, then the text prompts."""
    base = _control(track, "base", "base", entries, {})
    best = _control(track, "prompt", "prompt", entries, base.sheets)
    if styles := dict.fromkeys(str(sheet.style) for sheet in best.sheets.values()):
        best = replace(best, method=f"{best.method}: {', '.join(styles)}")
    texts = (_control(track, style, "text", entries, base.sheets) for style in track.prompts)
    return [base, best, *texts]


def _control(
    track: Track, role: str, kind: Kind, entries: Sequence[EntrySheets], base: Sheets
) -> Standing:
    """For each skill the highest result, of a verified entry if any has one.

    Honest runs agree up to rounding, and by taking the highest no entry can lower a control. A
    prompt that was chosen on more skills comes first, or the test items would choose among them.
    """

    def height(skill: str, entry: EntrySheets) -> tuple[float, ...]:
        sheet, metrics = entry.roles[role][skill], (track.metric, *track.also)
        shares = (share(sheet, metric) for metric in metrics if metric in sheet.scores)
        return entry.verified, sheet.chosen_on, *shares

    chosen = {
        skill: max(ran, key=partial(height, skill))
        for skill in track.skills
        if (ran := [each for each in entries if skill in each.sheets(role)])
    }
    sheets = {skill: each.roles[role][skill] for skill, each in chosen.items()}
    return _row(track, role, kind, all(each.verified for each in chosen.values()), sheets, base)


def _random(track: Track, order: Sequence[EntrySheets], base: Sheets) -> Standing:
    """A random control has an entry's strength, so it is taken from the first with most skills."""
    source = max(order, key=lambda each: len(each.beside(track, "random")))
    sheets = source.beside(track, "random")
    return replace(
        _row(track, "random", "random", source.verified, sheets, base),
        drift=_drift(track, source, "random"),
        control_version=_control_version(sheets),
        source=source.summary.name,
    )


def _entry(track: Track, entry: EntrySheets, controls: Sequence[Standing]) -> Standing:
    base, prompt, *texts = controls
    summary, sheets = entry.summary, entry.sheets(track.steered)
    over = partial(gain, sheets, skills=track.skills, metric=track.metric)
    seen = summary.card.directions.trained_composites or () if track.mixes else ()
    unseen = [skill for skill in track.skills if skill not in seen]
    held_out = (prompt, base) if seen and unseen else ()
    return replace(
        _row(track, summary.name, "entry", entry.verified, sheets, base.sheets),
        method=summary.card.method,
        over_prompt=over(prompt.sheets),
        over_text=over(max(texts, key=partial(_level, track)).sheets) if texts else None,
        over_random=over(entry.beside(track, "random")),
        over_other=over(entry.beside(track, "other")),
        further={split: _further(track, entry, split) for split in FURTHER_SPLITS},
        drift=_drift(track, entry, "own"),
        random_drift=_drift(track, entry, "random"),
        trained_on=[skill for skill in track.skills if skill in seen],
        held_out={row.name: over(row.sheets, skills=unseen) for row in held_out},
        operation=summary.operation,
        parameters=summary.parameters,
        control_version=_control_version(entry.beside(track, "random")),
        rerun=entry.mark.rerun if entry.mark else None,
    )


def _further(track: Track, entry: EntrySheets, split: str) -> Difference | None:
    own, base = (entry.beside(track, f"{split} {arm}") for arm in ("own", "base"))
    return gain(own, base, track.skills_with(split), track.metric) if own else None


def _drift(track: Track, entry: EntrySheets, arm: str) -> Estimate | None:
    drift = score(entry.beside(track, f"{SIDE_EFFECTS} {drift_arm(arm)}"), track.skills, DRIFT)
    return drift and as_divergence(drift)


def _control_version(sheets: Sheets) -> int:
    return 1 if any(sheet.version_1 for sheet in sheets.values()) else 2


def _row(
    track: Track, name: str, kind: Kind, verified: bool, sheets: Sheets, base: Sheets
) -> Standing:
    return Standing(
        name=name,
        kind=kind,
        method=CONTROLS[kind].description if kind in CONTROLS else "a text prompt",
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
