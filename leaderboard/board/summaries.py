"""All that the boards need of an entry, in a few kilobytes, and its texts apart from that."""

import hashlib
import zlib
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic_core import to_json

from skillbench.leaderboard.board.tracks import TRACKS, role
from skillbench.leaderboard.entries import RANKED, Card, Entry
from skillbench.leaderboard.entries.claims import under_each_judge
from skillbench.leaderboard.entries.flags import Footprint, footprint
from skillbench.leaderboard.entries.items import Question, questions_of
from skillbench.leaderboard.entries.scores import results
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Items, RunInfo, Stored
from skillbench.leaderboard.stats.variance import codes

Texts = dict[str, str]
"""Lists of questions or responses, as deflated JSON in base64, each under its hash."""

_Rows = tuple[tuple[str | None, ...], ...]
_METRICS = {metric for track in TRACKS for metric in (track.metric, *track.also)}
_ROLES = {name for t in TRACKS for name in ("base", *t.prompts, t.steered, t.random)}


class Sheet(NamedTuple):
    """One arm's results on one skill's items, in the suite's order."""

    scores: dict[str, tuple[int | float, ...]]
    """For each metric, each item's score from 0 to 1."""
    clusters: tuple[int, ...]
    draws: tuple[int | None, ...] | None = None
    questions: str | None = None
    responses: str | None = None
    """Keys among the entry's `Texts`. Only base and steered arms keep theirs."""


class Series(Stored):
    """One arm of one run."""

    run: int
    judge: str | None
    role: str
    sheets: dict[str, Sheet]


class Summary(Stored):
    name: str
    sha256: str
    card: Card
    runs: list[RunInfo]
    series: list[Series]
    footprint: Footprint


def summarise(entry: Entry) -> tuple[Summary, Texts]:
    """Score again the arms of a loaded entry that a board shows, and skip the others."""
    texts: Texts = {}
    series = [
        Series(
            run=number, judge=run.info.setup.judge, role=part, sheets=dict(_sheets(run, arm, texts))
        )
        for number, stored in enumerate(entry.runs)
        if stored.info.study in RANKED
        for run in under_each_judge(stored)
        for arm in run.info.arms
        if (part := role(run.info.study, arm)) in _ROLES
    ]
    runs = [run.info for run in entry.runs]
    summary = Summary(
        name=entry.name,
        sha256=entry.sha256,
        card=entry.card,
        runs=runs,
        series=series,
        footprint=footprint(entry),
    )
    return summary, texts


def _sheets(run: Run, arm: str, texts: Texts) -> Iterator[tuple[str, Sheet]]:
    records, scored = run.by_item[arm], results(run, arm)
    for skill, blank in _blanks(run.info.items, run.info.items_sha256).items():
        scores = [scored[item]["scores"] for item in blank.items]
        sheet: dict[str, Any] = {"clusters": blank.clusters, "scores": _by_metric(scores)}
        if arm == "random":
            sheet["draws"] = blank.draws
        if arm == RANKED[run.info.study].arm:
            sheet["questions"] = _keep(blank.questions, texts)
        if arm in ("base", RANKED[run.info.study].arm):
            rows = [
                (records[item].response, scored[item].get("extracted"), records[item].ending)
                for item in blank.items
            ]
            sheet["responses"] = _keep(tuple(rows), texts)
        yield skill, Sheet(**sheet)


class _Blank(NamedTuple):
    """What every sheet of a skill has in common."""

    items: list[str]
    clusters: tuple[int, ...]
    draws: tuple[int, ...]
    questions: _Rows


@lru_cache(maxsize=64)
def _blanks(items: Items, sha256: str) -> dict[str, _Blank]:
    by_skill: dict[str, list[Question]] = {}
    for question in questions_of(items, sha256).values():
        by_skill.setdefault(question.doc["skill"], []).append(question)
    return {
        skill: _Blank(
            [q.doc["id"] for q in asked],
            tuple(codes(q.doc["fact"] for q in asked).tolist()),
            tuple(q.draw for q in asked),
            tuple((q.doc["question"], q.doc.get("answer")) for q in asked),
        )
        for skill, asked in by_skill.items()
    }


def _by_metric(scores: Sequence[Mapping[str, float]]) -> dict[str, tuple[float, ...]]:
    return {m: tuple([each[m] for each in scores]) for m in scores[0] if m in _METRICS}


def _keep(rows: _Rows, texts: Texts) -> str:
    key, texts[key] = _packed(rows)
    return key


@lru_cache(maxsize=2**10)
def _packed(rows: _Rows) -> tuple[str, str]:
    content = to_json(rows)
    return hashlib.sha256(content).hexdigest()[:32], b64encode(zlib.compress(content, 1)).decode()
