"""Does a skill's own direction help, by more than a random, a flipped or another skill's does?"""

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings, verdicts
from skillbench.leaderboard.reports.tables import Report
from skillbench.leaderboard.runs.folder import Run
from skillbench.studies.plan import Choices, Plan


def plan(choices: Choices) -> Plan:
    """Without the controls that these directions cannot have."""
    from skillbench.studies.runner import where_possible  # imports torch, which `report` must not

    return where_possible(choices.standard_plan("steerability"), ["flipped", "other"])


def report(run: Run) -> Report:
    tables = [
        findings.score_table(run),
        findings.gain_table(run, findings.pairs(run, "own")),
        findings.metric_table(run),
    ]
    return Report(findings.title(run), tables, verdicts.verdicts(run, "own"))


def plot(run: Run) -> Figure:
    return findings.gain_plot(run, ["own", "random", *findings.baselines(run)])
