"""What `evaluate` returns, and the two assertions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from skillbench.leaderboard.reports.arm_comparison import (
    Comparison,
    Side,
    headline,
    mismatch,
    regression,
    superiority,
)
from skillbench.leaderboard.runs.folder import Run, bounds
from skillbench.leaderboard.runs.records import Record
from skillbench.leaderboard.stats.estimates import estimate
from skillbench.leaderboard.stats.gate import Gate
from skillbench.leaderboard.stats.significance import LEVEL
from skillbench.studies.plan import Plan
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.testing import baselines
from skillbench.testing.journal import Journal
from skillbench.testing.session import Session

__tracebackhide__ = True

STEERED = "steered"

_UNSTEERED: dict[str, Any] = {"select": None, "settings": {}}
_CONTROLS: dict[str, dict[str, Any]] = {
    "base": _UNSTEERED,
    "random": {"random": True},
    "flipped": {"flipped": True},
    "other": {"select": "other"},
    "txt_c": _UNSTEERED | {"prompt": "txt_c"},
    "txt_cot": _UNSTEERED | {"prompt": "txt_cot"},
}
"""How each differs from the steered arm."""


class Result:
    def __init__(self, plan: Plan, run: Run, session: Session, journal: Journal) -> None:
        self._plan, self._info, self._session = plan, run.info, session
        self._controls: dict[str, Sequence[Record]] = {}
        self.records = run.records
        self.metric = headline(run.info, STEERED)
        self.score = estimate(run.sample(STEERED, self.metric), bounds=bounds(self.metric))
        """The average over skills, with its 95% interval."""
        self._entry = journal.add(self.metric, self.score)

    def __repr__(self) -> str:
        return f"<Result: {self.metric} {self.score}>"

    def assert_beats(
        self, control: "str | Result", *, margin: float = 0.0, metric: str | None = None
    ) -> Gate:
        """Fail unless the gain over a control, or over another result, is significant."""
        other = self._rival(control) if isinstance(control, Result) else self._control(control)
        ours = Side(STEERED, self.records)
        return self._require(superiority(ours, other, metric or self.metric, margin=margin))

    def assert_no_regression(
        self, *, margin: float = 0.0, detect: float | None = None, metric: str | None = None
    ) -> Gate:
        """Fail on a significant drop beyond `margin`, or if one of `detect` could go unseen.

        Under `--skillbench-save` the baseline is written first, so only too small a sample fails.
        """
        entry = self._entry
        if entry.saving:
            baselines.save(entry.baseline, self._info, self.records)
        remedy = "run this test with --skillbench-save, and commit the file"
        try:
            saved = baselines.load(entry.baseline, self._info, self.records)
        except InputError as error:
            entry.note({"metric": self.metric, "against": "baseline", "verdict": "FAILED"}, "")
            raise AssertionError(f"{error}\nTo make a new baseline, {remedy}.") from None
        sides = Side(STEERED, self.records), Side("baseline", saved)
        check = regression(*sides, metric or self.metric, margin=margin, detect=detect)
        advice = [f"If the change is meant, {remedy}."] if check.gate.p < LEVEL else []
        return self._require(check, advice, saved=entry.saving)

    def _require(self, check: Comparison, advice: Sequence[str] = (), saved: bool = False) -> Gate:
        self._entry.note_check(check, saved=saved)
        if not check.gate.passed:
            lines = "\n".join([*check.findings(), *advice])
            raise AssertionError(f"{check.metric} against {check.old.name}. {lines}")
        return check.gate

    def _control(self, name: str) -> Side:
        if name not in _CONTROLS:
            raise unknown("control", name, _CONTROLS)
        if self._plan.directions is None and _CONTROLS[name].get("select", name):
            raise InputError(
                f"a context manager has no vector whose length and blocks the control {name!r} "
                "could copy; compare with 'base', or with the result of a control of your own"
            )
        if name not in self._controls:
            arm = self._plan.arms[STEERED].model_copy(update=_CONTROLS[name])
            self._controls[name] = self._session.run(replace(self._plan, arms={name: arm})).records
        return Side(name, self._controls[name])

    def _rival(self, other: "Result") -> Side:
        if found := mismatch(self._info, other._info):
            raise InputError(f"the results are not comparable: {found}; evaluate them alike")
        return Side(f"result{other._entry.suffix or '.1'}", other.records)
