"""The audit: seven questions about one direction set, each answered from its runs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, Literal

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings, plots, verdicts
from skillbench.leaderboard.reports.tables import Report, Row, Table
from skillbench.leaderboard.runs.companions import FURTHER_SPLITS, SIDE_EFFECTS, companions
from skillbench.leaderboard.runs.controls import prompt_arm
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.studies import STUDIES
from skillbench.leaderboard.stats.estimates import MIN_CLUSTERS, Difference, Estimate
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.nouns import counted
from skillbench.tasks.suites import SUITES

Verdict = Literal["yes", "no", "too few items"]

QUESTIONS = {
    "base": "Better than no steering?",
    "random": "Better than a random direction?",
    "prompt": "Better than the best prompt?",
    "other": "Particular to its skill?",
    "reworded": "Better on reworded items too?",
    "harder": "Better on harder items too?",
    "drift": "What does it cost elsewhere?",
}
SMALLEST_GAIN = 3
"""In points. An interval that lies below it rules out any gain that would matter."""
_DOUBTS = {
    "random": ("a random direction as strong may do as well", "a random direction does better"),
    "prompt": ("a plain prompt may do as well", "a plain prompt does better"),
    "other": (
        "another skill's direction may do as well, so it may be the same for all skills",
        "another skill's direction does better",
    ),
    "reworded": ("it may not survive rewording", "it does harm on reworded items"),
    "harder": ("it may not reach harder items", "it does harm on harder items"),
}
"""What is said of a line whose interval holds zero, and of one whose interval lies below it."""


@dataclass(frozen=True)
class Line:
    """A figure and its verdict, or else the reason why there is none."""

    figure: Estimate | None = None
    verdict: Verdict | None = None
    reason: str | None = None
    beside: dict[str, Estimate] = field(default_factory=dict)
    """What the figure is read against: the gain beyond format, or a random direction's drift."""

    def as_dict(self) -> dict[str, Any]:
        if self.figure is None:
            return {"reason": self.reason}
        beside = {name: _interval(estimate) for name, estimate in self.beside.items()}
        return _interval(self.figure) | {"verdict": self.verdict} | beside


@dataclass(frozen=True)
class Audit:
    title: str
    lines: dict[str, Line]
    """By the keys of `QUESTIONS`, in their order."""
    sentences: Sequence[str]
    """What the lines amount to, and how the runs were made."""
    max_drift: float | None = None

    def question(self, key: str) -> str:
        bounded = key == "drift" and self.max_drift is not None
        return f"Is its drift below {self.max_drift:g}?" if bounded else QUESTIONS[key]

    def report(self) -> Report:
        rows: list[Row] = [
            {
                "question": self.question(key),
                "answer": line.verdict or "",
                "figure": line.figure,
                "": line.reason or "; ".join(f"{_spaced(n)}: {e}" for n, e in line.beside.items()),
            }
            for key, line in self.lines.items()
        ]
        note = (
            "Gains are paired, in points, with 95% intervals: yes if above 0, no if below "
            f"+{SMALLEST_GAIN}. Drift is in nats a token."
        )
        return Report(self.title, [Table("", rows, note)], self.sentences)

    def render(self, format: str = "text") -> str:
        if format != "json":
            return self.report().render(format)
        return (
            json.dumps({key: line.as_dict() for key, line in self.lines.items()}, indent=2) + "\n"
        )

    def plot(self) -> Figure:
        gains = {}
        for key, line in self.lines.items():
            if line.figure and key != "drift":
                gains[QUESTIONS[key]] = (line.figure, str(line.verdict))
                gains |= {_spaced(name): (each, "") for name, each in line.beside.items()}
        drift = self.lines["drift"]
        drifts = {f"that of a {arm} direction": (each, "") for arm, each in drift.beside.items()}
        if drift.figure:
            drifts = {self.question("drift"): (drift.figure, drift.verdict or "")} | drifts
        return plots.verdicts(self.title, gains, drifts, SMALLEST_GAIN, self.max_drift)


def audit(main: Run, others: Sequence[Run] = (), *, max_drift: float | None = None) -> Audit:
    """`main` is the run on the test items. A line whose run is not among `others` says so.

    `others` may be all of an entry's runs: those of other skills or settings are passed over.
    """
    arm, related = str(STUDIES[main.info.study].arm), companions(main.info, others)
    lines = {
        "base": _over(main, arm, "base"),
        "random": _over(main, arm, "random"),
        "prompt": _over(main, arm, prompt_arm(main.info)),
        "other": _over(main, arm, "other", "no other skill's direction was run"),
        **{split: _on(split, related.get(split)) for split in FURTHER_SPLITS},
        "drift": _drift(related.get(SIDE_EFFECTS), max_drift),
    }
    if lenient := verdicts.beyond_format(main, arm):
        lines["base"].beside["beyond_format"] = lenient
    sentences = [_diagnosis(lines), *verdicts.held_out(main, arm), *_further_arms(main, arm)]
    sentences += verdicts.explanations(main, arm)
    if everyday := related.get(SIDE_EFFECTS):
        sentences += verdicts.ruined_text(everyday)
    items, setup = main.info.items, main.info.setup
    if (harder := related.get("harder")) and harder.info.items.skills != items.skills:
        sentences.append(f"The harder items are of {_skills(harder.info.items.skills)} only.")
    if _left_unrun(main, arm):
        sentences.append("No code was run, so steering that breaks it would not show here.")
    size = f"{counted(len(main.by_arm[arm]), 'item')} of {_skills(items.skills)}"
    title = f"Audit: {setup.model}, {setup.dtype}, {setup.protocol}, {size}"
    return Audit(title, lines, [*sentences, *verdicts.conditions(main, arm)], max_drift)


def audit_of(runs: Sequence[Run], *, max_drift: float | None = None) -> Audit:
    """That of the first run which a board ranks, in the order of the table of studies."""
    for name, study in STUDIES.items():
        for run in runs:
            if run.info.study == name and study.needed and study.arm in run.info.arms:
                return audit(run, runs, max_drift=max_drift)
    raise InputError("none of these runs tests a direction against base; name one run folder")


def verdict_on(gain: Difference) -> Verdict:
    if gain.clusters < MIN_CLUSTERS:
        return "too few items"
    return "yes" if gain.low > 0 else "no" if gain.high < SMALLEST_GAIN else "too few items"


def _over(run: Run, arm: str, rival: str | None, reason: str = "this control was not run") -> Line:
    if rival is None or rival not in run.info.arms:
        return Line(reason=reason)
    gain = findings.gain(run, arm, rival)
    return Line(gain, verdict_on(gain))


def _on(split: str, run: Run | None) -> Line:
    return _over(run, "own", "base") if run else Line(reason=f"no {split} items were run")


def _drift(run: Run | None, max_drift: float | None) -> Line:
    drifts = findings.drifts(run) if run else {}
    if "own" not in drifts:
        return Line(reason="drift was not measured")
    own = drifts["own"][findings.AVERAGE]
    beside = {"random": drifts["random"][findings.AVERAGE]} if "random" in drifts else {}
    return Line(own, None if max_drift is None else _below(own, max_drift), beside=beside)


def _below(drift: Estimate, bound: float) -> Verdict:
    if drift.clusters < MIN_CLUSTERS:
        return "too few items"
    return "yes" if drift.high <= bound else "no" if drift.low > bound else "too few items"


def _diagnosis(lines: dict[str, Line]) -> str:
    gains = {
        key: line.figure.verdict
        for key, line in lines.items()
        if isinstance(line.figure, Difference)
    }
    if gains["base"] is None:
        return findings.NO_VERDICT
    if gains["base"] != "better":
        harm = gains["base"] == "worse"
        outcome = "It does harm." if harm else "No gain over the unsteered model is shown."
        if gains.get("random") == "same":
            outcome += " It cannot be told from a random direction."
        if "better" in (gains.get("random"), gains.get("other")):
            outcome += " It beats a steered control, which may only do more harm."
        return outcome
    doubts = [
        lost if gains[key] == "worse" else undecided
        for key, (undecided, lost) in _DOUBTS.items()
        if gains.get(key, "better") != "better"
    ]
    return f"It helps, but {'; '.join(doubts)}." if doubts else "It helps."


def _further_arms(run: Run, arm: str) -> list[str]:
    """The gains over the baselines that have no line, such as `lora` or a user's prompt."""
    answered = ("base", "random", prompt_arm(run.info))
    return [
        f"{new}: {findings.in_words(findings.gain(run, new, old), old, run.headline(new))}."
        for new, old in findings.pairs(run, arm)
        if old in run.info.arms and not (new == arm and old in answered)
    ]


def _left_unrun(run: Run, arm: str) -> bool:
    """Whether its responses are code that was never tested."""
    suite = SUITES.get(run.info.items.suite)
    return bool(suite and set(suite.executed_metrics) - run.by_arm[arm][0].scores.keys())


def _interval(estimate: Estimate) -> dict[str, float | None]:
    """The unbounded end of an interval is null."""
    ends = {"value": estimate.value, "low": estimate.low, "high": estimate.high}
    return {name: value if isfinite(value) else None for name, value in ends.items()}


def _skills(skills: Sequence[str]) -> str:
    return skills[0] if len(skills) == 1 else f"{len(skills)} skills"


def _spaced(name: str) -> str:
    return name.replace("_", " ")
