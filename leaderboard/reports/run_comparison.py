"""Two stored runs side by side: the gate on one arm of each, or how far their judges agree."""

from collections.abc import Collection

from skillbench.leaderboard.reports.arm_comparison import Side, headline, mismatch, regression
from skillbench.leaderboard.reports.tables import Report, Row, Table
from skillbench.leaderboard.runs.controls import LORA
from skillbench.leaderboard.runs.folder import LOWER_IS_BETTER, UNSCALED, Run, sample
from skillbench.leaderboard.runs.records import Record
from skillbench.leaderboard.stats.estimates import Sample, by_skill, cohens_kappa, estimate
from skillbench.tasks.inputs.errors import InputError, unknown


def compare_runs(
    baseline: Run,
    new: Run,
    *,
    arm: str | None = None,
    baseline_arm: str | None = None,
    metric: str | None = None,
    skills: Collection[str] | None = None,
    margin: float = 0.0,
    detect: float | None = None,
) -> tuple[Report, bool]:
    """The report, and whether the gate passed. Two judges' agreement is not gated."""
    rejudged = _rejudged(baseline, new)
    if not rejudged and (cause := mismatch(baseline.info, new.info)):
        raise InputError(f"the runs are not comparable: {cause}; run one again as the other was")
    ours = arm or _main_arm(new, "--arm")
    shared = arm or ours in baseline.info.arms
    theirs = baseline_arm or (ours if shared else _main_arm(baseline, "--baseline-arm"))
    before, after = _records(baseline, theirs, skills), _records(new, ours, skills)
    metric = metric or headline(new.info, ours)
    if rejudged:
        if margin or detect is not None or ours != theirs:
            raise InputError(
                "these runs differ only in their judge, so there is no gate; "
                "leave out --margin, --detect and --baseline-arm"
            )
        title = f"Judges of {ours}: {baseline.info.setup.judge} and {new.info.setup.judge}"
        return _agreement(title, sample(before, metric), sample(after, metric), metric), True
    if metric.removesuffix(UNSCALED) in new.info.notes.get(LOWER_IS_BETTER, ()):
        raise InputError(f"less {metric} is better, and the gate looks for drops; use a score")
    result = regression(
        Side("new", after), Side("baseline", before), metric, margin=margin, detect=detect
    )
    setup, verdict = new.info.setup, "Passed" if result.gate.passed else "Failed"
    title = f"{verdict}: {ours} against the baseline's {theirs}, {setup.model}, {setup.protocol}"
    return Report(title, [result.table()], result.findings()), result.gate.passed


def _main_arm(run: Run, option: str) -> str:
    """The only arm, or the only steered one that is not a control."""
    arms = run.info.arms
    steered = [
        name
        for name, arm in arms.items()
        if arm.steers and not arm.is_control and name != LORA and "+" not in name
    ]
    if len(candidates := steered or list(arms)) != 1:
        raise InputError(f"there are several arms; choose from {', '.join(arms)} with {option}")
    return candidates[0]


def _records(run: Run, arm: str, skills: Collection[str] | None) -> list[Record]:
    if arm not in run.info.arms:
        raise unknown("arm", arm, run.info.arms)
    present = {record.skill for record in run.by_arm[arm]}
    if missing := [skill for skill in skills or () if skill not in present]:
        raise InputError(f"the arm {arm} has no items of {missing[0]}; leave it out of --skills")
    return [record for record in run.by_arm[arm] if skills is None or record.skill in skills]


def _rejudged(a: Run, b: Run) -> bool:
    """Whether they hold the same responses, in the arms that they share, under two judges."""
    setup = b.info.setup.model_copy(update={"judge": a.info.setup.judge})
    if setup == b.info.setup or mismatch(a.info, b.info.model_copy(update={"setup": setup})):
        return False
    arms = a.info.arms.keys() & b.info.arms.keys()
    ours, theirs = (
        {(r.item, r.arm): r.response for r in run.records if r.arm in arms} for run in (a, b)
    )
    return bool(ours) and ours == theirs


def _agreement(title: str, a: Sample, b: Sample, metric: str) -> Report:
    rows: list[Row] = []
    for skill, part in (by_skill(a) | {"all": a}).items():
        agreed = {i: o._replace(value=100 * (o.value == b[i].value)) for i, o in part.items()}
        kappa = cohens_kappa([part[i].value for i in part], [b[i].value for i in part])
        rows.append({"skill": skill, "items": len(part), "agreed": estimate(agreed), "κ": kappa})
    note = "Cohen's κ is 0 at chance and 1 at full agreement. It is empty if all labels are alike."
    verdict = "Two judges scored the same responses, so this is their agreement, and no gate."
    return Report(title, [Table(f"Agreement: {metric}", rows, note)], [verdict])
