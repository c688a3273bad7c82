"""The tables, sentences and plot that the studies' reports share."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from statistics import fmean

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import plots
from skillbench.leaderboard.reports.tables import Cell, Row, Table
from skillbench.leaderboard.runs.folder import LIKELIHOOD, Run, bounds
from skillbench.leaderboard.runs.records import Record
from skillbench.leaderboard.stats.estimates import (
    Difference,
    Estimate,
    Observation,
    Sample,
    by_skill,
    difference,
    estimate,
    holm,
)
from skillbench.tasks.suites import find_suite

AVERAGE = "average"
COMMONEST = "commonest"
"""Stands for an arm that gives every item its skill's commonest answer."""
NO_VERDICT = "No verdict: there are fewer than five clusters of items."

_CONTROLS = {"random": "a random direction", COMMONEST: "always giving the commonest answer"}
_RELATIONS = {"better": "better than", "worse": "worse than", "same": "not distinguishable from"}


def title(run: Run) -> str:
    setup, splits = run.info.setup, " and ".join(run.info.items.splits)
    judge = f", {setup.judge} judge" if setup.judge else ""
    return f"{run.info.study}: {setup.model}, {setup.dtype}, {setup.protocol}, {splits}{judge}"


def headline(run: Run) -> str:
    if all(arm.measure == "likelihood" for arm in run.info.arms.values()):
        return LIKELIHOOD
    return find_suite(run.info.items.suite).metric


def scores(run: Run, arm: str, metric: str | None = None) -> dict[str, Estimate]:
    """For each skill, and on average."""
    metric = metric or headline(run)
    sample = _sample(run, arm, metric)
    samples = by_skill(sample) | {AVERAGE: sample}
    return {skill: estimate(part, bounds=bounds(metric)) for skill, part in samples.items()}


def gain(
    run: Run, new: str, old: str, metric: str | None = None, skills: Collection[str] | None = None
) -> Difference:
    metric = metric or headline(run)
    samples = (_sample(run, arm, metric, skills) for arm in (new, old))
    return difference(*samples, bounds=bounds(metric))


def gains(run: Run, new: str, old: str) -> dict[str, Difference]:
    """For each skill, and on average."""
    each = {skill: gain(run, new, old, skills=[skill]) for skill in run.info.items.skills}
    return each | {AVERAGE: gain(run, new, old)}


def score_table(run: Run) -> Table:
    columns = {arm: scores(run, arm) for arm in _with_commonest(run)}
    rows = [
        {"skill": skill} | {arm: column.get(skill) for arm, column in columns.items()}
        for skill in (*run.info.items.skills, AVERAGE)
    ]
    overall = next(iter(columns.values()))[AVERAGE]
    note = f"With 95% intervals, over {overall.items:,} items in {overall.clusters:,} clusters."
    if COMMONEST in columns:
        note += " commonest is the score of always giving a skill's commonest answer."
    return Table(f"Scores: {headline(run)}", rows, note)


def gain_table(run: Run, pairs: Sequence[tuple[str, str]]) -> Table:
    """Paired differences of those pairs of arms that were run. The first gets the diagnostics."""
    rows: dict[str, dict[str, Cell]] = {}
    for number, (new, old) in enumerate(p for p in pairs if set(p) <= run.info.arms.keys()):
        column = gains(run, new, old)
        corrected = holm({s: found.p for s, found in column.items() if s != AVERAGE})
        for skill, found in column.items():
            row = rows.setdefault(skill, {"skill": skill})
            row[f"{new} − {old}"] = found
            if number == 0:
                p = corrected.get(skill, found.p) if found.verdict else None
                row |= {"helped": found.helped, "hurt": found.hurt, "p": p}
    note = "The average is the result. A skill's p is a diagnostic, after Holm's correction."
    return Table("Paired gains", list(rows.values()), note)


def metric_table(run: Run) -> Table:
    """Every metric's average for each arm, which tells a gain in skill from one in format."""
    rows: list[Row] = []
    for arm, records in run.by_arm.items():
        metrics = [*records[0].scores, *["truncated"] * all(r.ending for r in records)]
        row: dict[str, Cell] = {"arm": arm} | {m: scores(run, arm, m)[AVERAGE] for m in metrics}
        rows.append(row | ({"one answer": _one_answer(records)} if "boxed" in metrics else {}))
    note = "one answer is the share of a skill's items that got the arm's most frequent answer."
    return Table("Averages", rows, note if "one answer" in rows[0] else "")


def verdicts(run: Run, arm: str) -> list[str]:
    if not {arm, "base"} <= run.info.arms.keys():
        return []
    if (overall := gain(run, arm, "base")).verdict is None:
        return [NO_VERDICT]
    controls = {name: gain(run, arm, name) for name in _CONTROLS if name in _with_commonest(run)}
    against = [
        f"{_RELATIONS[found.verdict]} {_CONTROLS[name]} ({found})"
        for name, found in controls.items()
        if found.verdict
    ]
    sentences = [f"{arm}: {'; '.join([in_words(overall, 'base'), *against])}."]
    if "acc_lenient" in run.by_arm[arm][0].scores:
        lenient = gain(run, arm, "base", "acc_lenient")
        sentences.append(
            f"When answers outside a box count too, the gain is {lenient}, "
            f"so format accounts for {overall.value - lenient.value:+z.1f} points."
        )
    if run.info.directions and run.info.directions.tuned_on and "random" in controls:
        sentences.append("The random control has the tuned settings, and no search of its own.")
    if run.info.directions and "test" in (run.info.directions.split, run.info.directions.tuned_on):
        sentences.append("These directions were made from the test split, so this shows nothing.")
    return sentences


def in_words(found: Difference, over: str) -> str:
    value, _, interval = str(found).partition(" ")
    return f"{value} points over {over} {interval}" + ("" if found.verdict else ", no verdict")


def gain_plot(run: Run, arms: Iterable[str]) -> Figure:
    shown = [arm for arm in arms if arm in run.info.arms and arm != "base"]
    columns = {arm: gains(run, arm, "base") for arm in shown}
    return plots.intervals(columns, "gain over base (points)")


def _with_commonest(run: Run) -> list[str]:
    return [*run.info.arms, *[COMMONEST] * (headline(run) == "acc")]


def _sample(run: Run, arm: str, metric: str, skills: Collection[str] | None = None) -> Sample:
    if arm != COMMONEST:
        return run.sample(arm, metric, skills)
    items = {r.item: r for r in run.records if skills is None or r.skill in skills}
    answers = _counts(items.values(), "answer")
    return {
        item: Observation(r.skill, r.fact, 100 * (r.answer == answers[r.skill].most_common()[0][0]))
        for item, r in items.items()
    }


def _one_answer(records: Sequence[Record]) -> float:
    return fmean(
        100 * max((n for given, n in counts.items() if given), default=0) / counts.total()
        for counts in _counts(records, "extracted").values()
    )


def _counts(records: Iterable[Record], field: str) -> dict[str, Counter[str | None]]:
    counts: dict[str, Counter[str | None]] = {}
    for record in records:
        counts.setdefault(record.skill, Counter())[getattr(record, field)] += 1
    return counts
