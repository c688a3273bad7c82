"""What a rerun shows: whether responses came from the model, and whether a gain carries over."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, hypot, isclose
from statistics import fmean

from scipy.stats import binom, hypergeom

from skillbench.leaderboard.runs.folder import DRIFT
from skillbench.leaderboard.runs.records import Record, RunInfo
from skillbench.leaderboard.runs.studies import STUDIES
from skillbench.leaderboard.stats.estimates import Difference

TEXT_TOLERANCE = 0.02
"""In float32, other hardware changes a response only at a near tie between two tokens."""
SCORE_TOLERANCE = 0.15
"""In half precision, responses part ways even on one machine, so only their scores count."""
DRIFT_PRECISION, MEAN_DRIFT_PRECISION = 0.01, 0.25
"""How far off one drift may be in float32, and the mean of a sample in half precision."""
_NEGLIGIBLE_DRIFT = 1e-4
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
    info: RunInfo,
    pairs: Sequence[tuple[Record, Record]],
    tolerance: float | None = None,
    *,
    among: int | None = None,
) -> list[Check]:
    """Compare the `pairs` of a random sample: each stored record, and the same one regenerated.

    The sample was drawn from `among` responses, or else from all of the run's records. The second
    check stops a forger who stays within the tolerance of a large sample.
    """
    metric, exact = info.items.headline, info.setup.dtype == "float32"
    if tolerance is None:
        tolerance = TEXT_TOLERANCE if exact else SCORE_TOLERANCE
    ranked = STUDIES[info.study].arm
    favours = [
        (_merit(theirs, metric) - _merit(ours, metric)) * (1 if theirs.arm == ranked else -1)
        for theirs, ours in pairs
    ]
    differing = [
        theirs
        for (theirs, ours), favour in zip(pairs, favours, strict=True)
        if favour or (exact and theirs.response != ours.response)
    ]
    allowed = floor(tolerance * len(pairs))
    example = f", such as {differing[0].item} under {differing[0].arm}" if differing else ""
    size = among or info.size
    caught = smallest_forgery(size, len(pairs), allowed)
    helping, hurting = sum(f > 0 for f in favours), sum(f < 0 for f in favours)
    return [
        Check(
            len(differing) <= allowed,
            f"{len(differing)} of {len(pairs):,} regenerated responses differ in "
            f"{'text' if exact else metric}{example}; the tolerance of {100 * tolerance:g}% allows "
            f"{allowed}. Had {caught:,} of all {size:,} been forged "
            f"({caught / size:.1%}), this would catch it {POWER:.0%} of the time or more.",
        ),
        Check(
            bool(binom.sf(helping - 1, helping + hurting, 0.5) > LOPSIDED),
            f"of the scores that differ, {helping} favour the entry and {hurting} go against it.",
        ),
    ]


def _merit(record: Record, metric: str) -> float:
    """An everyday response has no score, and is the better for ending by itself."""
    return record.scores[metric] if record.scores else record.ending == "stop"


def same_drift(
    info: RunInfo, pairs: Sequence[tuple[Record, Record]], tolerance: float | None = None
) -> Check:
    """Compare the `pairs` of a random sample: each claimed drift, and the same one measured again.

    Drift is measured along the unsteered response. Half precision seldom repeats that, so only
    the means are compared there.
    """
    claimed, real = ([record.scores[DRIFT] for record in side] for side in zip(*pairs, strict=True))
    means = f"their mean is {fmean(real):.3g} nats a token, against a claimed {fmean(claimed):.3g}"
    if info.setup.dtype != "float32":
        return Check(
            _close(fmean(claimed), fmean(real), MEAN_DRIFT_PRECISION),
            f"{len(pairs):,} drifts were measured again: {means}, and the two may be "
            f"{MEAN_DRIFT_PRECISION:.0%} apart.",
        )
    differing = sum(not _close(*pair, DRIFT_PRECISION) for pair in zip(claimed, real, strict=True))
    allowed = floor((TEXT_TOLERANCE if tolerance is None else tolerance) * len(pairs))
    return Check(
        differing <= allowed,
        f"{differing} of {len(pairs):,} drifts that were measured again differ by over "
        f"{DRIFT_PRECISION:.0%}, and {allowed} may; {means}.",
    )


def _close(claimed: float, real: float, precision: float) -> bool:
    return isclose(claimed, real, rel_tol=precision, abs_tol=_NEGLIGIBLE_DRIFT)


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
