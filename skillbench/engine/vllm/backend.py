"""Requests as vLLM's completions, each with its own intervention as a hook."""

import base64
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

import torch
from torch import Tensor

from skillbench.engine.backend import Backend
from skillbench.engine.loops import REPEATS, SHORTEST
from skillbench.engine.requests import Continuation, Likelihood, Request, Response, Tokens
from skillbench.engine.rows import Generation, Row, Scoring
from skillbench.engine.vllm import server_side
from skillbench.engine.vllm.connection import Reply
from skillbench.engine.vllm.hooks import Hook
from skillbench.engine.vllm.programs import programs_of
from skillbench.engine.vllm.served import Expected
from skillbench.engine.vllm.server import Server
from skillbench.interventions.intervention import Intervention
from skillbench.models.description import ModelDescription
from skillbench.models.spec import ModelSpec
from skillbench.tasks.inputs.errors import InputError

Q = TypeVar("Q", bound=Hashable)
R = TypeVar("R")
Programs = dict[Intervention, dict[int, server_side.Program]]

_IN_FLIGHT = 128  # each holds a socket, and macOS allows a process 256 files
_MOST_STOP_STRINGS = 4  # that vLLM takes
_LOOPS = {
    "min_count": REPEATS,
    "min_pattern_size": SHORTEST // REPEATS + 1,
    "max_pattern_size": 256,  # the server tries every period at every token
}
"""vLLM's own test for repetition, set so that it never fires before the loop rule does."""


class VllmBackend(Backend):
    """Runs requests on the user's own server at `url`. This process holds no weights.

    `batch_size` is the most requests that the server has at once.
    """

    def __init__(
        self, spec: ModelSpec, url: str, *, batch_size: int | None = None, progress: bool = True
    ) -> None:
        if batch_size is not None and batch_size < 1:
            raise InputError(f"the batch size is {batch_size}; give 1 or more")
        self.batch_size, self.progress = batch_size, progress
        self._model = Expected(spec)
        self.config, self.tokenizer = self._model.config, self._model.tokenizer
        self._server = Server(url, self._model)
        self._description = self._model.description(self._server.served)

    @property
    def description(self) -> ModelDescription:
        return self._description

    def stream_responses(self, requests: Sequence[Request]) -> Iterator[tuple[int, Response]]:
        for request in requests:
            self._budget(request)
        programs = self._programs(request.steering for request in requests)
        return self._stream(requests, partial(self._generate, programs), "Generating")

    def stream_likelihoods(
        self, continuations: Sequence[Continuation]
    ) -> Iterator[tuple[int, Likelihood]]:
        for each in continuations:
            self._check_length(each.prompt, len(each.tokens) + 1)
        programs = self._programs(each.steering for each in continuations)
        return self._stream(continuations, partial(self._score, programs), "Scoring")

    def stream_states(self, texts: Sequence[Tokens]) -> Iterator[tuple[int, Tensor]]:
        for text in texts:
            self._check_length(text, 1)
        return self._stream(texts, self._record, "Recording")

    def stream_divergences(
        self, continuations: Sequence[Continuation]
    ) -> Iterator[tuple[int, float]]:
        raise InputError(
            "drift needs every logit, which a vLLM server does not give; measure it without "
            "--vllm, or leave it out: audit and tune take --no-drift, and submit --no-audit"
        )

    def _budget(self, request: Request) -> int:
        """Only the model's own context may cut a budget, as it does in the engine."""
        budget, longest = request.max_new_tokens, self._server.served.longest
        if budget < 1:
            raise InputError(f"the token budget is {budget}; give 1 or more")
        if self._model.context and longest >= self._model.context:
            budget = max(1, min(budget, self._model.context - len(request.prompt)))
        self._check_length(request.prompt, budget)
        return budget

    def _check_length(self, prompt: Tokens, further: int) -> None:
        if not prompt:
            raise InputError("a prompt is empty; give at least one token")
        if (needed := len(prompt) + further) > (longest := self._server.served.longest):
            raise InputError(
                f"a request needs room for {needed:,} tokens, and the vLLM server has {longest:,}; "
                "shorten it, or start the server with a larger --max-model-len"
            )

    def _programs(self, steerings: Iterable[Intervention | None]) -> Programs:
        programs = {}
        for steering in set(filter(None, steerings)):
            steering.check(self.description)
            programs[steering] = programs_of(steering, self.description.width)
        return programs

    def _stream(
        self, requests: Sequence[Q], run: Callable[[Q], R], label: str
    ) -> Iterator[tuple[int, R]]:
        indices: dict[Q, list[int]] = {}
        for index, request in enumerate(requests):
            indices.setdefault(request, []).append(index)
        if not indices:
            return
        self._server.doubt()  # a restart between two streams breaks no connection
        threads = min(len(indices), self.batch_size or _IN_FLIGHT)
        # Unlike an executor's, this pool's threads let an interrupted program end at once.
        pool = ThreadPool(threads, self._server.serve_until, [abandoned := threading.Event()])
        with pool, self._bar(len(requests), label) as bar:
            try:
                for request, result in pool.imap_unordered(lambda q: (q, run(q)), indices):
                    for index in indices[request]:
                        bar.update()
                        yield index, result
            finally:
                abandoned.set()

    def _generate(self, programs: Programs, request: Request) -> Response:
        """The server's tokens go through the engine's own row, which decides where they end.

        The server's rules for stopping only save work. If one fires too early, it is asked again.
        """
        ends = self._model.end_tokens
        row = Generation(request, self._budget(request), self.tokenizer, ends)
        stopping = {
            "ignore_eos": True,
            "stop_token_ids": sorted(ends),
            "stop": () if request.think_end else request.until[:_MOST_STOP_STRINGS],
            "skip_special_tokens": False,
            "repetition_detection": _LOOPS if request.stop_loops else None,
        }
        while not row.done:
            fields = {"max_tokens": row.longest - len(row.tokens)} | _sampling(row) | stopping
            for token in self._complete(programs, row, row.tokens, fields).choices[0].token_ids:
                row.read(torch.empty(0), [token])
                if row.done:
                    break
        return row.take_result()

    def _score(self, programs: Programs, continuation: Continuation) -> Likelihood:
        tokens = [*continuation.prompt, *continuation.tokens]
        reply = self._complete(programs, Scoring(continuation), tokens, {"prompt_logprobs": 1})
        scored = reply.candidates(tokens, len(continuation.prompt))
        logprob = sum((token.logprob for token in scored), 0.0)
        return Likelihood(logprob, all(token.rank == 1 for token in scored))

    def _record(self, text: Tokens) -> Tensor:
        hook = Hook(server_side.record, range(self.description.depth), (len(text) - 1,))
        saved = hook.evidence(self._server.complete(prompt=text, **hook.fields()), len(text))
        values = bytearray().join(base64.b64decode(saved[f"state {b}"]) for b in hook.blocks)
        states = torch.frombuffer(values, dtype=torch.float32).view(len(hook.blocks), -1)
        if not states.isfinite().all():
            raise self._overflow()
        return states

    def _complete(
        self, programs: Programs, row: Row[Any], prompt: list[int], fields: dict[str, Any]
    ) -> Reply:
        """A reply under the row's steering, with the evidence that its edit ran on every token."""
        if row.steering is None:
            return self._server.complete(prompt=prompt, **fields)
        edits, last = programs[row.steering], self.description.depth - 1
        hook = Hook(server_side.edit, sorted({*edits, last}), (edits, row.steer_from, last))
        reply = self._server.complete(prompt=prompt, **fields, **hook.fields())
        if "overflowed" in hook.evidence(reply, len(prompt) + len(reply.choices[0].token_ids) - 1):
            raise self._overflow()
        return reply

    def _overflow(self) -> InputError:
        return InputError(
            f"the model's output is not finite in {self.description.dtype}; lower alpha or use "
            "float32"
        )


def _sampling(row: Generation) -> dict[str, Any]:
    if row.sampler is None:
        return {}
    fields = asdict(row.sampler.rule) | {"seed": hash((row.sampler.key, len(row.tokens))) % 2**63}
    return fields if fields["top_p"] else fields | {"top_p": 1, "top_k": 1}  # vLLM refuses 0
