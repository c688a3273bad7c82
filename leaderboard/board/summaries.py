"""All that the boards need of an entry, in a few kilobytes, and its texts apart from that."""

import hashlib
import json
import zlib
from base64 import b64encode
from collections.abc import Iterator, Sequence

from skillbench.leaderboard.board.tracks import TRACKS, role
from skillbench.leaderboard.entries import RANKED, Card, Entry
from skillbench.leaderboard.entries.items import questions
from skillbench.leaderboard.records import Record, RunInfo, Stored
from skillbench.leaderboard.runs import Run
from skillbench.leaderboard.variance import codes
from skillbench.tasks.suites import Doc

Texts = dict[str, str]
"""Lists of questions or responses, as deflated JSON in base64, each under its hash."""

_METRICS = {metric for track in TRACKS for metric in (track.metric, *track.also)}
_ROLES = {name for t in TRACKS for name in ("base", *t.prompts, t.steered, t.random)}


class Sheet(Stored):
    """One arm's results on one skill's items, in the suite's order."""

    scores: dict[str, str]
    """For each metric, a 0 or a 1 for each item."""
    clusters: tuple[int, ...]
    draws: tuple[int | None, ...] | None = None
    questions: str | None = None
    responses: str | None = None
    """Keys among the entry's `Texts`. Only base and steered arms keep theirs."""


class Series(Stored):
    """One arm of one run."""

    run: int
    role: str
    sheets: dict[str, Sheet]


class Summary(Stored):
    name: str
    sha256: str
    card: Card
    runs: list[RunInfo]
    series: list[Series]


def summarise(entry: Entry) -> tuple[Summary, Texts]:
    """Of a verified entry, whose ranked runs have the arms that their names say."""
    texts: Texts = {}
    series = [
        Series(run=number, role=part, sheets=dict(_sheets(run, arm, texts)))
        for number, run in enumerate(entry.runs)
        if run.info.study in RANKED
        for arm in run.info.arms
        if (part := role(run.info.study, arm)) in _ROLES
    ]
    runs = [run.info for run in entry.runs]
    summary = Summary(
        name=entry.name, sha256=entry.sha256, card=entry.card, runs=runs, series=series
    )
    return summary, texts


def _sheets(run: Run, arm: str, texts: Texts) -> Iterator[tuple[str, Sheet]]:
    by_item, steered = {r.item: r for r in run.by_arm[arm]}, arm == RANKED[run.info.study].arm
    by_skill: dict[str, list[Doc]] = {}
    for question in questions(run).values():
        by_skill.setdefault(question.doc["skill"], []).append(question.doc)
    for skill, docs in by_skill.items():
        records, kept = [by_item[doc["id"]] for doc in docs], {}
        if steered:
            kept["questions"] = _keep([(d["question"], d.get("answer")) for d in docs], texts)
        if steered or arm == "base":
            kept["responses"] = _keep([(r.response, r.extracted, r.ending) for r in records], texts)
        clusters = tuple(codes(record.fact for record in records).tolist())
        draws = tuple(record.draw for record in records) if arm == "random" else None
        yield skill, Sheet(scores=_scores(records), clusters=clusters, draws=draws, **kept)


def _scores(records: Sequence[Record]) -> dict[str, str]:
    metrics = (metric for metric in records[0].scores if metric in _METRICS)
    return {m: "".join(["1" if r.scores[m] else "0" for r in records]) for m in metrics}


def _keep(rows: object, texts: Texts) -> str:
    content = json.dumps(rows).encode()
    key = hashlib.sha256(content).hexdigest()[:32]
    if key not in texts:
        texts[key] = b64encode(zlib.compress(content, 1)).decode()
    return key
