"""Pass or fail, for CI: one paired, one-sided test on the average over skills."""

from dataclasses import dataclass, replace
from math import inf

from skillbench.leaderboard.stats.estimates import (
    MIN_CLUSTERS,
    POINTS,
    Bounds,
    Difference,
    Sample,
    by_skill,
    decimals,
    difference,
    fit,
    holm,
)
from skillbench.leaderboard.stats.significance import LEVEL, POWER
from skillbench.tasks.inputs.errors import InputError


@dataclass(frozen=True)
class Gate:
    passed: bool
    difference: Difference
    """The new arm less the other. Its interval is two-sided, so it can hold zero when p < 0.05."""
    p: float
    """One-sided, against the margin."""
    detectable: float
    """The smallest drop (for `superiority`, gain) that is seen with 80% power, margin included.

    It is the whole width of the bounds where the sample is too small to see any.
    """
    skills: dict[str, Difference]
    """Diagnostics. Their p, and so their verdict, is Holm-corrected; their intervals are not."""
    message: str


def regression(
    new: Sample,
    old: Sample,
    *,
    margin: float = 0.0,
    detect: float | None = None,
    bounds: Bounds = POINTS,
) -> Gate:
    """Fails on a significant drop beyond `margin`, or if a drop of `detect` could go unseen."""
    p, detectable = _test(old, new, margin, bounds)
    if detect is not None and not margin < detect < inf:
        raise InputError(f"the drop to detect is {detect:g}; give more than the margin, {margin:g}")
    change = difference(new, old, bounds=bounds)
    beyond = f" beyond the margin of {margin:g}" if margin else ""
    if p < LEVEL:
        passed, finding = False, f"A significant drop{beyond}"
    elif detect is not None and (detectable > detect or _blind(detectable, bounds)):
        passed, finding = False, f"Too few items to detect a drop of {detect:g}, so add more"
    else:
        passed, finding = True, f"No significant drop{beyond}"
    gate = Gate(passed, change, p, detectable, _skills(new, old, bounds), finding)
    return _explained(gate, "drop", bounds)


def superiority(
    new: Sample, control: Sample, *, margin: float = 0.0, bounds: Bounds = POINTS
) -> Gate:
    """Passes only on a significant gain beyond `margin`."""
    p, detectable = _test(new, control, margin, bounds)
    change = difference(new, control, bounds=bounds)
    beyond = f" beyond the margin of {margin:g}" if margin else ""
    finding = f"{'A' if p < LEVEL else 'No'} significant gain{beyond}"
    gate = Gate(p < LEVEL, change, p, detectable, _skills(new, control, bounds), finding)
    return _explained(gate, "gain", bounds)


def _test(upper: Sample, lower: Sample, margin: float, bounds: Bounds) -> tuple[float, float]:
    """The p-value for `upper` exceeding `lower` by over `margin`, and the detectable excess."""
    if not 0 <= margin < inf:
        raise InputError(f"the margin is {margin:g}; give a finite number, zero or more")
    excess = fit([(1, upper), (-1, lower)], bounds=bounds)
    return excess.p_above(margin), excess.detectable(margin)


def _skills(new: Sample, old: Sample, bounds: Bounds) -> dict[str, Difference]:
    changes = {
        skill: difference(sample, {item: old[item] for item in sample}, bounds=bounds)
        for skill, sample in by_skill(new).items()
    }
    adjusted = holm({skill: change.p for skill, change in changes.items()})
    return {skill: replace(change, p=adjusted[skill]) for skill, change in changes.items()}


def _blind(detectable: float, bounds: Bounds) -> bool:
    return detectable >= (bounds[1] - bounds[0] if bounds else inf)


def _explained(gate: Gate, shift: str, bounds: Bounds) -> Gate:
    """The gate with its figures written out, and failed if it rests on too few clusters."""
    change, unit = gate.difference, " points" if bounds == POINTS else ""
    if change.verdict is None:
        message = (
            f"No verdict: a test needs {MIN_CLUSTERS} clusters of items, and this sample has "
            f"{change.clusters}. Run more items or skills."
        )
        return replace(gate, passed=False, message=message)
    p = f"p = {gate.p:.2g}" if gate.p >= 0.001 else "p < 0.001"
    size = f"{gate.detectable:.{decimals(gate.detectable / 10)}f}{unit}"
    sight = f"would show a {shift} of {size} with {POWER:.0%} power"
    if _blind(gate.detectable, bounds):
        sight = f"are too few to be sure of showing any {shift}"
    message = (
        f"{gate.message}: {change}{unit}, {change.helped} helped and {change.hurt} hurt "
        f"(one-sided {p}). These {change.items:,} items in {change.clusters:,} clusters {sight}."
    )
    return replace(gate, message=message)
