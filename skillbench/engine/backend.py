"""All that the rest of SkillBench asks of whatever runs the model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from torch import Tensor
from tqdm.auto import tqdm

from skillbench.engine.requests import Continuation, Likelihood, Request, Response, Tokens
from skillbench.models.description import ModelDescription
from skillbench.tasks.inputs.errors import InputError

R = TypeVar("R")


class Backend(ABC):
    """Turns requests into results, each under its own steering.

    Each `stream_` method yields `(index, result)` as results arrive, in no fixed order.
    """

    tokenizer: Any
    config: Any
    """The model's transformers configuration."""
    progress: bool = True
    """Whether to show a progress bar."""

    @property
    @abstractmethod
    def description(self) -> ModelDescription: ...

    @abstractmethod
    def stream_responses(self, requests: Sequence[Request]) -> Iterator[tuple[int, Response]]: ...

    @abstractmethod
    def stream_likelihoods(
        self, continuations: Sequence[Continuation]
    ) -> Iterator[tuple[int, Likelihood]]: ...

    @abstractmethod
    def stream_states(self, texts: Sequence[Tokens]) -> Iterator[tuple[int, Tensor]]:
        """Every block's output at each text's last token: `[blocks, width]` in float32."""

    def stream_divergences(
        self, continuations: Sequence[Continuation]
    ) -> Iterator[tuple[int, float]]:
        """KL(unsteered ‖ steered) in nats, summed over each continuation's tokens."""
        raise InputError(
            f"the {self.description.path} back end cannot measure drift, which needs every logit; "
            "run this part on SkillBench's own engine"
        )

    def generate(self, requests: Sequence[Request]) -> list[Response]:
        return in_order(self.stream_responses(requests))

    def score(self, continuations: Sequence[Continuation]) -> list[Likelihood]:
        return in_order(self.stream_likelihoods(continuations))

    @property
    def fingerprint(self) -> str:
        return self.description.fingerprint

    def _bar(self, total: int, label: str) -> "tqdm[Any]":
        return tqdm(total=total, desc=label, disable=not (self.progress and total), smoothing=0)


def in_order(results: Iterable[tuple[int, R]]) -> list[R]:
    """A stream's results, in the order of its requests."""
    return [result for _, result in sorted(results, key=lambda pair: pair[0])]
