"""What the fixture's `evaluate` returns, and its assertions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import inf

from skillbench.evaluation.plans import arm_beside, side_effects_plan
from skillbench.leaderboard.reports.arm_comparison import (
    Comparison,
    Side,
    mismatch,
    regression,
    superiority,
)
from skillbench.leaderboard.runs.folder import DRIFT, bounds
from skillbench.leaderboard.runs.records import Record
from skillbench.leaderboard.runs.studies import drift_arm
from skillbench.leaderboard.stats.estimates import MIN_CLUSTERS, Estimate, as_divergence, estimate
from skillbench.leaderboard.stats.gate import Gate
from skillbench.leaderboard.stats.significance import LEVEL
from skillbench.studies.plan import Plan
from skillbench.tasks.inputs.errors import InputError
from skillbench.testing import baselines
from skillbench.testing.journal import Journal
from skillbench.testing.session import Session

__tracebackhide__ = True

STEERED = "steered"
"""What the records and the messages call the arm under test."""


class Result:
    def __init__(self, tested: Plan, limit: int | None, session: Session, journal: Journal) -> None:
        """Runs the one arm of `tested`. `limit` is the user's own, which also bounds the drift."""
        self._plan, self._limit, self._session = tested, limit, session
        self._controls: dict[str, Sequence[Record]] = {}
        run, (arm,) = session.run(tested), tested.arms
        self._info = run.info
        self.records = [replace(record, arm=STEERED) for record in run.records]
        self.metric = run.headline(arm)
        self.score = estimate(run.sample(arm, self.metric), bounds=bounds(self.metric))
        """The average over skills, with its 95% interval."""
        self._page = journal.add(self.metric, self.score)

    def __repr__(self) -> str:
        return f"<Result: {self.metric} {self.score}>"

    def assert_beats(
        self, control: "str | Result", *, margin: float = 0.0, metric: str | None = None
    ) -> Gate:
        """Fail unless the gain over a control, a prompt or another result is significant."""
        other = self._rival(control) if isinstance(control, Result) else self._control(control)
        ours = Side(STEERED, self.records)
        return self._require(superiority(ours, other, metric or self.metric, margin=margin))

    def assert_no_regression(
        self, *, margin: float = 0.0, detect: float | None = None, metric: str | None = None
    ) -> Gate:
        """Fail on a significant drop beyond `margin`, or if one of `detect` could go unseen.

        Under `--skillbench-save` the baseline is written first, so only too small a sample fails.
        """
        page = self._page
        if page.saving:
            baselines.save(page.baseline, self._info, self.records)
        remedy = "run this test with --skillbench-save, and commit the file"
        try:
            saved = baselines.load(page.baseline, self._info, self.records)
        except InputError as error:
            page.note({"metric": self.metric, "against": "baseline", "verdict": "FAILED"}, "")
            raise AssertionError(f"{error}\nTo make a new baseline, {remedy}.") from None
        sides = Side(STEERED, self.records), Side("baseline", saved)
        check = regression(*sides, metric or self.metric, margin=margin, detect=detect)
        advice = [f"If the change is meant, {remedy}."] if check.gate.p < LEVEL else []
        return self._require(check, advice, saved=page.saving)

    def assert_drift_below(self, nats: float) -> Estimate:
        """Fail unless the whole interval of the drift on everyday prompts is at most `nats`."""
        if not 0 <= nats < inf:
            raise InputError(f"the bound on drift is {nats:g}; give a finite number, zero or more")
        drift = self._drift
        enough = drift.clusters >= MIN_CLUSTERS
        self._page.note_bound(DRIFT, drift, nats, passed=enough and drift.high <= nats)
        if not enough:
            raise AssertionError(
                f"drift against {nats:g}. No verdict: a test needs {MIN_CLUSTERS} prompts, and "
                f"this sample has {drift.clusters}. Raise the limit."
            )
        if drift.high > nats:
            finding = "is above" if drift.low > nats else "is not shown to be below"
            raise AssertionError(
                f"The drift {finding} {nats:g}: {drift} nats a token, on {drift.items} everyday "
                "prompts."
            )
        return drift

    @cached_property
    def _drift(self) -> Estimate:
        everyday, arm = side_effects_plan(self._plan, self._limit), drift_arm("own")
        run = self._session.run(replace(everyday, arms={arm: everyday.arms[arm]}))
        return as_divergence(estimate(run.sample(arm, DRIFT), bounds=None))

    def _require(self, check: Comparison, advice: Sequence[str] = (), saved: bool = False) -> Gate:
        self._page.note_check(check, saved=saved)
        if not check.gate.passed:
            lines = "\n".join([*check.findings(), *advice])
            raise AssertionError(f"{check.metric} against {check.old.name}. {lines}")
        return check.gate

    def _control(self, name: str) -> Side:
        if name not in self._controls:
            plan = replace(self._plan, arms={name: arm_beside(self._plan, name)})
            self._controls[name] = self._session.run(plan).records
        return Side(name, self._controls[name])

    def _rival(self, other: "Result") -> Side:
        if cause := mismatch(self._info, other._info):
            raise InputError(f"the results are not comparable: {cause}; evaluate them alike")
        return Side(f"result{other._page.suffix or '.1'}", other.records)
