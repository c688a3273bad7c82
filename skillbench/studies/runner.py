"""Carrying out a plan: its requests, their records, and the run folder."""

import logging
import platform
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import torch

from skillbench.engine import Continuation, Request
from skillbench.engine.cache import Cache
from skillbench.engine.prompts import answer_continuation, protocol_request, with_open_thinking
from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.steering import Steering
from skillbench.leaderboard.runs.folder import DIRECTIONS, LIKELIHOOD, Run, resuming
from skillbench.leaderboard.runs.records import Record, RunInfo, Setup, Source, draws, items_sha256
from skillbench.models.chat import prompt_format, thinking_mode
from skillbench.models.spec import commit_of
from skillbench.studies.arms import ArmSteering
from skillbench.studies.plan import Plan
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import Doc, find_suite

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trial:
    """One item under one arm."""

    doc: Doc
    arm: str
    steering: Steering | None
    draw: int | None


class Experiment:
    """A plan with every steering resolved, so that bad input fails before a model is loaded."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self._suite, self._docs = plan, find_suite(plan.items.suite), plan.items.docs()
        self._steerings = {
            name: ArmSteering(arm, self._directions(arm.checkpoint))
            for name, arm in plan.arms.items()
            if arm.select
        }
        self.trials = list(self._trials())

    def records(self, cache: Cache, trials: Sequence[Trial] | None = None) -> Iterator[Record]:
        """The records of all trials, or of some, as they finish."""
        tokenizer, score = cache.engine.tokenizer, self.plan.score or self._suite.score
        asked = [
            (t, self._request(tokenizer, t)) for t in (self.trials if trials is None else trials)
        ]
        logger.info(
            "%s of %s records are left, and the cache has %s of them.",
            *(f"{n:,}" for n in (len(asked), len(self.trials), sum(r in cache for _, r in asked))),
        )
        scored = [(trial, r) for trial, r in asked if isinstance(r, Continuation)]
        for index, likelihood in cache.stream_likelihoods([request for _, request in scored]):
            trial, scores = scored[index][0], {LIKELIHOOD: likelihood.logprob}
            yield Record.of(trial.doc, trial.arm, draw=trial.draw, scores=scores)
        written = [(trial, r) for trial, r in asked if isinstance(r, Request)]
        for index, response in cache.stream_responses([request for _, request in written]):
            trial, request = written[index]
            text = with_open_thinking(tokenizer, request, response)
            yield Record.of(
                trial.doc,
                trial.arm,
                draw=trial.draw,
                response=text,
                tokens=len(response.tokens),
                ending=response.ending,
                **score(trial.doc, text),
            )

    def run(self, cache: Cache, *, revision: str = "main") -> Run:
        """Carry the plan out in memory."""
        return self._in_order(self.describe(cache, revision), list(self.records(cache)))

    def run_into(
        self, folder: Path, cache: Cache, *, revision: str = "main", command: str | None = None
    ) -> Run:
        """Carry the plan out in a run folder, from wherever an earlier attempt stopped."""
        info = self.describe(cache, revision).model_copy(update={"command": command})
        with resuming(folder, info) as (records, append):
            if self.plan.directions:
                self.plan.directions.save(folder / DIRECTIONS)
            done = {(record.item, record.arm) for record in records}
            rest = [trial for trial in self.trials if (trial.doc["id"], trial.arm) not in done]
            for record in self.records(cache, rest):
                append(record)
            run = self._in_order(info, records)
            run.save(folder)
        return run

    def describe(self, cache: Cache, revision: str = "main") -> RunInfo:
        plan, model, tokenizer = self.plan, cache.engine.model, cache.engine.tokenizer
        for arm in list(self._steerings.values())[:1]:
            arm.selector.check(model)
        return RunInfo(
            study=plan.study,
            setup=Setup(
                model=model.name_or_path,
                revision=commit_of(model.name_or_path, revision),
                dtype=str(model.dtype).removeprefix("torch."),
                protocol=plan.protocol.name,
                thinking=thinking_mode(tokenizer, plan.protocol.thinking),
                prompt_format=prompt_format(tokenizer),
                judge=plan.judge or self._suite.judge,
            ),
            items=plan.items,
            items_sha256=items_sha256(self._docs),
            arms=dict(plan.arms),
            size=len(self.trials),
            directions=_source(plan.directions) if plan.directions else None,
            checkpoints={name: _source(found) for name, found in plan.checkpoints.items()},
            steering={name: arm.selector.settings_used() for name, arm in self._steerings.items()},
            notes=dict(plan.notes),
            weights=cache.engine.fingerprint,
            packages={name: version(name) for name in ("skillbench", "torch", "transformers")},
            hardware=_hardware(model.device),
        )

    def _directions(self, checkpoint: str | None) -> DirectionSet:
        found = self.plan.checkpoints.get(checkpoint) if checkpoint else self.plan.directions
        if found is None:
            raise InputError(f"{self.plan.study} needs {checkpoint or 'a direction file'}")
        return found

    def _trials(self) -> Iterator[Trial]:
        for doc, draw in zip(self._docs, draws(self._docs), strict=True):
            for name, arm in self.plan.arms.items():
                if arm.covers(doc["skill"]):
                    steering = self._steerings[name](doc, draw) if arm.select else None
                    yield Trial(doc, name, steering, draw if arm.random else None)

    def _request(self, tokenizer: object, trial: Trial) -> Request | Continuation:
        arm, protocol = self.plan.arms[trial.arm], self.plan.protocol
        prompt = self._suite.prompt(trial.doc, arm.prompt)
        if arm.measure == "response":
            request = protocol_request(tokenizer, prompt, protocol, trial.steering)
            return replace(request, max_new_tokens=self._suite.budget(protocol))
        if self._suite.reply is None:
            raise InputError(f"{self.plan.items.suite} has no answers whose likelihood to measure")
        return answer_continuation(tokenizer, prompt, *self._suite.reply(trial.doc), trial.steering)

    @cached_property
    def _order(self) -> dict[tuple[str, str], int]:
        return {(trial.doc["id"], trial.arm): n for n, trial in enumerate(self.trials)}

    def _in_order(self, info: RunInfo, records: Sequence[Record]) -> Run:
        return Run(info, sorted(records, key=lambda r: self._order.get((r.item, r.arm), -1)))


def _source(directions: DirectionSet) -> Source:
    metadata = directions.metadata
    data = [metadata.data, *(addition.data for addition in metadata.added or [])]
    splits = [made_from.split for made_from in data if made_from]
    return Source(
        sha256=directions.sha256,
        method=metadata.method,
        split="test" if "test" in splits else next(iter(splits), None),
        tuned_on=(metadata.model_extra or {}).get("tuning", {}).get("split"),
    )


def _hardware(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "cpu":
        return f"{platform.machine()} CPU, {torch.backends.cpu.get_cpu_capability()}"
    return "Ray" if device.type == "meta" else device.type
