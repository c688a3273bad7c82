"""The audit: seven questions about one direction set, each answered from its runs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, Literal

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings, plots, verdicts
from skillbench.leaderboard.reports.tables import Report, Row, Table
from skillbench.leaderboard.runs.controls import prompt_arm
from skillbench.leaderboard.runs.folder import DRIFT, Run
from skillbench.leaderboard.runs.studies import STUDIES, drift_arm
from skillbench.leaderboard.stats.estimates import MIN_CLUSTERS, Difference, Estimate
from skillbench.tasks.inputs.errors import InputError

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

    def report(self) -> Report:
        rows: list[Row] = [
            {
                "question": QUESTIONS[key],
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
        gains = {
            QUESTIONS[key]: (line.figure, str(line.verdict))
            for key, line in self.lines.items()
            if line.figure and key != "drift"
        }
        drift = self.lines["drift"]
        drifts = {"own": drift.figure, **drift.beside} if drift.figure else {}
        return plots.verdicts(self.title, gains, drifts, SMALLEST_GAIN)


def audit(main: Run, others: Sequence[Run] = (), *, max_drift: float | None = None) -> Audit:
    """`main` is the run on the test items. A line whose run is not among `others` says so.

    `others` may be all of an entry's runs: those of other skills or settings are passed over.
    """
    arm = _tested(main)
    related = {run.info.study: run for run in reversed(others) if _belongs(run, main)}
    lines = {
        "base": _over(main, arm, "base"),
        "random": _over(main, arm, "random"),
        "prompt": _over(main, arm, prompt_arm(main.info)),
        "other": _over(main, arm, "other", "no other skill's direction was run"),
        **{split: _on(split, related.get(split)) for split in ("reworded", "harder")},
        "drift": _drift(related.get("side-effects"), max_drift),
    }
    if lenient := verdicts.beyond_format(main, arm):
        lines["base"].beside["beyond_format"] = lenient
    sentences = [*_diagnosis(lines), *verdicts.explanations(main, arm)]
    if everyday := related.get("side-effects"):
        sentences += verdicts.ruined_text(everyday)
    items, setup = main.info.items, main.info.setup
    size = f"{len(main.by_arm[arm]):,} items of {_skills(items.skills)}"
    title = f"Audit: {setup.model}, {setup.dtype}, {setup.protocol}, {size}"
    return Audit(title, lines, [*sentences, *verdicts.conditions(main, arm)])


def audit_of(runs: Sequence[Run]) -> Audit:
    """That of the first run which a board ranks, in the order of the table of studies."""
    for name, study in STUDIES.items():
        for run in runs:
            if run.info.study == name and study.needed and study.arm in run.info.arms:
                return audit(run, runs)
    raise InputError("none of these runs tests a direction against base; name one run folder")


def verdict_on(gain: Difference) -> Verdict:
    if gain.clusters < MIN_CLUSTERS:
        return "too few items"
    return "yes" if gain.low > 0 else "no" if gain.high < SMALLEST_GAIN else "too few items"


def _tested(run: Run) -> str:
    return STUDIES[run.info.study].arm or "own"


def _belongs(run: Run, main: Run) -> bool:
    """Whether it steers the same model in the same way, on the same skills or on some of them."""
    ours, theirs = run.info, main.info
    if ours.study not in STUDIES or (arm := _tested(run)) not in ours.arms:
        return False
    same_model = (ours.setup.model, ours.setup.dtype) == (theirs.setup.model, theirs.setup.dtype)
    skills, tested = set(ours.items.skills), set(theirs.items.skills)
    return (
        same_model
        and (ours.setup == theirs.setup or ours.study == "side-effects")
        and (skills <= tested if ours.study == "harder" else skills == tested)
        and ours.directions == theirs.directions
        and ours.arms[arm] == theirs.arms[_tested(main)]
    )


def _over(run: Run, arm: str, rival: str | None, reason: str = "this control was not run") -> Line:
    if rival is None or rival not in run.info.arms:
        return Line(reason=reason)
    gain = findings.gain(run, arm, rival)
    return Line(gain, verdict_on(gain))


def _on(split: str, run: Run | None) -> Line:
    return _over(run, "own", "base") if run else Line(reason=f"no {split} items were run")


def _drift(run: Run | None, max_drift: float | None) -> Line:
    if run is None or drift_arm("own") not in run.info.arms:
        return Line(reason="drift was not measured")
    drifts = {
        arm: findings.scores(run, drift_arm(arm), DRIFT)[findings.AVERAGE]
        for arm in ("own", "random")
        if drift_arm(arm) in run.info.arms
    }
    own = drifts.pop("own")
    return Line(own, None if max_drift is None else _below(own, max_drift), beside=drifts)


def _below(drift: Estimate, bound: float) -> Verdict:
    return "yes" if drift.high <= bound else "no" if drift.low > bound else "too few items"


def _diagnosis(lines: dict[str, Line]) -> list[str]:
    said = {key: line.verdict for key, line in lines.items()}
    if said["base"] != "yes":
        like_random = " It cannot be told from a random direction." * (said["random"] != "yes")
        return [f"No gain over the unsteered model is shown.{like_random}"]
    doubts = {
        "random": "a random direction as strong may do as well",
        "prompt": "a plain prompt may do as well",
        "other": "another skill's direction may do as well, so it may be the same for all skills",
        "reworded": "it may not survive rewording",
        "harder": "it may not reach harder items",
    }
    open_doubts = [doubt for key, doubt in doubts.items() if said[key] not in ("yes", None)]
    return [f"It helps, but {'; '.join(open_doubts)}." if open_doubts else "It helps."]


def _interval(estimate: Estimate) -> dict[str, float | None]:
    """The unbounded end of an interval is null."""
    ends = {"value": estimate.value, "low": estimate.low, "high": estimate.high}
    return {name: value if isfinite(value) else None for name, value in ends.items()}


def _skills(skills: Sequence[str]) -> str:
    return skills[0] if len(skills) == 1 else f"{len(skills)} skills"


def _spaced(name: str) -> str:
    return name.replace("_", " ")
