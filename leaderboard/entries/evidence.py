"""What a rerun shows: whether responses came from the model, and whether a gain carries over."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, hypot

from scipy.stats import binom, hypergeom

from skillbench.leaderboard.entries.rules import RANKED
from skillbench.leaderboard.runs.records import Record, RunInfo
from skillbench.leaderboard.stats.estimates import Difference

TEXT_TOLERANCE = 0.02
"""In float32, other hardware changes a response only at a near tie between two tokens."""
SCORE_TOLERANCE = 0.15
"""In half precision, responses part ways even on one machine, so only their scores count."""
POWER = 0.95
LOPSIDED = 0.01
"""Rounding on other hardware helps and hurts an entry equally often. This is the chance that it
looks one-sided all the same."""


@dataclass(frozen=True)
class Check:
    passed: bool
    finding: str

    def __str__(self) -> str:
        return f"{'ok' if self.passed else 'FAILED'}: {self.finding}"


def agreement(
    info: RunInfo, pairs: Sequence[tuple[Record, Record]], tolerance: float | None = None
) -> list[Check]:
    """Compare the `pairs` of a random sample: each stored record, and the same one regenerated.

    The second check stops a forger who stays within the tolerance of a large sample.
    """
    metric, exact = info.items.headline, info.setup.dtype == "float32"
    if tolerance is None:
        tolerance = TEXT_TOLERANCE if exact else SCORE_TOLERANCE
    ranked = RANKED[info.study].arm
    favours = [
        (theirs.scores[metric] - ours.scores[metric]) * (1 if theirs.arm == ranked else -1)
        for theirs, ours in pairs
    ]
    differing = [
        theirs
        for (theirs, ours), favour in zip(pairs, favours, strict=True)
        if favour or (exact and theirs.response != ours.response)
    ]
    allowed = floor(tolerance * len(pairs))
    example = f", such as {differing[0].item} under {differing[0].arm}" if differing else ""
    caught = smallest_forgery(info.size, len(pairs), allowed)
    helping, hurting = sum(f > 0 for f in favours), sum(f < 0 for f in favours)
    return [
        Check(
            len(differing) <= allowed,
            f"{len(differing)} of {len(pairs):,} regenerated responses differ in "
            f"{'text' if exact else metric}{example}; the tolerance of {100 * tolerance:g}% allows "
            f"{allowed}. Had {caught:,} of all {info.size:,} been forged "
            f"({caught / info.size:.1%}), this would catch it {POWER:.0%} of the time or more.",
        ),
        Check(
            bool(binom.sf(helping - 1, helping + hurting, 0.5) > LOPSIDED),
            f"of the scores that differ, {helping} favour the entry and {hurting} go against it.",
        ),
    ]


def smallest_forgery(records: int, sample: int, allowed: int) -> int:
    """The fewest forged records of which a sample would hold over `allowed`, with `POWER`."""
    return bisect_left(
        range(records), POWER, key=lambda forged: hypergeom.sf(allowed, records, forged, sample)
    )


def carries_over(public: Difference, fresh: Difference) -> Check:
    """The two gains are independent, so the margin adds their facing half-intervals as squares."""
    margin = hypot(public.value - public.low, fresh.high - fresh.value)
    return Check(
        public.value - fresh.value <= margin,
        f"the gain is {fresh} on {fresh.items:,} fresh items, and {public} on the public ones; "
        f"a drop of over {margin:.1f} points fails.",
    )
