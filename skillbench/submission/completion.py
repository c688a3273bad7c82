"""Running what a pending run lacks, after taking what the board already has."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial

from skillbench.engine import Backend
from skillbench.engine.cache import Cache
from skillbench.leaderboard.entries import RANKED
from skillbench.leaderboard.entries.neighbours import Neighbours
from skillbench.leaderboard.entries.writer import without_paths
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Record, RunInfo
from skillbench.models.spec import ModelSpec, choose_device
from skillbench.submission.pending import PendingRun, loan
from skillbench.submission.stored_runs import measured, setup_difference
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import response_cache
from skillbench.tasks.suites import find_suite


def _joining(spec: ModelSpec, protocol: str, neighbours: Neighbours) -> ModelSpec:
    """Settle the dtype `auto`: that of most such runs on the leaderboard, or float32 on a CPU."""
    if spec.dtype != "auto":
        return spec
    dtypes = Counter(
        info.setup.dtype
        for infos in neighbours.infos.values()
        for info in infos
        if info.study in RANKED
        and (info.setup.model, info.setup.protocol) == (without_paths(spec.name), protocol)
    )
    if dtypes:
        return replace(spec, dtype=dtypes.most_common(1)[0][0])
    return replace(spec, dtype="float32") if choose_device(spec.device).type == "cpu" else spec


def _lenders(info: RunInfo, neighbours: Neighbours) -> Iterator[Run]:
    """Only marked entries lend, or one forgery would fail every entry that came after it."""
    for entry in neighbours.marked(partial(_same_model, info)):
        yield from (run for run in entry.ranked if _same_model(info, run.info))


def complete(
    runs: Iterable[PendingRun],
    spec: ModelSpec,
    load: Callable[[ModelSpec], Backend],
    neighbours: Neighbours,
    command: str,
) -> Iterator[Run]:
    """A run that was begun keeps its revision and dtype. A model is loaded only if needed."""
    cached = lru_cache(maxsize=1)(lambda s: Cache(load(s), response_cache()))
    for pending in runs:
        if setup := pending.begun and pending.begun.setup:
            settled = replace(spec, revision=setup.revision or "main", dtype=setup.dtype)
        else:
            settled = _joining(spec, pending.experiment.plan.protocol.name, neighbours)
        yield _complete(pending, cached(settled), neighbours, settled.revision, command)


def _complete(
    pending: PendingRun, cache: Cache, neighbours: Neighbours, revision: str, command: str
) -> Run:
    experiment = pending.experiment
    info = experiment.describe(cache, revision).model_copy(update={"command": command})
    if pending.begun and (difference := setup_difference(info, pending.begun)):
        raise InputError(
            f"the missing arms would not match the {info.study} run ({difference}); "
            "give the --model that it ran on"
        )
    have = {(record.item, record.arm): record for record in pending.records}
    unsteered = {(t.doc["id"], t.arm) for t in experiment.trials if not t.steering}
    lenders = _lenders(info, neighbours)
    while unsteered - have.keys() and (lender := next(lenders, None)):
        have = {(record.item, record.arm): record for record in loan(lender, info)} | have
    rest = [trial for trial in experiment.trials if (trial.doc["id"], trial.arm) not in have]
    have |= {(record.item, record.arm): record for record in experiment.records(cache, rest)}

    score, records = find_suite(info.items.suite).score, []
    for trial in experiment.trials:  # whoever lent a record, only its response is taken
        old = have[trial.doc["id"], trial.arm]
        kept = {name: getattr(old, name) for name in ("response", "tokens", "ending")}
        result = score(trial.doc, kept["response"])
        records.append(Record.of(trial.doc, trial.arm, draw=trial.draw, **kept, **result))
    return measured(Run(info, records), execute=pending.execute)


def _same_model(ours: RunInfo, theirs: RunInfo) -> bool:
    """A local model has no revision, and many are saved under one name."""
    alike = not setup_difference(ours, theirs)
    return alike and (ours.setup.revision is not None or ours.weights == theirs.weights)
