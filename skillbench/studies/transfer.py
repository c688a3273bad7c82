"""Do directions from SkillSet-Math help on GSM8K and MATH-500, as much as examples do?"""

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings
from skillbench.leaderboard.runs.folder import Run
from skillbench.studies import steerability
from skillbench.studies.plan import Choices, Plan


def plan(choices: Choices, select: str = "own") -> Plan:
    """A benchmark's own direction is the composition of the 16 atomic skills."""
    return choices.standard_plan("transfer", select)


report = steerability.report


def plot(run: Run) -> Figure:
    return findings.gain_plot(run, list(run.info.arms))
