"""Does a skill's own direction help, by more than a random, a flipped or another skill's does?"""

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings
from skillbench.leaderboard.reports.tables import Report
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Arm
from skillbench.studies.plan import Choices, Plan
from skillbench.tasks.math import SKILLS


def plan(choices: Choices) -> Plan:
    arms = {
        "base": Arm(),
        "own": choices.arm("own"),
        "random": choices.arm("own", random=True),
        "flipped": choices.arm("own", flipped=True),
    }
    if sum(skill in choices.directions for skill in SKILLS) > 1:
        arms["other"] = choices.arm("other")
    return choices.plan("steerability", choices.items("math"), arms)


def report(run: Run) -> Report:
    pairs = [("own", "base"), ("own", "random")]
    tables = [
        findings.score_table(run),
        findings.gain_table(run, pairs),
        findings.metric_table(run),
    ]
    return Report(findings.title(run), tables, findings.verdicts(run, "own"))


def plot(run: Run) -> Figure:
    return findings.gain_plot(run, ["own", "random"])
