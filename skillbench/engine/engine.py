"""The engine's front: it checks requests, runs each distinct one once, and shrinks to fit."""

import logging
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cached_property, partial
from types import ModuleType
from typing import Any, TypeVar

from torch import Tensor

from skillbench.engine import fast, plain
from skillbench.engine.architectures import obstacle
from skillbench.engine.backend import Backend
from skillbench.engine.devices import is_out_of_memory
from skillbench.engine.drift import divergences
from skillbench.engine.limits import Limits
from skillbench.engine.requests import Continuation, Likelihood, Request, Response, Tokens
from skillbench.engine.rows import Generation, Recording, Row, Scoring
from skillbench.interventions.steering import is_steered
from skillbench.models.blocks import model_shape, text_config
from skillbench.models.chat import end_tokens
from skillbench.models.description import ModelDescription, hardware_name
from skillbench.models.fingerprint import fingerprint
from skillbench.tasks.inputs.errors import InputError

logger = logging.getLogger(__name__)

Q = TypeVar("Q", bound=Hashable)
R = TypeVar("R")


class Engine(Backend):
    """Runs requests on a transformers causal LM, which it leaves as it found it.

    `batch_size` is the most rows at once; without it, the hardware and its free memory decide.
    """

    def __init__(
        self, model: Any, tokenizer: Any, *, batch_size: int | None = None, progress: bool = True
    ) -> None:
        if batch_size is not None and batch_size < 1:
            raise InputError(f"the batch size is {batch_size}; give 1 or more")
        self.model, self.tokenizer, self.config = model.eval(), tokenizer, model.config
        self.batch_size, self.progress = batch_size, progress
        self.obstacle = obstacle(model)
        """Why this model takes the plain path, or `None` on the fast one."""
        self.context: int | None = getattr(text_config(model), "max_position_embeddings", None)

    @cached_property
    def description(self) -> ModelDescription:
        depth, width = model_shape(self.model)
        return ModelDescription(
            name=self.model.name_or_path,
            dtype=str(self.model.dtype).removeprefix("torch."),
            depth=depth,
            width=width,
            context=self.context,
            hardware=hardware_name(self.model.device),
            fingerprint=fingerprint(self.model, self.tokenizer),
            path="plain" if self.obstacle else "fast",
        )

    def stream_responses(self, requests: Sequence[Request]) -> Iterator[tuple[int, Response]]:
        ends = end_tokens(self.model, self.tokenizer)

        def row(request: Request) -> Generation:
            if request.max_new_tokens < 1:
                raise InputError(f"the token budget is {request.max_new_tokens}; give 1 or more")
            budget = request.max_new_tokens
            if self.context:
                budget = min(budget, self.context - len(request.prompt) + 1)
            return Generation(request, budget, self.tokenizer, ends)

        return self._stream(requests, row, "Generating")

    def stream_likelihoods(
        self, continuations: Sequence[Continuation]
    ) -> Iterator[tuple[int, Likelihood]]:
        return self._stream(continuations, Scoring, "Scoring")

    def stream_states(self, texts: Sequence[Tokens]) -> Iterator[tuple[int, Tensor]]:
        return self._stream(texts, Recording, "Recording")

    def stream_divergences(
        self, continuations: Sequence[Continuation]
    ) -> Iterator[tuple[int, float]]:
        return divergences(continuations, partial(self._stream, label="Measuring drift"))

    def _stream(
        self, requests: Sequence[Q], make_row: Callable[[Q], Row[R]], label: str
    ) -> Iterator[tuple[int, R]]:
        indices: dict[Q, list[int]] = {}
        for index, request in enumerate(requests):
            indices.setdefault(request, []).append(index)
        pending = {make_row(request): where for request, where in indices.items()}
        self._check(pending)
        with self._bar(len(requests), label) as bar:
            for row in self._run(pending):
                result = row.take_result()
                for index in pending.pop(row):
                    bar.update()
                    yield index, result

    def _check(self, rows: Collection[Row[Any]]) -> None:
        if is_steered(self.model):
            raise InputError("the engine cannot run inside steer(); give each Request its steering")
        for row in rows:
            if row.read_from < 0:
                raise InputError("a prompt is empty; give at least one token")
            if self.context and len(row.tokens) > self.context:
                raise InputError(
                    f"a text of {len(row.tokens):,} tokens is longer than the model's context of "
                    f"{self.context:,}; shorten it"
                )
        for steering in {row.steering for row in rows if row.steering}:
            steering.check(self.model)

    @cached_property
    def _path(self) -> ModuleType:
        if self.obstacle:
            logger.warning("This model takes the plain, slower path: %s.", self.obstacle)
        return plain if self.obstacle else fast

    def _run(self, pending: Collection[Row[R]]) -> Iterator[Row[R]]:
        """Yield every row once it is done. The caller then removes it from `pending`."""
        limits = Limits.for_model(self.model, self.batch_size)
        while pending:
            try:
                yield from self._path.run(self.model, list(pending), limits)
                return
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if limits.rows == 1:
                    raise InputError(
                        "out of memory even for one row; use a smaller model or dtype"
                    ) from error
            limits = limits.halved()
            logger.warning("Out of memory: going on with at most %d rows at once.", limits.rows)
            for row in pending:
                row.take_back_guesses()
            yield from [row for row in pending if row.done]  # in the batch that failed
