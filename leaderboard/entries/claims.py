"""The few scores that cannot be computed from a response, and so are taken from the entry."""

from math import inf

from skillbench.leaderboard.entries.rules import judged_by_llm
from skillbench.leaderboard.runs.folder import DRIFT, LIKELIHOOD, MEASURED, Run
from skillbench.tasks.code.metrics import solved_as_asked
from skillbench.tasks.code.suite import SOLVED
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import find_suite

LLM_VERDICTS = ("match", "opposite")
DERIVED = {SOLVED: solved_as_asked}
"""Metrics that follow from a claimed score and a computed one. Their own claims are not read."""
_RANGES = {LIKELIHOOD: (-inf, inf), DRIFT: (-1e-3, 1e3)}
"""Of the claims that are not shares. Rounding can take a drift a little below zero."""


def executed_metrics(run: Run) -> tuple[str, ...]:
    """The metrics that come from running the responses' code, if the run did so or had to."""
    suite = find_suite(run.info.items.suite)
    return tuple(
        metric
        for metric in suite.executed_metrics
        if metric not in DERIVED
        and (suite.metric in suite.executed_metrics or any(metric in r.scores for r in run.records))
    )


def self_reported(run: Run) -> tuple[str, ...]:
    """The metrics that only running code or asking an LLM can confirm, as a rerun does."""
    return executed_metrics(run) + LLM_VERDICTS * judged_by_llm(run.info)


def claimed(run: Run, arm: str) -> tuple[str, ...]:
    measured = MEASURED.get(run.info.arms[arm].measure)
    return (measured,) if measured else self_reported(run)


def check_claims(run: Run) -> None:
    for arm, records in run.by_arm.items():
        for metric in claimed(run, arm):
            low, high = _RANGES.get(metric, (0, 1))
            for record in records:
                value = record.scores.get(metric)
                if value is None or not low <= value <= high:
                    raise InputError(
                        f"{record.item} has no valid {metric} under {arm}; run it again"
                    )


def under_each_judge(run: Run) -> list[Run]:
    """A run that an LLM judged counts under its suite's own judge too, which is never retired."""
    if not judged_by_llm(run.info):
        return [run]
    setup = run.info.setup.model_copy(update={"judge": find_suite(run.info.items.suite).judge})
    return [run, Run(run.info.model_copy(update={"setup": setup}), run.records)]
