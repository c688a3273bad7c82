"""From trials, each an item under an arm, to requests, and from their results to records."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from skillbench.engine import Continuation, Request
from skillbench.engine.cache import Cache
from skillbench.engine.prompts import answer_continuation, protocol_request, with_open_thinking
from skillbench.interventions.intervention import Intervention
from skillbench.leaderboard.runs.folder import DRIFT, LIKELIHOOD
from skillbench.leaderboard.runs.records import Record
from skillbench.studies.arms import arm_prompt
from skillbench.studies.plan import Plan
from skillbench.tasks.suite import Doc, Result

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trial:
    """One item under one arm."""

    doc: Doc
    arm: str
    steering: Intervention | None
    draw: int | None

    def record(self, **result: Any) -> Record:
        return Record.of(self.doc, self.arm, draw=self.draw, **result)


def request(plan: Plan, tokenizer: Any, trial: Trial) -> Request:
    prompt = arm_prompt(plan.arms[trial.arm], plan.suite, trial.doc)
    asked = protocol_request(tokenizer, prompt, plan.protocol, trial.steering)
    return replace(asked, max_new_tokens=plan.suite.budget(plan.protocol))


def measure(plan: Plan, cache: Cache, trials: Sequence[Trial]) -> Iterator[Record]:
    """The trials' records, as they finish."""
    measures = {"likelihood": _likelihoods, "response": _responses, "drift": _drifts}
    for name, records in measures.items():
        if chosen := [trial for trial in trials if plan.arms[trial.arm].measure == name]:
            yield from records(plan, cache, chosen)


def executes(plan: Plan) -> bool:
    return plan.execute or plan.suite.metric in plan.suite.executed_metrics


def _responses(plan: Plan, cache: Cache, trials: Sequence[Trial]) -> Iterator[Record]:
    tokenizer = cache.backend.tokenizer
    requests = [request(plan, tokenizer, trial) for trial in trials]
    cached = sum(each in cache for each in requests)
    logger.info(f"{plan.study}: {len(requests):,} responses are left; the cache has {cached:,}.")
    for index, response in cache.stream_responses(requests):
        trial, text = trials[index], with_open_thinking(tokenizer, requests[index], response)
        yield trial.record(
            response=text,
            tokens=len(response.tokens),
            ending=response.ending,
            **scored(plan, trial.doc, text),
        )


def scored(plan: Plan, doc: Doc, response: str) -> Result:
    suite = plan.suite
    result = (plan.score or suite.score)(doc, response)
    if suite.execute and executes(plan):
        return result | {"scores": result["scores"] | suite.execute([doc], [response])[0]}
    return result


def _likelihoods(plan: Plan, cache: Cache, trials: Sequence[Trial]) -> Iterator[Record]:
    suite, tokenizer = plan.suite, cache.backend.tokenizer
    assert suite.reply
    answers = [
        answer_continuation(
            tokenizer, arm_prompt(plan.arms[t.arm], suite, t.doc), *suite.reply(t.doc), t.steering
        )
        for t in trials
    ]
    for index, likelihood in cache.stream_likelihoods(answers):
        yield trials[index].record(scores={LIKELIHOOD: likelihood.logprob})


def _drifts(plan: Plan, cache: Cache, trials: Sequence[Trial]) -> Iterator[Record]:
    """The KL divergence a token, along the response that the unsteered model gives."""
    tokenizer = cache.backend.tokenizer
    unsteered = [request(plan, tokenizer, replace(trial, steering=None)) for trial in trials]
    responses = dict(cache.stream_responses(unsteered))
    texts = [
        Continuation(unsteered[index].prompt, responses[index].tokens, trial.steering)
        for index, trial in enumerate(trials)
    ]
    for index, divergence in cache.stream_divergences(texts):
        tokens = len(texts[index].tokens)
        yield trials[index].record(tokens=tokens, scores={DRIFT: divergence / tokens})
