"""Does steering by ±v make a model write the approach that a situation favours?"""

from collections.abc import Sequence

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings, plots
from skillbench.leaderboard.reports.tables import Cell, Report, Table
from skillbench.leaderboard.reports.verdicts import verdicts as verdicts_on
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Arm
from skillbench.leaderboard.stats.estimates import (
    Observation,
    Sample,
    by_skill,
    difference,
    estimate,
)
from skillbench.studies import judges
from skillbench.studies.plan import Choices, Plan
from skillbench.tasks.code import metrics
from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.code.problems import CATEGORIES, find_problem
from skillbench.tasks.suites import Doc, Result

_ALL = "all items"
_PAIRS = [("own", "base"), ("own", "random"), ("own", "opposite"), ("named", "base")]


def plan(choices: Choices, *, execute: bool = False) -> Plan:
    """With `execute`, the model's code is run in the sandbox."""
    arms = {
        "base": Arm(),
        "named": Arm(prompt="named"),
        "own": choices.arm("own"),
        "opposite": choices.arm("own", flipped=True),
        "random": choices.arm("own", random=True),
    }
    running = {"score": _judged_and_run, "notes": {"executed": True}} if execute else {}
    return choices.plan("personalization", choices.items("code"), arms, **running)


def report(run: Run) -> Report:
    pairs = [pair for pair in _PAIRS if set(pair) <= run.info.arms.keys()]
    metrics = ["match", *["passed"] * ("passed" in run.records[0].scores)]
    tables = [
        *(_category_table(run, metric, pairs[:1]) for metric in metrics),
        findings.score_table(run),
        findings.gain_table(run, pairs),
        judges.response_table(run, run.info.arms),
    ]
    verdicts = verdicts_on(run, "own")
    if "passed" not in metrics:
        verdicts.append("No code was run, so steering that breaks it would not show here.")
    elif ("own", "base") in pairs:
        gain = findings.gain(run, "own", "base", "passed")
        verdicts.append(f"own passes its tests at {findings.in_words(gain, 'base')}.")
    return Report(findings.title(run), tables, [*verdicts, *judges.about_judges(run)])


def plot(run: Run) -> Figure:
    series = {
        arm: {name: estimate(part) for name, part in _by_category(run, arm, "match").items()}
        for arm in run.info.arms
    }
    return plots.intervals(series, "match (%)", zero=False)


def _judged_and_run(doc: Doc, response: str) -> Result:
    (passed,) = metrics.executed([doc], [response])
    return {"scores": metrics.judged(doc, response) | {"passed": passed}}


def _category_table(run: Run, metric: str, pairs: Sequence[tuple[str, str]]) -> Table:
    samples = {arm: _by_category(run, arm, metric) for arm in run.info.arms}
    rows = []
    for name in next(iter(samples.values())):
        row: dict[str, Cell] = {"category": name}
        row |= {arm: estimate(parts[name]) for arm, parts in samples.items()}
        row |= {f"{x} − {y}": difference(samples[x][name], samples[y][name]) for x, y in pairs}
        rows.append(row)
    note = "With 95% intervals. Items weigh alike here; in the verdict, directions do."
    return Table(f"By category: {metric}", rows, note)


def _by_category(run: Run, arm: str, metric: str) -> dict[str, Sample]:
    sample = run.sample(arm, metric)
    parts = by_skill({i: _under(find_problem(o.cluster).category, o) for i, o in sample.items()})
    whole = {item: _under(_ALL, seen) for item, seen in sample.items()}
    return {name: parts[name] for name in CATEGORIES if name in parts} | {_ALL: whole}


def _under(category: str, seen: Observation) -> Observation:
    """Each direction has random draws of its own, which stay apart."""
    offset = DIRECTIONS.index(seen.skill)
    draw = None if seen.draw is None else seen.draw * len(DIRECTIONS) + offset
    return seen._replace(skill=category, draw=draw)
