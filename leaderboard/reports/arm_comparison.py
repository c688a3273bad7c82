"""Two arms' records put through the gate, with what a reader needs to see when it fails."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from skillbench.leaderboard.reports.tables import Row, Table, shown
from skillbench.leaderboard.runs.folder import DRIFT, LIKELIHOOD, MEASURED, bounds, sample
from skillbench.leaderboard.runs.records import Record, RunInfo, first_difference, incomparable
from skillbench.leaderboard.stats import gate
from skillbench.leaderboard.stats.estimates import Sample, by_skill, estimate
from skillbench.tasks.inputs.errors import InputError

ROUNDING = 1e-3
"""A log-likelihood that moved by fewer nats has not moved.

Another CPU or batch shape shifts them all slightly, and a paired test would find a shared shift
significant however small it was.
"""
_FAULTS = ("truncated", "opposite", "cut_off", DRIFT)
_SKILLS_SHOWN, _ITEMS_SHOWN = 5, 3


class Side(NamedTuple):
    name: str
    records: Sequence[Record]


@dataclass(frozen=True)
class Comparison:
    new: Side
    old: Side
    metric: str
    gate: gate.Gate

    def table(self) -> Table:
        new, old = (
            by_skill(whole) | {"average": whole}
            for whole in _samples(self.new, self.old, self.metric)
        )
        rows: list[Row] = [
            {
                "skill": skill,
                self.old.name: estimate(old[skill], bounds=bounds(self.metric)),
                self.new.name: estimate(new[skill], bounds=bounds(self.metric)),
                "gain": change,
                "helped": change.helped,
                "hurt": change.hurt,
                "p": change.p if change.verdict else None,
            }
            for skill, change in (self.gate.skills | {"average": self.gate.difference}).items()
        ]
        note = "Only the average is gated. Here p is two-sided, and a skill's is Holm-corrected."
        return Table(f"Scores: {self.metric}", rows, note)

    def findings(self) -> list[str]:
        """The verdict and, if it is a failure, where the scores fell."""
        falls = [] if self.gate.passed else [*self._fallen_skills(), *self._fallen_items()]
        return [self.gate.message, *falls]

    def _fallen_skills(self) -> list[str]:
        ranked = sorted(self.gate.skills.items(), key=lambda pair: pair[1].value)
        fallen = [f"{skill} {change}" for skill, change in ranked if change.value < 0]
        more = f", and {len(fallen) - _SKILLS_SHOWN} more" if fallen[_SKILLS_SHOWN:] else ""
        return [f"Skills that fell: {', '.join(fallen[:_SKILLS_SHOWN])}{more}."] if fallen else []

    def _fallen_items(self) -> list[str]:
        new, old = _samples(self.new, self.old, self.metric)
        before = {record.item: record for record in self.old.records}
        fallen = [r for r in self.new.records if new[r.item].value < old[r.item].value]
        fallen.sort(key=lambda r: new[r.item].value - old[r.item].value)
        return [
            f"{r.item} fell from {_outcome(before[r.item], old)} to {_outcome(r, new)}"
            + (f"; the answer is {r.answer!r}." if r.answer else ".")
            for r in fallen[:_ITEMS_SHOWN]
        ]


def regression(
    new: Side, old: Side, metric: str, *, margin: float = 0.0, detect: float | None = None
) -> Comparison:
    samples = _samples(new, old, metric)
    verdict = gate.regression(*samples, margin=margin, detect=detect, bounds=bounds(metric))
    return Comparison(new, old, metric, verdict)


def superiority(new: Side, control: Side, metric: str, *, margin: float = 0.0) -> Comparison:
    verdict = gate.superiority(
        *_samples(new, control, metric), margin=margin, bounds=bounds(metric)
    )
    return Comparison(new, control, metric, verdict)


def headline(info: RunInfo, arm: str) -> str:
    return MEASURED.get(info.arms[arm].measure) or info.items.headline


def mismatch(ours: RunInfo, theirs: RunInfo) -> str | None:
    """As `incomparable`, but it names the choice of items that differs, rather than their hash."""
    cause = incomparable(ours, theirs)
    if cause and cause.startswith("items_sha256"):
        choices = ours.items.model_dump(), theirs.items.model_dump()
        return first_difference(*choices, "items") or cause
    return cause


def _samples(new: Side, old: Side, metric: str) -> tuple[Sample, Sample]:
    if metric in _FAULTS:
        raise InputError(f"less {metric} is better, and the gate looks for drops; use a score")
    ours, theirs = dict(sample(new.records, metric)), sample(old.records, metric)
    if metric == LIKELIHOOD:
        for item in ours.keys() & theirs.keys():
            if abs(ours[item].value - theirs[item].value) < ROUNDING:
                ours[item] = ours[item]._replace(value=theirs[item].value)
    return ours, theirs


def _outcome(record: Record, values: Sample) -> str:
    score = shown(float(values[record.item].value))
    if record.extracted is not None:
        return f"{score} (answered {record.extracted[:60]!r})"
    return score if record.response is None else f"{score} (ended {record.response[-60:]!r})"
