"""Drift: how far steering moves the model's predictions along a given text.

A text's unsteered row runs just before its steered rows and serves them all. Its predictions are
dropped once the last has read them, so memory holds those of one pass, however many texts wait.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from skillbench.engine.requests import Continuation
from skillbench.engine.rows import Row

_PIECE = 512  # tokens; a longer continuation is compared piece by piece
_SLICE = 32  # positions whose float32 distributions are worked on at once


@dataclass(frozen=True)
class Piece:
    """The tokens of `text` from `start` on."""

    text: Continuation
    start: int

    @property
    def unsteered(self) -> "Piece":
        return Piece(replace(self.text, steering=None), self.start)


@dataclass
class _Reference:
    readers: int
    """The steered rows that have yet to compare themselves with the logits."""
    logits: Tensor | None = None


class _Comparison(Row[float]):
    """Unsteered, it leaves its logits in `reference`. Steered, it compares its own with them."""

    def __init__(self, piece: Piece, reference: _Reference) -> None:
        text = piece.text
        super().__init__((*text.prompt, *text.tokens[:-1]), len(text.prompt), text.steering)
        self.read_from += piece.start
        self._reference = reference

    @property
    def order(self) -> tuple[str, list[int]]:
        return "", self.tokens  # a text's rows stay together, whatever their steering

    def read(self, outputs: Tensor, chosen: list[int]) -> None:
        reference = self._reference
        if self.steering is None:
            reference.logits = outputs.clone()  # a view would keep the whole pass alive
            self.finish(0.0)
            return
        assert reference.logits is not None
        slices = zip(reference.logits.split(_SLICE), outputs.split(_SLICE), strict=True)
        self.finish(torch.stack([_divergence(*pair) for pair in slices]).sum().item())
        reference.readers -= 1
        if not reference.readers:
            reference.logits = None


def divergences(
    continuations: Sequence[Continuation],
    run: Callable[[Sequence[Piece], Callable[[Piece], Row[float]]], Iterator[tuple[int, float]]],
) -> Iterator[tuple[int, float]]:
    """`run` takes pieces and a way to make the row of each, and streams the rows' results."""
    owners: dict[Piece, list[int]] = {}
    for index, continuation in enumerate(continuations):
        for piece in _pieces(continuation):
            owners.setdefault(piece, []).append(index)
    left = Counter(index for indices in owners.values() for index in indices)
    yield from ((index, 0.0) for index in range(len(continuations)) if not left[index])

    readers = Counter(piece.unsteered for piece in owners)
    references = {piece: _Reference(count) for piece, count in readers.items()}
    # The sort is stable, and so are both paths' own, so each reference runs before its readers.
    pieces = sorted([*references, *owners], key=lambda p: (*p.text.prompt, *p.text.tokens))
    sums = [0.0] * len(continuations)
    for at, nats in run(pieces, lambda piece: _Comparison(piece, references[piece.unsteered])):
        for index in owners.get(pieces[at], ()):
            sums[index] += nats
            left[index] -= 1
            if not left[index]:
                yield index, max(0.0, sums[index])  # rounding can leave it just below


def _pieces(text: Continuation) -> list[Piece]:
    """An unsteered continuation has none, as it cannot diverge."""
    if not (text.steering and text.steering.blocks):
        return []
    return [
        Piece(Continuation(tuple(text.prompt), tuple(tokens), text.steering), start)
        for start in range(0, len(text.tokens), _PIECE)
        for tokens in [text.tokens[: start + _PIECE]]
    ]


def _divergence(unsteered: Tensor, steered: Tensor) -> Tensor:
    """The summed KL divergence between two tables of logits, `[positions, vocabulary]`."""
    log_p, log_q = (logits.float().log_softmax(dim=-1) for logits in (unsteered, steered))
    p = log_p.exp()
    return torch.where(p > 0, p * (log_p - log_q), 0).sum()  # a banned token's logit is -inf
