"""A maintainer's rerun: the checks of an entry that need its model."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache

from skillbench.engine import Backend, Cache, Engine
from skillbench.exchange.sources import locate
from skillbench.interventions.direction_set import DirectionSet
from skillbench.leaderboard.entries import RANKED, Entry, Mark
from skillbench.leaderboard.entries.claims import LLM_VERDICTS, executed_metrics
from skillbench.leaderboard.entries.contents import file_sha256
from skillbench.leaderboard.entries.entry import check_origins, within
from skillbench.leaderboard.entries.evidence import Check, agreement, carries_over, same_drift
from skillbench.leaderboard.entries.items import questions
from skillbench.leaderboard.entries.rules import judged_by_llm
from skillbench.leaderboard.entries.writer import without_paths
from skillbench.leaderboard.reports import findings
from skillbench.leaderboard.runs.folder import DIRECTIONS, Run
from skillbench.leaderboard.runs.records import Record, RunInfo, first_difference
from skillbench.models.spec import ModelSpec
from skillbench.studies.runner import Experiment
from skillbench.studies.trials import Trial, scored
from skillbench.submission.stored_runs import plan_of, setup_difference, with_its_judge
from skillbench.tasks.code.llm import ServerError
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suite import Scores
from skillbench.tasks.suites import find_suite

JUDGE_TOLERANCE = 0.05
"""An LLM does not always repeat its own verdict."""
_GONE = (404, 410)
"""How a server answers for a model that has been retired."""


@dataclass(frozen=True, kw_only=True)
class Rerun:
    model: ModelSpec
    """The maintainer names the model. An entry chooses only its revision and dtype."""
    size: int
    """How many responses of each run to generate again, and how many drifts to measure again."""
    seed: int
    fresh: int | None = None
    """Fresh items for each skill, if not as many as the run has."""
    tolerance: float | None = None
    batch_size: int | None = None


def rerun(entry: Entry, how: Rerun) -> tuple[list[Check], Mark | None]:
    """The checks of an entry from `verify`, and its mark if it passed every one."""
    checks, retired, responses = [], set(), 0
    with within(entry.name):
        for model in {run.info.setup.model for run in entry.ranked}:
            if model != without_paths(how.model.name):
                raise InputError(f"it ran on {model!r}; if you trust it, give it as --model")
        directions = _directions(entry)
        for run in entry.checked:
            setup = run.info.setup
            spec = replace(how.model, revision=setup.revision or "main", dtype=setup.dtype)
            cache = Cache(_backend(spec, how.batch_size))  # with no file, it holds only this rerun
            experiment = Experiment(plan_of(run.info, directions))
            here = experiment.describe(cache, spec.revision)
            _check_same(here, run.info)
            written = _trials(experiment, "response")
            sample = _sample(written, run, how)
            responses += len(sample)
            pairs = _pairs(run, experiment, cache, sample)
            of_run = agreement(run.info, pairs, how.tolerance, among=len(written))
            if drifts := _sample(_trials(experiment, "drift"), run, how):
                pairs = _pairs(run, experiment, cache, drifts)
                of_run.append(same_drift(run.info, pairs, how.tolerance))
            of_run += _tests_agree(run)
            try:
                of_run += _judge_agrees(run)
            except ServerError as error:
                if error.status not in _GONE:
                    raise
                retired.add(str(setup.judge))
                gone = f"{setup.judge} is no longer served, so only the structural verdicts count."
                of_run.append(Check(True, gone))
            if run.info.study in RANKED:
                of_run.append(_on_fresh_items(run, experiment, cache, how))
            checks += [replace(c, finding=f"{run.info.study}: {c.finding}") for c in of_run]
    mark = Mark(
        format_version=2 if retired else 1,
        entry=entry.name,
        sha256=entry.sha256,
        date=datetime.now(UTC).date().isoformat(),
        seed=how.seed,
        hardware=here.hardware,
        packages=here.packages,
        checks=tuple(check.finding for check in checks),
        responses=responses,
        retired=tuple(sorted(retired)) or None,
    )
    return checks, mark if all(check.passed for check in checks) else None


def _directions(entry: Entry) -> DirectionSet:
    """Only SkillBench's own format is read, since some other tools' files are pickles."""
    declared = entry.card.directions
    path = locate(declared.hub) if declared.hub else entry.folder / DIRECTIONS
    if file_sha256(path) != declared.sha256:
        raise InputError(f"{declared.hub or DIRECTIONS} is not the file that the card names")
    check_origins(entry, path)
    return DirectionSet.load(path)


@lru_cache(maxsize=1)
def _backend(spec: ModelSpec, batch_size: int | None) -> Backend:
    """The model is not trusted, since anyone can add a revision to it on the Hub."""
    return Engine(*spec.load(untrusted=True), batch_size=batch_size)


def _check_same(here: RunInfo, claimed: RunInfo) -> None:
    """The site shows the settings that a run says it resolved to, so they are checked too."""
    if difference := setup_difference(here, claimed) or first_difference(
        here.steering, claimed.steering, "steering"
    ):
        raise InputError(f"the rerun is not the {here.study} run that was submitted ({difference})")


def _trials(experiment: Experiment, measure: str) -> list[Trial]:
    """An arm such as `lora` is on no board, and is left out: its adapter is not in the entry."""
    arms = {n for n, a in experiment.plan.arms.items() if a.measure == measure and not a.external}
    return [trial for trial in experiment.trials if trial.arm in arms]


def _sample(trials: Sequence[Trial], run: Run, how: Rerun) -> list[Trial]:
    return random.Random(f"{how.seed} {run.info.study}").sample(trials, min(how.size, len(trials)))


def _pairs(
    run: Run, experiment: Experiment, cache: Cache, sample: Sequence[Trial]
) -> list[tuple[Record, Record]]:
    """Each trial's stored record and its new one, both scored alike whichever judge the run has."""
    docs, pairs = {trial.doc["id"]: trial.doc for trial in sample}, []
    for new in experiment.records(cache, sample):
        stored = run.by_item[new.arm][new.item]
        if stored.response is not None:
            stored = replace(stored, **scored(experiment.plan, docs[new.item], stored.response))
        pairs.append((stored, new))
    return pairs


def _tests_agree(run: Run) -> Iterator[Check]:
    execute, asked = find_suite(run.info.items.suite).execute, questions(run)
    if execute and (metrics := executed_metrics(run)):
        docs = [asked[record.item].doc for record in run.records]
        real = execute(docs, [record.response or "" for record in run.records])
        yield from (_confirmed(run, real, m, "the sandboxed tests", 0) for m in metrics)


def _judge_agrees(run: Run) -> Iterator[Check]:
    if judged_by_llm(run.info):
        real = [record.scores for record in with_its_judge(run).records]
        allowed = int(JUDGE_TOLERANCE * len(real))
        yield from (_confirmed(run, real, m, "the judge", allowed) for m in LLM_VERDICTS)


def _confirmed(run: Run, real: Sequence[Scores], metric: str, source: str, allowed: int) -> Check:
    pairs = zip(run.records, real, strict=True)
    wrong = sum(record.scores[metric] != scores[metric] for record, scores in pairs)
    return Check(
        wrong <= allowed,
        f"{metric} differs from {source} on {wrong} of {len(real):,} responses; {allowed} may.",
    )


def _on_fresh_items(run: Run, experiment: Experiment, cache: Cache, how: Rerun) -> Check:
    plan, arm = experiment.plan, RANKED[run.info.study].arm
    if "fresh" not in plan.suite.splits:
        return Check(True, "its items are fixed, so training on them was not checked.")
    choice = {"splits": ("fresh",), "seed": how.seed, "limit": how.fresh or plan.items.limit}
    fresh = replace(plan, items=plan.items.model_copy(update=choice)).narrowed([arm])
    gains = (findings.gain(each, arm, "base") for each in (run, Experiment(fresh).run(cache)))
    return carries_over(*gains)
