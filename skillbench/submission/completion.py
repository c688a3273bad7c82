"""Running what an entry lacks, after taking the unsteered responses that are there already."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from skillbench.engine import Backend, Cache
from skillbench.interventions.direction_set import DirectionSet
from skillbench.leaderboard.entries import RANKED
from skillbench.leaderboard.entries.neighbours import Neighbours
from skillbench.leaderboard.entries.writer import without_paths
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Record, RunInfo, weights_differ
from skillbench.models.spec import ModelSpec, choose_device
from skillbench.studies.runner import Experiment
from skillbench.studies.trials import scored
from skillbench.submission.loans import is_shared, loans, marked_lenders
from skillbench.submission.missing_runs import PendingRun, missing_companions
from skillbench.submission.stored_runs import plan_of, setup_difference, with_its_judge
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import response_cache

_Kept = dict[tuple[str, str], Record]
"""By item and arm."""


class Completion:
    """Makes an entry's runs. A model is loaded only when one of them needs it.

    The `given` runs lend their unsteered responses, and so do the marked `neighbours`.
    """

    def __init__(
        self,
        spec: ModelSpec,
        load: Callable[[ModelSpec], Backend],
        neighbours: Neighbours,
        given: Sequence[Run],
        command: str,
    ) -> None:
        self._spec, self._neighbours, self._given, self._command = spec, neighbours, given, command
        self._cache = lru_cache(maxsize=1)(lambda spec: Cache(load(spec), response_cache()))

    def complete(self, pending: PendingRun) -> Run:
        """The finished run, with the validation run that chose its prompt as a part."""
        experiment, begun = pending.experiment, pending.begun
        if begun:
            return self._run(experiment, self._spec_of(begun.info, experiment), begun.records)
        protocol = experiment.plan.protocol.name
        return self._run(experiment, _joining(self._spec, protocol, self._neighbours))

    def audited(self, runs: Sequence[Run], directions: DirectionSet) -> list[Run]:
        """The runs, and after them those that their audits lack."""
        runs = list(runs)
        for ranked in [run.info for run in runs if run.info.study in RANKED]:
            if plans := missing_companions(ranked, runs, directions):
                spec = self._spec_of(ranked, Experiment(plan_of(ranked, directions)))
                runs += [self._run(Experiment(plan), spec) for plan in plans]
        return runs

    def _spec_of(self, stored: RunInfo, experiment: Experiment) -> ModelSpec:
        """The model at a stored run's revision and dtype. Raise if it is not the one that ran."""
        setup = stored.setup
        spec = replace(self._spec, revision=setup.revision or "main", dtype=setup.dtype)
        plain = Experiment(experiment.plan.narrowed(()))
        here = plain.describe(self._cache(spec), spec.revision)
        other_weights = weights_differ(here.weights, stored.weights) and "its weights differ"
        if difference := setup_difference(here, stored) or other_weights:
            raise InputError(
                f"what is missing would not match the {stored.study} run ({difference}); "
                "give the --model that it ran on"
            )
        return spec

    def _run(self, experiment: Experiment, spec: ModelSpec, earlier: Sequence[Record] = ()) -> Run:
        experiment, parts = experiment.settled(lambda _, part: self._run(part, spec))
        cache = self._cache(spec)
        info = experiment.describe(cache, spec.revision)
        info = info.model_copy(update={"command": self._command})
        kept = self._with_loans(experiment, info, {(r.item, r.arm): r for r in earlier})
        records, rest = [], []
        for trial in experiment.trials:
            if old := kept.get((trial.doc["id"], trial.arm)):  # only its response is trusted
                text = {name: getattr(old, name) for name in ("response", "tokens", "ending")}
                result = scored(experiment.plan, trial.doc, text["response"])
                records.append(trial.record(**text, **result))
            else:
                rest.append(trial)
        records += experiment.records(cache, rest)
        return with_its_judge(experiment.finished(info, records, parts))

    def _with_loans(self, experiment: Experiment, info: RunInfo, kept: _Kept) -> _Kept:
        wanted = {
            key: (trial.doc["id"], arm.style(trial.doc["skill"]))
            for trial in experiment.trials
            if is_shared(arm := info.arms[trial.arm])
            and (key := (trial.doc["id"], trial.arm)) not in kept
        }
        lenders = chain(self._given, marked_lenders(info, self._neighbours))
        while wanted.keys() - kept.keys() and (lender := next(lenders, None)):
            offered = loans(lender, info)
            kept = {key: offered[loan] for key, loan in wanted.items() if loan in offered} | kept
        return kept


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
