"""Does the mix of a composite's parts help as much as spelling the parts out in the prompt?"""

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings, verdicts
from skillbench.leaderboard.reports.tables import Report
from skillbench.leaderboard.runs.folder import Run
from skillbench.studies.plan import Choices, Plan


def plan(choices: Choices) -> Plan:
    return choices.standard_plan("composition")


def report(run: Run) -> Report:
    tables = [
        findings.score_table(run),
        findings.gain_table(run, findings.pairs(run, "vec")),
        findings.metric_table(run),
    ]
    sentences = verdicts.verdicts(run, "vec")
    if {"vec", "txt_cot"} <= run.info.arms.keys():
        sentences.append(f"Γ̃ = vec − txt_cot is {findings.gain(run, 'vec', 'txt_cot')}.")
    return Report(findings.title(run), tables, sentences)


def plot(run: Run) -> Figure:
    return findings.gain_plot(run, ["vec", "random", *findings.baselines(run)])
