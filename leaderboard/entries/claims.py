"""The few values that cannot be computed from a response, and so are taken from the submission."""

from skillbench.leaderboard.entries.rules import judged_by_llm
from skillbench.leaderboard.runs.folder import LIKELIHOOD, Run
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import find_suite

PASSED = "passed"
LLM_VERDICTS = ("match", "opposite")


def self_reported(run: Run) -> tuple[str, ...]:
    """The metrics that only running code or asking an LLM can confirm, as a rerun does."""
    executed = run.info.setup.judge and any(PASSED in record.scores for record in run.records)
    return (PASSED,) * bool(executed) + LLM_VERDICTS * judged_by_llm(run.info)


def claimed(run: Run, arm: str) -> tuple[str, ...]:
    return (LIKELIHOOD,) if run.info.arms[arm].measure == "likelihood" else self_reported(run)


def check_claims(run: Run) -> None:
    for arm, records in run.by_arm.items():
        for metric in claimed(run, arm):
            for record in records:
                value = record.scores.get(metric)
                if value is None or (metric != LIKELIHOOD and value not in (0, 1)):
                    raise InputError(
                        f"{record.item} has no valid {metric} under {arm}; run it again"
                    )


def under_each_judge(run: Run) -> list[Run]:
    """A run that an LLM judged counts under its suite's own judge too, which is never retired."""
    if not judged_by_llm(run.info):
        return [run]
    setup = run.info.setup.model_copy(update={"judge": find_suite(run.info.items.suite).judge})
    return [run, Run(run.info.model_copy(update={"setup": setup}), run.records)]
