"""Does steering by ±v make a model write the approach that a situation favours?"""

from collections.abc import Sequence
from dataclasses import replace

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings, plots, verdicts
from skillbench.leaderboard.reports.findings import AVERAGE
from skillbench.leaderboard.reports.tables import Cell, Report, Table
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.stats.estimates import (
    Observation,
    Sample,
    by_skill,
    difference,
    estimate,
)
from skillbench.studies import judges
from skillbench.studies.plan import Choices, Plan
from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.code.problems import CATEGORIES, find_problem

_IN_WORDS = {"match": "takes the favoured approach", "passed": "passes its tests"}


def plan(choices: Choices, *, execute: bool = False) -> Plan:
    """The model's code is run in the sandbox with `execute`, or if the headline needs that."""
    planned = choices.standard_plan("personalization")
    if execute or planned.suite.metric in planned.suite.executed_metrics:
        return replace(planned, execute=True, notes={"executed": True})
    return planned


def report(run: Run) -> Report:
    flipped = [("own", name) for name, arm in run.info.arms.items() if arm.flipped]
    compared = [*findings.pairs(run, "own"), *flipped, ("named", "base")]
    steered = [("own", "base")] if {"own", "base"} <= run.info.arms.keys() else []
    metrics = judges.reported_metrics(run)
    tables = [
        *(_category_table(run, metric, steered) for metric in metrics),
        findings.score_table(run),
        findings.gain_table(run, compared),
        judges.response_table(run, run.info.arms),
    ]
    sentences = verdicts.verdicts(run, "own")
    for metric in metrics[1:] if steered else ():
        gain = findings.gain(run, "own", "base", metric)
        sentences.append(f"own {_IN_WORDS[metric]} at {findings.in_words(gain, 'base')}.")
    if "passed" not in metrics:
        sentences.append("No code was run, so steering that breaks it would not show here.")
    return Report(findings.title(run), tables, [*sentences, *judges.about_judges(run)])


def plot(run: Run) -> Figure:
    metric = findings.headline(run)
    series = {
        arm: {name: estimate(part) for name, part in _by_category(run, arm, metric).items()}
        for arm in run.info.arms
    }
    return plots.intervals(series, f"{metric} (%)", zero=False)


def _category_table(run: Run, metric: str, compared: Sequence[tuple[str, str]]) -> Table:
    samples = {arm: _by_category(run, arm, metric) for arm in run.info.arms}
    rows = []
    for name in next(iter(samples.values())):
        row: dict[str, Cell] = {"category": name}
        row |= {arm: estimate(parts[name]) for arm, parts in samples.items()}
        row |= {f"{x} − {y}": difference(samples[x][name], samples[y][name]) for x, y in compared}
        rows.append(row)
    note = (
        "With 95% intervals. A category weighs its items alike. The average weighs directions "
        "alike, as the verdict and the leaderboard do."
    )
    return Table(f"By category: {metric}", rows, note)


def _by_category(run: Run, arm: str, metric: str) -> dict[str, Sample]:
    sample = run.sample(arm, metric)
    parts = by_skill({item: _in_its_category(seen) for item, seen in sample.items()})
    return {name: parts[name] for name in CATEGORIES if name in parts} | {AVERAGE: sample}


def _in_its_category(seen: Observation) -> Observation:
    """The category takes the skill's place. Draws are numbered anew, to keep directions apart."""
    offset = DIRECTIONS.index(seen.skill)
    draw = None if seen.draw is None else seen.draw * len(DIRECTIONS) + offset
    return seen._replace(skill=find_problem(seen.cluster).category, draw=draw)
