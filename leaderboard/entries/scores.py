"""Scores from responses alone."""

import os
from dataclasses import replace
from functools import lru_cache

from skillbench.leaderboard.entries.claims import DERIVED, claimed
from skillbench.leaderboard.entries.entry import Entry, load_entry, within
from skillbench.leaderboard.entries.items import Question, questions
from skillbench.leaderboard.entries.prompt_choice import check_choice, prompt_choice
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Record
from skillbench.tasks.suites import Result, find_suite


def verify(folder: str | os.PathLike[str]) -> Entry:
    """The entry, with every record made again from its item and its response.

    Only the metrics that `claimed` names are taken from the entry.
    """
    entry = load_entry(folder)
    with within(entry.name):
        check_prompt_choices(entry)
        return replace(entry, runs=tuple(map(_rescored, entry.runs)))


def check_prompt_choices(entry: Entry) -> None:
    for run in entry.checked:
        if validation := prompt_choice(run.info, entry.runs):
            check_choice(run.info, _rescored(validation))


def results(run: Run, arm: str) -> dict[str, Result]:
    """The result for each item under one arm of a loaded entry's run."""
    asked, records = questions(run), run.by_item[arm]
    score = _score if run.info.arms[arm].steers else _score_once
    scored = {item: score(asked[item], r.response) for item, r in records.items()}
    if claims := claimed(run, arm):
        made = find_suite(run.info.items.suite).executed_metrics
        for item, record in records.items():
            scores = scored[item]["scores"] | {metric: record.scores[metric] for metric in claims}
            if record.response is not None:
                scores |= {metric: DERIVED[metric](scores) for metric in made if metric in DERIVED}
            scored[item] = scored[item] | {"scores": scores}
    return scored


def _rescored(run: Run) -> Run:
    asked, scored = questions(run), {arm: results(run, arm) for arm in run.info.arms}
    records = [
        Record.of(
            asked[r.item].doc,
            r.arm,
            draw=asked[r.item].draw if run.info.arms[r.arm].random else None,
            response=r.response,
            tokens=r.tokens,
            ending=r.ending,
            **scored[r.arm][r.item],
        )
        for r in run.records
    ]
    return Run(run.info, records)


def _score(question: Question, response: str | None) -> Result:
    return {"scores": {}} if response is None else question.suite.score(question.doc, response)


_score_once = lru_cache(maxsize=2**16)(_score)
"""Entries share unsteered responses. Remembering steered ones would cost more than it saves."""
