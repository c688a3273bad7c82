"""The report of a run that belongs to no study, such as lm-eval's: its scores."""

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings, plots
from skillbench.leaderboard.reports.tables import Report
from skillbench.leaderboard.runs.folder import Run


def report(run: Run) -> Report:
    tables = [findings.score_table(run), findings.metric_table(run)]
    return Report(findings.title(run), tables)


def plot(run: Run) -> Figure:
    scores = {arm: findings.scores(run, arm) for arm in run.info.arms}
    return plots.intervals(scores, "score (%)", zero=False)
