"""The few scores that cannot be computed from a response, and so are taken from the entry."""

from skillbench.leaderboard.entries.rules import judged_by_llm
from skillbench.leaderboard.runs.folder import MEASURED, Run, bounds
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import find_suite

LLM_VERDICTS = ("match", "opposite")


def executed_metrics(run: Run) -> tuple[str, ...]:
    """The metrics that come from running the responses' code, if the run did so."""
    metrics = find_suite(run.info.items.suite).executed_metrics
    return tuple(m for m in metrics if any(m in record.scores for record in run.records))


def self_reported(run: Run) -> tuple[str, ...]:
    """The metrics that only running code or asking an LLM can confirm, as a rerun does."""
    return executed_metrics(run) + LLM_VERDICTS * judged_by_llm(run.info)


def claimed(run: Run, arm: str) -> tuple[str, ...]:
    measured = MEASURED.get(run.info.arms[arm].measure)
    return (measured,) if measured else self_reported(run)


def check_claims(run: Run) -> None:
    for arm, records in run.by_arm.items():
        for metric in claimed(run, arm):
            for record in records:
                value = record.scores.get(metric)
                if value is None or (bounds(metric) and not 0 <= value <= 1):
                    raise InputError(
                        f"{record.item} has no valid {metric} under {arm}; run it again"
                    )


def under_each_judge(run: Run) -> list[Run]:
    """A run that an LLM judged counts under its suite's own judge too, which is never retired."""
    if not judged_by_llm(run.info):
        return [run]
    setup = run.info.setup.model_copy(update={"judge": find_suite(run.info.items.suite).judge})
    return [run, Run(run.info.model_copy(update={"setup": setup}), run.records)]
