"""Running requests inside someone else's context manager, which may do anything to the model."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, TypeVar

from torch import Tensor, nn

from skillbench.engine import plain
from skillbench.engine.architectures import generates_alone
from skillbench.engine.engine import Engine
from skillbench.engine.limits import Limits
from skillbench.engine.requests import Continuation, Likelihood
from skillbench.engine.rows import Row
from skillbench.engine.taps import SteeringTable
from skillbench.tasks.inputs.errors import InputError

R = TypeVar("R")


class ContextEngine(Engine):
    """Serves one call, since most context managers can be entered only once.

    The method sees what it sees in its author's own script: `model.generate`, on a whole prompt
    and then on one token at a time. Only prompts of one length share a batch, because padding
    would move the positions that the method edits.
    """

    def __init__(self, engine: Engine, context: AbstractContextManager[Any]) -> None:
        super().__init__(
            engine.model, engine.tokenizer, batch_size=engine.batch_size, progress=engine.progress
        )
        self.description = replace(engine.description, path="plain")
        self._context = context

    def stream_likelihoods(
        self, continuations: Sequence[Continuation]
    ) -> Iterator[tuple[int, Likelihood]]:
        return self._stream(continuations, _Dictation, "Scoring")

    def stream_divergences(
        self, continuations: Sequence[Continuation]
    ) -> Iterator[tuple[int, float]]:
        raise InputError(
            "drift cannot be measured inside a context manager, where the unsteered model is out "
            "of reach; give the method as directions"
        )

    def _run(self, pending: Collection[Row[R]]) -> Iterator[Row[R]]:
        rows = sorted(pending, key=lambda row: len(row.tokens))
        if not rows:
            return
        waiting: deque[Row[Any]] = deque(rows)
        limits = Limits.for_model(self.model, self.batch_size)
        if generates_alone(self.model):
            limits = replace(limits, rows=1)
        unsteered = SteeringTable(nn.ModuleList(), ())
        with self._context as entered:
            model = entered if isinstance(entered, nn.Module) else self.model
            while waiting:
                batch = plain.take(waiting, limits, pads=False)
                plain.generate(model, batch, unsteered, regroup=False)
        yield from rows  # only now, so that no error of the caller's can leave the context open


class _Dictation(Row[Likelihood]):
    """Scores a continuation by decoding it. In one pass, it would look like more prompt."""

    def __init__(self, request: Continuation) -> None:
        super().__init__(request.prompt, len(request.prompt), None, len(request.tokens))
        self._targets = deque(request.tokens)
        self._logprob, self._greedy = 0.0, True

    def read(self, outputs: Tensor, chosen: list[int]) -> None:
        token = self._targets.popleft()
        self._logprob += outputs[0].float().log_softmax(dim=-1)[token].item()
        self._greedy &= token == chosen[0]
        self.tokens.append(token)
        self.read_from += 1
        if not self._targets:
            self.finish(Likelihood(self._logprob, self._greedy))
