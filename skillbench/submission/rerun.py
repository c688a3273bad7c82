"""A maintainer's rerun: the checks of an entry that need its model."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache

from skillbench.engine import Engine
from skillbench.engine.cache import Cache
from skillbench.exchange.sources import locate
from skillbench.interventions.direction_set import DirectionSet
from skillbench.leaderboard.entries import RANKED, Entry, Mark
from skillbench.leaderboard.entries.claims import executed_metrics, self_reported, under_each_judge
from skillbench.leaderboard.entries.contents import file_sha256
from skillbench.leaderboard.entries.entry import check_origins, within
from skillbench.leaderboard.entries.evidence import Check, agreement, carries_over
from skillbench.leaderboard.entries.writer import without_paths
from skillbench.leaderboard.reports import findings
from skillbench.leaderboard.runs.folder import DIRECTIONS, Run
from skillbench.leaderboard.runs.records import RunInfo, first_difference
from skillbench.models.spec import ModelSpec
from skillbench.studies.runner import Experiment
from skillbench.submission.stored_runs import measured, plan_of, setup_difference
from skillbench.tasks.code.llm import ServerError
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import find_suite

JUDGE_TOLERANCE = 0.05
"""An LLM does not always repeat its own verdict."""
_GONE = (404, 410)


@dataclass(frozen=True, kw_only=True)
class Rerun:
    model: ModelSpec
    """The maintainer names it. An entry chooses only its revision and dtype."""
    size: int
    """Responses to regenerate, of each ranked run."""
    seed: int
    fresh: int | None = None
    """Fresh items for each skill, if not as many as the run has."""
    tolerance: float | None = None
    batch_size: int | None = None


def rerun(entry: Entry, how: Rerun) -> tuple[list[Check], Mark | None]:
    """What was found about an entry from `verify`, and its mark if every check passed."""
    checks, retired = [], set()
    with within(entry.name):
        for model in {run.info.setup.model for run in entry.ranked}:
            if model != without_paths(how.model.name):
                raise InputError(f"it ran on {model!r}; if you trust it, give it as --model")
        directions = _directions(entry)
        for run in entry.ranked:
            setup = run.info.setup
            spec = replace(how.model, revision=setup.revision or "main", dtype=setup.dtype)
            cache = Cache(_engine(spec, how.batch_size))  # with no file, it holds only this rerun
            experiment = Experiment(plan_of(run.info, directions))
            here = experiment.describe(cache, spec.revision)
            _check_same(here, run.info)
            try:
                confirmed = list(_confirmed(run))
            except ServerError as error:
                if error.status not in _GONE:
                    raise
                retired.add(str(setup.judge))
                gone = f"{setup.judge} is no longer served, so only the structural verdicts count."
                confirmed = [Check(True, gone), *_confirmed(under_each_judge(run)[-1])]
            run_checks = [
                *_regenerated(run, experiment, cache, how),
                *confirmed,
                _on_fresh_items(run, experiment, cache, how),
            ]
            checks += [replace(c, finding=f"{run.info.study}: {c.finding}") for c in run_checks]
    mark = Mark(
        format_version=2 if retired else 1,
        retired=tuple(sorted(retired)) or None,
        entry=entry.name,
        sha256=entry.sha256,
        date=datetime.now(UTC).date().isoformat(),
        seed=how.seed,
        responses=sum(min(how.size, run.info.size) for run in entry.ranked),
        hardware=here.hardware,
        packages=here.packages,
        checks=tuple(check.finding for check in checks),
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
def _engine(spec: ModelSpec, batch_size: int | None) -> Engine:
    """Anyone can add a revision to a model on the Hub."""
    return Engine(*spec.load(untrusted=True), batch_size=batch_size)


def _check_same(here: RunInfo, claimed: RunInfo) -> None:
    """The site shows the settings that a run says it resolved to, so they are checked too."""
    if difference := setup_difference(here, claimed) or first_difference(
        here.steering, claimed.steering, "steering"
    ):
        raise InputError(f"the rerun is not the {here.study} run that was submitted ({difference})")


def _regenerated(run: Run, experiment: Experiment, cache: Cache, how: Rerun) -> list[Check]:
    trials, dice = experiment.trials, random.Random(f"{how.seed} {run.info.study}")
    sample = dice.sample(trials, min(how.size, len(trials)))
    docs, score = {t.doc["id"]: t.doc for t in sample}, find_suite(run.info.items.suite).score
    submitted = {  # scored as the regenerated ones are, whichever judge the run has
        (r.item, r.arm): replace(r, **score(docs[r.item], r.response or ""))
        for r in run.records
        if r.item in docs
    }
    pairs = [(submitted[r.item, r.arm], r) for r in experiment.records(cache, sample)]
    return agreement(run.info, pairs, how.tolerance)


def _confirmed(run: Run) -> Iterator[Check]:
    executed = executed_metrics(run)
    ours = measured(run, execute=bool(executed))
    for metric in self_reported(run):
        pairs = zip(run.records, ours.records, strict=True)
        wrong = sum(claim.scores[metric] != real.scores[metric] for claim, real in pairs)
        allowed = 0 if metric in executed else int(JUDGE_TOLERANCE * len(run.records))
        how = "the sandboxed tests" if metric in executed else "the judge"
        yield Check(
            wrong <= allowed,
            f"{metric} differs from {how} on {wrong} of {len(run.records):,} responses; "
            f"{allowed} may.",
        )


def _on_fresh_items(run: Run, experiment: Experiment, cache: Cache, how: Rerun) -> Check:
    plan, arm = experiment.plan, RANKED[run.info.study].arm
    if not find_suite(plan.items.suite).seeded:
        return Check(True, "its items are fixed, so training on them was not checked.")
    choice = {"seed": how.seed, "limit": how.fresh or plan.items.limit}
    fresh = replace(plan, items=plan.items.model_copy(update=choice)).narrowed([arm])
    gains = (findings.gain(each, arm, "base") for each in (run, Experiment(fresh).run(cache)))
    return carries_over(*gains)
