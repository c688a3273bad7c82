"""A row: one sequence on its way through the model, and what it does with the model's output."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise, zip_longest
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor

from skillbench.engine.drafts import Drafter
from skillbench.engine.loops import LoopDetector
from skillbench.engine.requests import Continuation, Ending, Likelihood, Request, Response
from skillbench.engine.sampling import Draw, Sampler, sample
from skillbench.interventions.intervention import Intervention
from skillbench.tasks.inputs.errors import InputError

R = TypeVar("R")


class Row(ABC, Generic[R]):
    """A row holds all of its own progress, so it can leave a batch and rejoin a later one."""

    def __init__(
        self,
        tokens: Sequence[int],
        prompt_length: int,
        steering: Intervention | None,
        budget: int = 0,
    ) -> None:
        self.tokens = list(tokens)
        self.longest = len(tokens) + budget
        self.steering = steering if steering and steering.blocks else None
        self.steer_from = (
            0 if self.steering and self.steering.positions == "all" else prompt_length - 1
        )
        self.read_from = prompt_length - 1
        """The first position whose output the row has yet to see."""
        self.sampler: Sampler | None = None
        self.done = False
        self._result: list[R] = []

    @property
    def order(self) -> tuple[str, list[int]]:
        """A sort key that brings together the rows that can share a prefix.

        A row that is steered from its first token can share only with rows steered alike.
        """
        return self.steering.digest if self.steering and not self.steer_from else "", self.tokens

    def finish(self, result: R) -> None:
        self.done, self._result = True, [result]

    def take_result(self) -> R:
        """Hand the result over, so that a long run does not hold every one of them."""
        return self._result.pop()

    def guess(self, count: int) -> None:
        """Add up to `count` tokens on trial, which the next `read` confirms or takes back."""

    def take_back_guesses(self) -> list[int]:
        """Remove the tokens that are on trial, and return them."""
        return []

    @abstractmethod
    def read(self, outputs: Tensor, chosen: list[int]) -> None:
        """Take the outputs from `read_from` on, and either grow or `finish`.

        `chosen` has each output's likeliest token, or the one that the row's sampler drew.
        """


class Generation(Row[Response]):
    def __init__(
        self, request: Request, budget: int, tokenizer: Any, end_tokens: Collection[int]
    ) -> None:
        super().__init__(request.prompt, len(request.prompt), request.steering, budget)
        self._request, self._tokenizer, self._end_tokens = request, tokenizer, end_tokens
        self.sampler = Sampler(request.sampling, request.prompt) if request.sampling else None
        self._drafter = Drafter()
        self._loops = LoopDetector() if request.stop_loops else None
        self._thinking = request.think_end is not None
        self._answer_from = len(self.tokens)
        # A token is at least a byte, so this many of them cover any string that is watched for.
        self._window = 4 + max(len(s.encode()) for s in (*request.until, request.think_end or ""))

    def guess(self, count: int) -> None:
        if not (self.sampler and self.sampler.penalises):  # a guess would change the penalties
            count = min(count, self.longest - len(self.tokens) - 1)
            self.tokens += self._drafter.draft(self.tokens, count)

    def take_back_guesses(self) -> list[int]:
        guesses = self.tokens[self.read_from + 1 :]
        del self.tokens[self.read_from + 1 :]
        return guesses

    def read(self, outputs: Tensor, chosen: list[int]) -> None:
        for token, guess in zip_longest(chosen, self.take_back_guesses()):
            self.tokens.append(token)
            self.read_from += 1
            if ending := self._ending(token):
                self.finish(
                    Response(self._text(), tuple(self.tokens[len(self._request.prompt) :]), ending)
                )
                self.sampler, self._loops, self._drafter = None, None, Drafter()  # to free them
            if ending or token != guess:
                break

    def _ending(self, token: int) -> Ending | None:
        if token in self._end_tokens or (self._request.until and self._reached_stop_string()):
            return "stop"
        if self._loops and self._loops.add(token):
            return "looped"
        return "length" if len(self.tokens) == self.longest else None

    def _reached_stop_string(self) -> bool:
        start = max(self._answer_from, len(self.tokens) - self._window)
        tail = self._tokenizer.decode(self.tokens[start:])
        if self._thinking:
            if self._request.think_end in tail:
                self._thinking, self._answer_from = False, len(self.tokens)
            return False
        if self._request.think_end and not tail.strip() and start == self._answer_from:
            self._answer_from = len(self.tokens)  # blank lines after the thinking end nothing
            return False
        return any(stop in tail for stop in self._request.until)

    def _text(self) -> str:
        tokens = self.tokens[:-1] if self.tokens[-1] in self._end_tokens else self.tokens
        start = len(self._request.prompt)
        text: str = self._tokenizer.decode(tokens[start:], skip_special_tokens=True)
        if self._thinking or not self._request.until:
            return text
        kept = len(
            self._tokenizer.decode(tokens[start : self._answer_from], skip_special_tokens=True)
        )
        cuts = [at for stop in self._request.until if (at := text.find(stop, kept)) >= 0]
        return text[: min(cuts, default=None)]


class Scoring(Row[Likelihood]):
    def __init__(self, request: Continuation) -> None:
        super().__init__(
            (*request.prompt, *request.tokens[:-1]), len(request.prompt), request.steering
        )
        self._targets = list(request.tokens)

    def read(self, outputs: Tensor, chosen: list[int]) -> None:
        targets = torch.tensor(self._targets, dtype=torch.long, device=outputs.device)
        logprobs = outputs.float().log_softmax(dim=-1).gather(1, targets[:, None])
        self.finish(Likelihood(logprobs.sum().item(), chosen[: len(targets)] == self._targets))


class Recording(Row[Tensor]):
    """Its outputs are the blocks' states, not logits."""

    def __init__(self, tokens: Sequence[int]) -> None:
        super().__init__(tokens, len(tokens), None)

    def read(self, outputs: Tensor, chosen: list[int]) -> None:
        self.finish(outputs[0].to("cpu", torch.float32, copy=True))


def deliver(rows: Sequence[Row[Any]], outputs: Tensor) -> None:
    """Hand each row its share of `outputs`, which has one entry for every position to be read."""
    peaks, chosen = outputs.flatten(1).max(dim=1)  # the maximum is NaN if any value is
    if not peaks.isfinite().all():
        raise InputError(
            f"the model's output is not finite in {outputs.dtype}; lower alpha or use float32"
        )
    counts = [len(row.tokens) - row.read_from for row in rows]
    starts = [0, *accumulate(counts)]
    draws = [
        Draw(row.sampler, row.tokens, row.read_from + nth, start + nth)
        for row, start, count in zip(rows, starts, counts, strict=False)
        if row.sampler
        for nth in range(count)
    ]
    sample(draws, outputs, chosen)
    tokens = chosen.tolist()
    for row, (start, end), share in zip(rows, pairwise(starts), outputs.split(counts), strict=True):
        row.read(share, tokens[start:end])
