"""What does a direction cost where it was not meant to act, beside a random one?"""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings, plots, verdicts
from skillbench.leaderboard.reports.tables import Report, Row, Table
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Items
from skillbench.leaderboard.runs.studies import drift_arm
from skillbench.studies import other_skills
from skillbench.studies.plan import Choices, Plan, RunPart
from skillbench.tasks.everyday import EVERYDAY, PROMPTS
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.protocols import LITE

_MATRIX = "other-skills"


def plan(choices: Choices, *, matrix: str | None = "likelihood") -> Plan:
    """`matrix` is the measure on the other skills, or `None` to leave them out."""
    choices = choices.led_by_directions(_MATRIX)
    assert choices.suite
    everyday = on_everyday_prompts(choices, choices.items(choices.suite).skills)
    if not matrix:
        if choices.seed or choices.protocol.name != LITE.name:
            raise InputError("the everyday prompts take no seed and no protocol; leave them out")
        return everyday
    part = other_skills.plan(choices, matrix)

    def run_matrix(plan: Plan, run_part: RunPart) -> Plan:
        run_part(_MATRIX, part)
        return plan

    return replace(everyday, steps=[run_matrix])


def on_everyday_prompts(choices: Choices, skills: Sequence[str], select: str = "own") -> Plan:
    """The skills' directions share the hundred prompts out. Thinking is off, under any protocol."""
    share = ceil(len(PROMPTS) / len(skills))
    items = Items.of(EVERYDAY, skills, limit=min(share, choices.limit or share))
    plain = replace(choices, protocol=LITE, suite=None)
    return with_drift(plain.standard_plan("side-effects", select, items))


def with_drift(plan: Plan) -> Plan:
    """With an arm that measures the drift of each steered one."""
    drifts = {
        drift_arm(name): arm.model_copy(update={"measure": "drift"})
        for name, arm in plan.arms.items()
        if arm.select and arm.measure != "drift"
    }
    return replace(plan, arms={**plan.arms, **drifts})


def report(run: Run) -> Report:
    written = [name for name, arm in run.info.arms.items() if arm.measure == "response"]
    drifts = findings.drifts(run)
    rows: list[Row] = [
        {
            "arm": arm,
            "drift": drifts.get(arm, {}).get(findings.AVERAGE),
            "loop or cut off": findings.scores(run, arm, "truncated")[findings.AVERAGE],
            "over base": None if arm == "base" else findings.gain(run, arm, "base", "truncated"),
        }
        for arm in written
    ]
    each: list[Row] = [
        {"direction": skill} | {arm: by_skill[skill] for arm, by_skill in drifts.items()}
        for skill in run.info.items.skills
    ]
    note = (
        "Drift is the KL divergence from the unsteered model, in nats a token, along its "
        "responses. The other columns are percent of the responses."
    )
    tables = [Table("On everyday prompts", rows, note), Table("Drift by direction", each)]
    sentences = [*verdicts.side_effects(run), *verdicts.push(run, "own")]
    if matrix := run.parts.get(_MATRIX):
        on_skills = other_skills.report(matrix)
        tables, sentences = [*tables, *on_skills.tables], [*sentences, *on_skills.verdicts]
    return Report(findings.title(run), tables, sentences)


def plot(run: Run) -> Figure:
    return plots.intervals(findings.drifts(run), "drift (nats a token)")
