"""Does the mix of a composite's parts help as much as spelling the parts out in the prompt?"""

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings
from skillbench.leaderboard.reports.tables import Report
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Arm
from skillbench.studies.plan import Choices, Plan
from skillbench.tasks.math import COMPOSITE


def plan(choices: Choices) -> Plan:
    arms = {
        "base": Arm(),
        "txt_c": Arm(prompt="txt_c"),
        "txt_cot": Arm(prompt="txt_cot"),
        "vec": choices.arm("composed"),
        "random": choices.arm("composed", random=True),
    }
    return choices.plan("composition", choices.items("math", COMPOSITE), arms)


def report(run: Run) -> Report:
    pairs = [("vec", "base"), ("vec", "random"), ("vec", "txt_cot")]
    tables = [
        findings.score_table(run),
        findings.gain_table(run, pairs),
        findings.metric_table(run),
    ]
    verdicts = findings.verdicts(run, "vec")
    if {"vec", "txt_cot"} <= run.info.arms.keys():
        verdicts.append(f"Γ̃ = vec − txt_cot is {findings.gain(run, 'vec', 'txt_cot')}.")
    return Report(findings.title(run), tables, verdicts)


def plot(run: Run) -> Figure:
    return findings.gain_plot(run, ["vec", "random", "txt_c", "txt_cot"])
