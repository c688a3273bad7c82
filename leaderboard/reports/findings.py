"""The figures, tables and plot that the studies' reports share."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from statistics import fmean

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import plots
from skillbench.leaderboard.reports.tables import Cell, Row, Table
from skillbench.leaderboard.runs.controls import LORA
from skillbench.leaderboard.runs.folder import DRIFT, MEASURED, Run, bounds
from skillbench.leaderboard.runs.records import Record
from skillbench.leaderboard.runs.studies import drift_arm
from skillbench.leaderboard.stats.estimates import (
    Difference,
    Estimate,
    Observation,
    Sample,
    as_divergence,
    by_skill,
    difference,
    estimate,
    holm,
)
from skillbench.tasks.inputs.nouns import counted

AVERAGE = "average"
COMMONEST = "commonest"
"""Stands for an arm that gives every item its skill's commonest answer."""
NO_VERDICT = "No verdict: there are fewer than five clusters of items."


def title(run: Run) -> str:
    setup, splits = run.info.setup, " and ".join(run.info.items.splits)
    judge = f", {setup.judge} judge" if setup.judge else ""
    return f"{run.info.study}: {setup.model}, {setup.dtype}, {setup.protocol}, {splits}{judge}"


def headline(run: Run) -> str:
    """That of its first arm, which is `base` wherever there is one."""
    return run.headline(next(iter(run.info.arms)))


def baselines(run: Run) -> list[str]:
    """The arms besides `base` that need no direction: prompts, and `lora`."""
    return [
        name
        for name, arm in run.info.arms.items()
        if name != "base" and not arm.select and arm.external in (None, LORA)
    ]


def pairs(run: Run, arm: str) -> list[tuple[str, str]]:
    """The arm against what it should beat, and each steered prompt against that prompt alone."""
    alone = {name: name.rpartition("+")[2] for name in run.info.arms if "+" in name}
    prompted = [(n, prompt if prompt in run.info.arms else "base") for n, prompt in alone.items()]
    return [(arm, rival) for rival in ("base", "random", *baselines(run))] + prompted


def trained_and_held_out(run: Run) -> tuple[list[str], list[str]]:
    """The run's skills that its directions' mixes were trained to solve, and the others."""
    skills, source = run.info.items.skills, run.info.directions
    seen = (source.trained_composites if source else None) or ()
    return [s for s in skills if s in seen], [s for s in skills if s not in seen]


def scores(run: Run, arm: str, metric: str | None = None) -> dict[str, Estimate]:
    """For each skill, and on average."""
    metric = metric or headline(run)
    sample = _sample(run, arm, metric)
    samples = by_skill(sample) | {AVERAGE: sample}
    return {skill: estimate(part, bounds=bounds(metric)) for skill, part in samples.items()}


def drifts(run: Run) -> dict[str, dict[str, Estimate]]:
    """By steered arm, and then for each direction and on average."""
    return {
        name.removesuffix(drift_arm("")): {
            skill: as_divergence(drift) for skill, drift in scores(run, name, DRIFT).items()
        }
        for name, arm in run.info.arms.items()
        if arm.measure == "drift"
    }


def mean(run: Run, arm: str, skill: str, metric: str | None = None) -> float:
    """One skill's score, where no interval is needed."""
    return fmean(seen.value for seen in run.sample(arm, metric or headline(run), [skill]).values())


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
    scored = {arm: scores(run, arm) for arm in columns(run)}
    rows = [
        {"skill": skill} | {arm: column.get(skill) for arm, column in scored.items()}
        for skill in (*run.info.items.skills, AVERAGE)
    ]
    overall = next(iter(scored.values()))[AVERAGE]
    size = f"{counted(overall.items, 'item')} in {counted(overall.clusters, 'cluster')}"
    note = f"With 95% intervals, over {size}."
    if COMMONEST in scored:
        note += " commonest is the score of always giving a skill's commonest answer."
    return Table(f"Scores: {headline(run)}", rows, note)


def gain_table(run: Run, compared: Sequence[tuple[str, str]]) -> Table:
    """Paired differences of those pairs of arms that were run. The first gets the diagnostics."""
    rows: dict[str, dict[str, Cell]] = {}
    for number, (new, old) in enumerate(p for p in compared if set(p) <= run.info.arms.keys()):
        column = gains(run, new, old)
        corrected = holm({s: change.p for s, change in column.items() if s != AVERAGE})
        for skill, change in column.items():
            row = rows.setdefault(skill, {"skill": skill})
            row[f"{new} − {old}"] = change
            if number == 0:
                p = corrected.get(skill, change.p) if change.verdict else None
                row |= {"helped": change.helped, "hurt": change.hurt, "p": p}
    note = "The average is the result. A skill's p is a diagnostic, after Holm's correction."
    return Table("Paired gains", list(rows.values()), note)


def metric_table(run: Run) -> Table:
    """Every metric's average for each arm, which tells a gain in skill from one in format."""
    rows: list[Row] = []
    for arm, records in run.by_arm.items():
        metrics = [*records[0].scores, *["truncated"] * all(r.ending for r in records)]
        row: dict[str, Cell] = {"arm": arm} | {m: scores(run, arm, m)[AVERAGE] for m in metrics}
        if tokens := (run.info.prompt_tokens or {}).get(arm):
            row["prompt tokens"] = round(tokens)
        rows.append(row | ({"one answer": one_answer(records)} if "boxed" in metrics else {}))
    note = "one answer is the share of a skill's items that got the arm's most frequent answer."
    return Table("Averages", rows, note if "one answer" in rows[0] else "")


def in_words(change: Difference, over: str, metric: str = "acc") -> str:
    value, _, interval = str(change).partition(" ")
    measure = "nats" if metric in MEASURED.values() else unit(metric)
    return f"{value} {measure} over {over} {interval}" + ("" if change.verdict else ", no verdict")


def gain_plot(run: Run, arms: Iterable[str]) -> Figure:
    shown = [arm for arm in arms if arm in run.info.arms and arm != "base"]
    series = {arm: gains(run, arm, "base") for arm in shown}
    return plots.intervals(series, f"gain over base ({unit(headline(run))})")


def unit(metric: str) -> str:
    return "points" if bounds(metric) else metric


def columns(run: Run) -> list[str]:
    """The arms, and `commonest` where answers are scored."""
    answered = headline(run) == "acc" and all(record.answer for record in run.records)
    return [*run.info.arms, *[COMMONEST] * answered]


def _sample(run: Run, arm: str, metric: str, skills: Collection[str] | None = None) -> Sample:
    if arm != COMMONEST:
        return run.sample(arm, metric, skills)
    items = {r.item: r for r in run.records if skills is None or r.skill in skills}
    counts = _counts(items.values(), "answer")
    commonest = {skill: answers.most_common(1)[0][0] for skill, answers in counts.items()}
    return {
        item: Observation(r.skill, r.fact, 100 * (r.answer == commonest[r.skill]))
        for item, r in items.items()
    }


def one_answer(records: Sequence[Record]) -> float:
    """The percentage of a skill's items that got the most frequent answer, on average."""
    return fmean(
        100 * max((n for given, n in counts.items() if given), default=0) / counts.total()
        for counts in _counts(records, "extracted").values()
    )


def _counts(records: Iterable[Record], field: str) -> dict[str, Counter[str | None]]:
    counts: dict[str, Counter[str | None]] = {}
    for record in records:
        counts.setdefault(record.skill, Counter())[getattr(record, field)] += 1
    return counts
