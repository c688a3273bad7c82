"""Does the mix of a composite's parts help as much as spelling the parts out in the prompt?"""

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings, verdicts
from skillbench.leaderboard.reports.tables import Report, Row, Table
from skillbench.leaderboard.runs.folder import Run
from skillbench.studies.plan import Choices, Plan


def plan(choices: Choices) -> Plan:
    return choices.standard_plan("composition")


def report(run: Run) -> Report:
    tables = [
        findings.score_table(run),
        findings.gain_table(run, findings.pairs(run, "vec")),
        findings.metric_table(run),
        *_trained_apart(run),
    ]
    sentences = verdicts.verdicts(run, "vec")
    if {"vec", "txt_cot"} <= run.info.arms.keys():
        sentences.append(f"Γ̃ = vec − txt_cot is {findings.gain(run, 'vec', 'txt_cot')}.")
    return Report(findings.title(run), tables, sentences)


def _trained_apart(run: Run) -> list[Table]:
    """A table, if the mixes were trained to solve some of the run's composites and not all."""
    trained, unseen = findings.trained_and_held_out(run)
    if not (trained and unseen and "vec" in run.info.arms):
        return []

    def row(name: str, skills: list[str]) -> Row:
        return {"composites": name} | {
            f"vec − {rival}": findings.gain(run, "vec", rival, skills=skills)
            for rival in run.info.arms
            if rival != "vec"
        }

    rows = [row("trained", trained), row("held out", unseen)]
    return [Table("Trained and held-out composites", rows, f"Held out: {', '.join(unseen)}.")]


def plot(run: Run) -> Figure:
    return findings.gain_plot(run, ["vec", "random", *findings.baselines(run)])
