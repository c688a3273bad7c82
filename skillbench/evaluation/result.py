"""What `evaluate` returns."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from pandas import DataFrame

from skillbench.evaluation.display import ShownReport, shown_figure
from skillbench.interventions.settings import Settings
from skillbench.leaderboard.reports import findings, verdicts
from skillbench.leaderboard.reports.arm_comparison import mismatch
from skillbench.leaderboard.reports.findings import AVERAGE, NO_VERDICT
from skillbench.leaderboard.reports.tables import Row, Table
from skillbench.leaderboard.runs.companions import SIDE_EFFECTS
from skillbench.leaderboard.runs.folder import DIRECTIONS, Run, bounds, resuming
from skillbench.leaderboard.runs.records import first_difference, weights_differ
from skillbench.leaderboard.runs.studies import STUDIES
from skillbench.leaderboard.stats.estimates import Difference, Estimate, difference
from skillbench.studies import find_study, write_report
from skillbench.studies.arms import ArmSteering
from skillbench.studies.plan import Plan
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.suite import Doc


class Evaluation:
    """A finished run. It holds no model, so that keeping many costs little."""

    def __init__(self, run: Run, plan: Plan) -> None:
        self.run, self._plan = run, plan
        self.arm = str(STUDIES[plan.study].arm)
        """The name of the arm under test."""
        self.metric = run.headline(self.arm)

    def __repr__(self) -> str:
        return f"<Evaluation: {self.metric} {self.score()}, {self.gain()} over base>"

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()

    def score(self, arm: str | None = None, *, metric: str | None = None) -> Estimate:
        """An arm's average over skills, with its 95% interval."""
        return findings.scores(self.run, arm or self.arm, metric or self.metric)[AVERAGE]

    def gain(self, over: "str | Evaluation" = "base", *, metric: str | None = None) -> Difference:
        """The paired gain over another arm, or over another evaluation's arm under test."""
        if isinstance(over, Evaluation):
            self._check_comparable(over)
            return self._gain_over(over, metric or self.metric)
        return findings.gain(self.run, self.arm, over, metric or self.metric)

    def drift(self, arm: str = "own") -> Estimate:
        """KL divergence from the unsteered model on everyday prompts, in nats a token."""
        if SIDE_EFFECTS not in self.run.parts:
            raise InputError("drift was not measured; evaluate with drift=True")
        drifts, name = (
            findings.drifts(self.run.parts[SIDE_EFFECTS]),
            "own" if arm == self.arm else arm,
        )
        if name not in drifts:
            raise unknown("arm with a drift", arm, [self.arm, "random"])
        return drifts[name][AVERAGE]

    def report(self) -> ShownReport:
        """The study's tables and verdict. `render(format)` gives Markdown, LaTeX, CSV or JSON."""
        report = find_study(self.run.info.study).report(self.run)
        everyday = self.run.parts.get(SIDE_EFFECTS)
        costs = verdicts.side_effects(everyday) if everyday else []
        return ShownReport(report.title, report.tables, [*report.verdicts, *costs])

    def compare(self, other: "Evaluation", *, metric: str | None = None) -> ShownReport:
        """This evaluation's arm under test beside the other's, skill by skill."""
        self._check_comparable(other)
        metric = metric or self.metric
        ours, theirs = (findings.scores(each.run, each.arm, metric) for each in (self, other))
        gains = {skill: self._gain_over(other, metric, [skill]) for skill in self._skills}
        gains[AVERAGE] = overall = self._gain_over(other, metric)
        rows: list[Row] = [
            {
                "skill": skill,
                "this": ours[skill],
                "other": theirs[skill],
                "this − other": gain,
                "helped": gain.helped,
                "hurt": gain.hurt,
            }
            for skill, gain in gains.items()
        ]
        note = "With 95% intervals. Differences are paired, and the average is the result."
        sentences = [
            f"This is {verdicts.RELATIONS[overall.verdict]} the other: {overall}."
            if overall.verdict
            else NO_VERDICT
        ]
        if weights_differ(self.run.info.weights, other.run.info.weights):
            sentences.append("The two models share a name, but their weights or tokenizers differ.")
        title = f"This ({self._steering()}) against the other ({other._steering()})"
        return ShownReport(title, [Table(f"Scores: {metric}", rows, note)], sentences)

    def plot(self) -> Figure:
        return shown_figure(find_study(self.run.info.study).plot(self.run))

    def frame(self) -> DataFrame:
        """A row for each item and arm, with its question, its settings and each of its scores."""
        docs = {doc["id"]: doc for doc in self._plan.items.docs(self._plan.suite)}
        one_of_each = {doc["skill"]: doc for doc in docs.values()}
        settings = {skill: self._settings(doc) for skill, doc in one_of_each.items()}
        rows = []
        for record in self.run.records:
            arm = self.run.info.arms[record.arm]
            rows.append(
                {name: getattr(record, name) for name in ("item", "skill", "split", "arm", "draw")}
                | {"question": docs[record.item]["question"], "prompt": arm.style(record.skill)}
                | dict.fromkeys(Settings.model_fields)
                | (settings[record.skill] if arm.select else {})
                | {n: getattr(record, n) for n in ("response", "tokens", "ending", "extracted")}
                | {"answer": record.answer}
                | record.scores
            )
        return DataFrame(rows)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write a run folder, as `skillbench run` does. Another run there is never overwritten."""
        folder = Path(folder).expanduser()
        with resuming(folder, self.run.info) as (stored, _):
            if any(self.run.by_item[record.arm].get(record.item) != record for record in stored):
                raise InputError(f"{folder} holds a run with other results; name another folder")
            if self._plan.directions:
                self._plan.directions.save(folder / DIRECTIONS)
            self.run.save(folder)
        write_report(self.run, folder)
        return folder

    @property
    def _skills(self) -> tuple[str, ...]:
        return self.run.info.items.skills

    def _check_comparable(self, other: "Evaluation") -> None:
        if not isinstance(other, Evaluation):
            raise InputError(f"cannot compare with a {type(other).__name__}; give an evaluation")
        quick = (each.run.info.arms[each.arm].measure == "likelihood" for each in (self, other))
        cause = mismatch(self.run.info, other.run.info)
        if cause := cause or first_difference(next(quick), next(quick), "quick"):
            raise InputError(f"the results are not comparable: {cause}; evaluate them alike")

    def _gain_over(
        self, other: "Evaluation", metric: str, skills: Collection[str] | None = None
    ) -> Difference:
        ours, theirs = (each.run.sample(each.arm, metric, skills) for each in (self, other))
        return difference(ours, theirs, bounds=bounds(metric))

    def _settings(self, doc: Doc) -> dict[str, Any]:
        """Those that an item's direction resolved to. Its controls have the same."""
        if self._plan.directions is None:
            return {}
        steering = ArmSteering(self._plan.arms[self.arm], self._plan.directions, self._plan.suite)
        steering(doc, 0)
        return {"operation": "add"} | steering.selector.settings_used()

    def _steering(self) -> str:
        arm = self.run.info.arms[self.arm]
        given = ", ".join(f"{name}={value}" for name, value in arm.settings.items())
        return arm.external or given or "the directions' own settings"
