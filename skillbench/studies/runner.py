"""Carrying out a plan, in memory or in a run folder."""

import hashlib
import json
import logging
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import Any

from skillbench.defaults import UNNAMED
from skillbench.engine.cache import Cache
from skillbench.interventions.direction_set import DirectionSet
from skillbench.leaderboard.entries.header import Provenance
from skillbench.leaderboard.entries.origins import composites_of, splits_of
from skillbench.leaderboard.runs.controls import BEST, LORA, as_version_1
from skillbench.leaderboard.runs.folder import (
    DIRECTIONS,
    INFO,
    Run,
    another_run,
    check_vacant,
    read_info,
    resuming,
)
from skillbench.leaderboard.runs.records import Record, RunInfo, Setup, Source, draws, items_sha256
from skillbench.models.chat import prompt_format, thinking_mode
from skillbench.models.spec import commit_of
from skillbench.studies.arms import ArmSteering, arm_prompt
from skillbench.studies.plan import Plan
from skillbench.studies.prompts import choose_best_prompt, lacks_best_prompt, validation_plan
from skillbench.studies.trials import Trial, executes, measure, request
from skillbench.tasks.inputs.errors import InputError
from skillbench.training.lora import adapted, check_adaptable

logger = logging.getLogger(__name__)


class Experiment:
    """A plan with every steering resolved, so that bad input fails before a model is loaded."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self._docs = plan, plan.items.docs(plan.suite)
        if executes(plan) and not plan.suite.execute:
            raise InputError(f"{plan.suite.name} has no tests to run; leave --execute out")
        self._steerings = {
            name: ArmSteering(arm, self._directions(arm.checkpoint), plan.suite)
            for name, arm in plan.arms.items()
            if arm.select
        }
        self.trials = list(self._trials())
        for trial in {(t.doc["skill"], t.arm): t for t in self.trials}.values():
            if (arm := plan.arms[trial.arm]).style(trial.doc["skill"]) != BEST:
                arm_prompt(arm, plan.suite, trial.doc)
        if lacks_best_prompt(plan):
            Experiment(validation_plan(plan))
        if not plan.suite.reply and any(arm.measure == "likelihood" for arm in plan.arms.values()):
            raise InputError(
                f"{plan.suite.name} has no answers whose likelihood to measure; use the score"
            )
        if self._has_lora and not (plan.suite.reply and "train" in plan.suite.splits):
            raise InputError(
                f"{plan.suite.source or plan.suite.name} has no solved training items; "
                "leave the arm lora out"
            )

    def check(self, cache: Cache) -> None:
        """Raise if the back end cannot run an arm, so that the others do not run in vain."""
        if self._has_lora:
            check_adaptable(cache.backend)
        if any(arm.measure == "drift" for arm in self.plan.arms.values()):
            list(cache.backend.stream_divergences([]))

    def records(self, cache: Cache, trials: Sequence[Trial] | None = None) -> Iterator[Record]:
        """The records of all trials, or of some, as they finish."""
        by_model: dict[str | None, list[Trial]] = {}
        for trial in self.trials if trials is None else trials:
            by_model.setdefault(self.plan.arms[trial.arm].external, []).append(trial)
        yield from measure(self.plan, cache, by_model.pop(None, []))
        for name, waiting in by_model.items():
            external = self._adapted if name == LORA else self.plan.externals.get(str(name))
            if external is None:
                raise InputError(f"a {name} is not stored with its run, and cannot be run again")
            skills = list(dict.fromkeys(trial.doc["skill"] for trial in waiting))
            with closing(external(cache, skills)) as models:
                for served, changed in models:
                    chosen = [trial for trial in waiting if trial.doc["skill"] in served]
                    yield from measure(self.plan, changed, chosen)

    def run(self, cache: Cache, *, revision: str = "main") -> Run:
        """Carry the plan out in memory."""
        self.check(cache)
        settled, parts = self.settled(lambda _, part: part.run(cache, revision=revision))
        info = settled.describe(cache, revision)
        return settled.finished(info, list(settled.records(cache)), parts)

    def run_into(
        self, folder: Path, cache: Cache, *, revision: str = "main", command: str | None = None
    ) -> Run:
        """Carry the plan out in a run folder, from wherever an earlier attempt stopped."""
        self.check(cache)
        stored = read_info(folder / INFO) if (folder / INFO).exists() else None
        if stored is None:
            check_vacant(folder, [path.name for path in folder.glob("*/")])

        def run_part(name: str, part: Experiment) -> Run:
            if stored and name not in (stored.parts or ()):
                raise another_run(folder, f"it has no part {name}")
            return part.run_into(folder / name, cache, revision=revision, command=command)

        settled, parts = (self._as_begun(stored) if stored else self).settled(run_part)
        about = {"command": command, "parts": tuple(parts) or None}
        info = settled.describe(cache, revision).model_copy(update=about)
        with resuming(folder, info) as (records, append):
            if self.plan.directions:
                self.plan.directions.save(folder / DIRECTIONS)
            done = {(record.item, record.arm) for record in records}
            rest = [trial for trial in settled.trials if (trial.doc["id"], trial.arm) not in done]
            for record in settled.records(cache, rest):
                append(record)
            run = settled.finished(info, records, parts)
            run.save(folder)
        return run

    def settled(
        self, run_part: Callable[[str, "Experiment"], Run]
    ) -> tuple["Experiment", dict[str, Run]]:
        """The experiment after its plan's steps and the choice of a prompt, and the parts run."""
        plan, parts = self.plan, {}

        def keep(name: str, part: Plan) -> Run:
            parts[name] = run_part(name, Experiment(part))
            return parts[name]

        for step in (*self.plan.steps, choose_best_prompt):
            plan = step(plan, keep)
        return (self if plan is self.plan else Experiment(plan)), parts

    def describe(self, cache: Cache, revision: str = "main") -> RunInfo:
        plan, model, tokenizer = self.plan, cache.backend.description, cache.backend.tokenizer
        for arm in list(self._steerings.values())[:1]:
            arm.selector.check(model)
        if self._steerings and list(plan.directions or ()) == [UNNAMED]:
            logger.warning("The file has one unnamed direction, so every item is steered with it.")
        return RunInfo(
            study=plan.study,
            setup=Setup(
                model=model.name,
                revision=commit_of(model.name, revision),
                dtype=model.dtype,
                protocol=plan.protocol.name,
                thinking=thinking_mode(tokenizer, plan.protocol.thinking),
                prompt_format=prompt_format(tokenizer),
                judge=plan.judge or plan.suite.judge,
            ),
            items=plan.items,
            items_sha256=items_sha256(self._docs),
            arms=dict(plan.arms),
            size=len(self.trials),
            directions=_source(plan.directions) if plan.directions else None,
            checkpoints={name: _source(each) for name, each in plan.checkpoints.items()},
            steering={name: arm.selector.settings_used() for name, arm in self._steerings.items()},
            notes=dict(plan.notes),
            weights=model.fingerprint,
            packages={name: version(name) for name in ("skillbench", "torch", "transformers")},
            hardware=model.hardware,
            prompt_tokens=self._by_arm(lambda t: len(request(plan, tokenizer, t).prompt)),
            residual_shares=self._by_arm(lambda t: t.steering and t.steering.residual_share),
            content_sha256=self._content_sha256() if plan.items.source else None,
        )

    def finished(self, info: RunInfo, records: Sequence[Record], parts: dict[str, Run]) -> Run:
        ordered = sorted(records, key=lambda r: self._order.get((r.item, r.arm), -1))
        return Run(info.model_copy(update={"parts": tuple(parts) or None}), ordered, parts)

    def _as_begun(self, stored: RunInfo) -> "Experiment":
        """An earlier release's run, known by its lack of token counts, goes on as it was begun."""
        arms = {
            name: stored.arms[name] if stored.arms.get(name) == as_version_1(arm) else arm
            for name, arm in self.plan.arms.items()
        }
        begun = replace(self.plan, arms=arms, steps=self.plan.steps if stored.prompt_tokens else ())
        return self if begun == self.plan else Experiment(begun)

    @property
    def _has_lora(self) -> bool:
        return any(arm.external == LORA for arm in self.plan.arms.values())

    def _content_sha256(self) -> str:
        plan, suite = self.plan, self.plan.suite
        prompts = [arm_prompt(plan.arms[trial.arm], suite, trial.doc) for trial in self.trials]
        learnt = [suite.docs(s, "train", None, 0) for s in plan.items.skills if self._has_lora]
        content = json.dumps([self._docs, prompts, learnt], sort_keys=True, default=str)
        return hashlib.sha256(content.encode()).hexdigest()

    def _adapted(
        self, cache: Cache, skills: Sequence[str]
    ) -> Generator[tuple[Collection[str], Cache], None, None]:
        metadata = self._directions(None).metadata
        for skill in skills:
            with adapted(cache.backend, self.plan.suite, skill, metadata) as backend:
                yield [skill], Cache(backend, cache.path)

    def _directions(self, checkpoint: str | None) -> DirectionSet:
        directions = self.plan.checkpoints.get(checkpoint) if checkpoint else self.plan.directions
        if directions is None:
            raise InputError(f"{self.plan.study} needs {checkpoint or 'a direction file'}")
        return directions

    def _trials(self) -> Iterator[Trial]:
        for doc, draw in zip(self._docs, draws(self._docs), strict=True):
            for name, arm in self.plan.arms.items():
                if arm.covers(doc["skill"]):
                    steering = self._steerings[name](doc, draw) if arm.select else None
                    yield Trial(doc, name, steering, draw if arm.random else None)

    def _by_arm(self, value_of: Callable[[Trial], Any]) -> dict[str, float] | None:
        """Each arm's mean, where all of its trials have a value."""
        values: dict[str, list[Any]] = {}
        for trial in self.trials:
            values.setdefault(trial.arm, []).append(value_of(trial))
        means = {arm: round(fmean(each), 5) for arm, each in values.items() if None not in each}
        return means or None

    @cached_property
    def _order(self) -> dict[tuple[str, str], int]:
        return {(trial.doc["id"], trial.arm): n for n, trial in enumerate(self.trials)}


def where_possible(plan: Plan, controls: Collection[str]) -> Plan:
    """The plan without those of `controls` that its directions cannot have."""
    Experiment(replace(plan, arms=plan.tested))  # a fault of the arm under test is an error
    arms = dict(plan.arms)
    for name in controls:
        try:
            Experiment(replace(plan, arms={name: arms[name]}))
        except InputError as error:
            logger.warning("Leaving out %s: %s.", name, str(error).partition(";")[0])
            del arms[name]
    return replace(plan, arms=arms)


def _source(directions: DirectionSet) -> Source:
    provenance = Provenance.of(directions.metadata.model_dump(exclude_none=True))
    splits = splits_of(provenance.origins)
    return Source(
        sha256=directions.sha256,
        method=provenance.method,
        split="test" if "test" in splits else next(iter(splits), None),
        tuned_on=provenance.tuning.split,
        trained_composites=composites_of(provenance.origins) or None,
    )
