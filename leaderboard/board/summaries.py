"""All that the boards need of an entry, in a few kilobytes, and its texts apart from that."""

import hashlib
import zlib
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from pydantic import Field
from pydantic_core import to_json

from skillbench.leaderboard.board.tracks import TRACKS, role
from skillbench.leaderboard.entries import RANKED, Card, Entry
from skillbench.leaderboard.entries.claims import under_each_judge
from skillbench.leaderboard.entries.entry import parameters_of, within
from skillbench.leaderboard.entries.flags import Footprint, footprint
from skillbench.leaderboard.entries.items import Question, questions_of
from skillbench.leaderboard.entries.scores import check_prompt_choices, results
from skillbench.leaderboard.runs.companions import SIDE_EFFECTS, companions
from skillbench.leaderboard.runs.controls import BEST, is_version_1, prompt_arm
from skillbench.leaderboard.runs.folder import DRIFT, Run
from skillbench.leaderboard.runs.records import Arm, Items, RunInfo, Stored
from skillbench.leaderboard.runs.studies import drift_arm
from skillbench.leaderboard.stats.variance import codes
from skillbench.tasks.suites import SUITES

Texts = dict[str, str]
"""Lists of responses, as deflated JSON in base64, each under its hash."""

_Rows = tuple[tuple[str | None, ...], ...]
_METRICS = {DRIFT, "opposite", "parsed", *(m for t in TRACKS for m in (t.metric, *t.also))}
"""The boards' columns, and what tells the site which approach a response took."""
_UNSTEERED = {name for track in TRACKS for name in ("base", *track.prompts)}


class Sheet(NamedTuple):
    """One arm's results on one skill's items, in the suite's order."""

    scores: dict[str, tuple[int | float, ...]]
    """For each metric, each item's score: from 0 to 1, or a drift in nats."""
    clusters: tuple[int, ...]
    draws: tuple[int | None, ...] | None = None
    responses: str | None = None
    """A key among the entry's `Texts`. Only base and steered arms keep theirs."""
    style: str | None = None
    """Which prompt the best one is."""
    chosen_on: int = 0
    """On how many skills' validation items that prompt was the best."""
    version_1: bool = False
    """Whether it is a control that is not matched to the direction."""


class Series(Stored):
    """One arm of one run."""

    run: int
    judge: str | None
    role: str
    sheets: dict[str, Sheet]
    beside: dict[str, dict[str, Sheet]] = Field(default_factory=dict)
    """The controls and companions of a steered arm, such as `random` or `harder base`."""


class Summary(Stored):
    name: str
    sha256: str
    card: Card
    runs: list[RunInfo]
    series: list[Series]
    footprint: Footprint
    operation: str
    """How its directions edit a hidden state, or a list if they do so in several ways."""
    parameters: int | None
    """The size of one direction."""


def summarise(entry: Entry) -> tuple[Summary, Texts]:
    """Score again the arms of a loaded entry that a board shows, and skip the others."""
    texts: Texts = {}
    with within(entry.name):
        check_prompt_choices(entry)
    series = [
        each
        for number, stored in enumerate(entry.runs)
        if stored.info.study in RANKED
        for run in under_each_judge(stored)
        for each in _series(number, run, companions(stored.info, entry.runs), texts)
    ]
    summary = Summary(
        name=entry.name,
        sha256=entry.sha256,
        card=entry.card,
        runs=[run.info for run in entry.runs],
        series=series,
        footprint=footprint(entry),
        operation=", ".join(sorted(entry.operations)),
        parameters=parameters_of(entry),
    )
    return summary, texts


def _series(number: int, run: Run, audit: Mapping[str, Run], texts: Texts) -> Iterator[Series]:
    info, steered = run.info, RANKED[run.info.study].arm
    beside = {arm: _sheets(run, arm) for arm in info.arms if arm in ("random", "other")}
    for study, companion in audit.items():
        arms = map(drift_arm, ("own", "random")) if study == SIDE_EFFECTS else ("own", "base")
        shown = (arm for arm in arms if arm in companion.info.arms)
        beside |= {f"{study} {arm}": _sheets(companion, arm) for arm in shown}
    roles = {arm: _sheets(run, arm, texts) for arm in info.arms if arm in _UNSTEERED}
    if best := prompt_arm(info):
        roles["prompt"] = _with_styles(_sheets(run, best), info.arms[best], info.items)
    about = Series(run=number, judge=info.setup.judge, role="", sheets={})
    for name, sheets in roles.items():
        yield about.model_copy(update={"role": name, "sheets": sheets})
    own = {"role": role(info.study), "sheets": _sheets(run, steered, texts), "beside": beside}
    yield about.model_copy(update=own)


def _sheets(run: Run, arm: str, texts: Texts | None = None) -> dict[str, Sheet]:
    """With `texts`, the base and steered responses are kept there."""
    definition, records, scored = run.info.arms[arm], run.by_item[arm], results(run, arm)
    sheets = {}
    for skill, blank in _blanks(run.info.items, run.info.items_sha256).items():
        sheet = Sheet(
            _by_metric([scored[item]["scores"] for item in blank.items]),
            blank.clusters,
            blank.draws if definition.random else None,
            version_1=is_version_1(definition),
        )
        if texts is not None and (arm == "base" or definition.steers):
            rows = tuple(
                (records[item].response, scored[item].get("extracted"), records[item].ending)
                for item in blank.items
            )
            sheet = sheet._replace(responses=_keep(rows, texts))
        sheets[skill] = sheet
    return sheets


def _with_styles(sheets: Mapping[str, Sheet], arm: Arm, items: Items) -> dict[str, Sheet]:
    groups = SUITES[items.suite].groups.values() if arm.prompt == BEST else ()
    sizes = {skill: len(set(group) & set(items.skills)) for group in groups for skill in group}
    return {
        skill: sheet._replace(style=arm.style(skill), chosen_on=sizes.get(skill, 0))
        for skill, sheet in sheets.items()
    }


class _Blank(NamedTuple):
    """What every sheet of a skill has in common."""

    items: list[str]
    clusters: tuple[int, ...]
    draws: tuple[int, ...]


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
