"""Scores from responses alone. Entries share their controls, so each response is scored once."""

import os
from dataclasses import replace
from functools import lru_cache
from typing import Any

from skillbench.leaderboard.entries.items import Question, questions
from skillbench.leaderboard.entries.loading import Entry, load_entry, within
from skillbench.leaderboard.entries.rules import judged_by_llm
from skillbench.leaderboard.records import Record
from skillbench.leaderboard.runs import LIKELIHOOD, Run
from skillbench.tasks.errors import InputError
from skillbench.tasks.suites import Result

PASSED = "passed"
LLM_VERDICTS = ("match", "opposite")


def verify(folder: str | os.PathLike[str]) -> Entry:
    """The entry, with every record made again from its item and its response.

    Only the metrics that `self_reported` names are taken from the submission.
    """
    entry = load_entry(folder)
    with within(entry.name):
        return replace(entry, runs=tuple(map(_rescored, entry.runs)))


def self_reported(run: Run) -> tuple[str, ...]:
    """The metrics that only running code or asking an LLM can confirm, as a rerun does."""
    executed = run.info.setup.judge and any(PASSED in record.scores for record in run.records)
    return (PASSED,) * bool(executed) + LLM_VERDICTS * judged_by_llm(run.info)


def _rescored(run: Run) -> Run:
    asked, taken, records = questions(run), self_reported(run), []
    drawn = {name for name, arm in run.info.arms.items() if arm.random}
    for r in run.records:
        metrics = (LIKELIHOOD,) if r.response is None else taken
        claims = tuple((metric, _claim(r, metric)) for metric in metrics) if metrics else ()
        records.append(
            _record(asked[r.item], r.arm, r.arm in drawn, r.response, r.tokens, r.ending, claims)
        )
    return Run(run.info, records)


def _claim(record: Record, metric: str) -> float:
    value = record.scores.get(metric)
    if value is None or (metric != LIKELIHOOD and value not in (0, 1)):
        raise InputError(f"{record.item} has no valid {metric} under {record.arm}; run it again")
    return value


@lru_cache(maxsize=2**16)
def _record(
    question: Question,
    arm: str,
    drawn: bool,
    response: str | None,
    tokens: int | None,
    ending: str | None,
    claims: tuple[tuple[str, float], ...],
) -> Record:
    result: dict[str, Any] = {"scores": {}} if response is None else _score(question, response)
    return Record.of(
        question.doc,
        arm,
        draw=question.draw if drawn else None,
        response=response,
        tokens=tokens,
        ending=ending,
        extracted=result.get("extracted"),
        scores=result["scores"] | dict(claims),
    )


@lru_cache(maxsize=2**16)
def _score(question: Question, response: str) -> Result:
    return question.suite.score(question.doc, response)
