"""Choosing tokens when decoding is not plain greedy: for the whole batch, on the model's device.

Each candidate's score gets Gumbel noise, and the highest wins, which is a draw from the softmax.
The noise is a hash of the row's seed and prompt, the position and the candidate. So it needs no
generator for each row, and neither the batch nor the device changes it.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor

from skillbench.engine.requests import Sampling, Tokens

_AT_ONCE = 128  # draws; each holds a few copies of the vocabulary's scores


class Sampler:
    """One row's way of choosing tokens."""

    def __init__(self, sampling: Sampling, prompt: Tokens) -> None:
        self.rule = replace(sampling, seed=0)
        self.key = hash((sampling.seed, *prompt))  # integers hash alike in every process
        self.penalises = sampling.repetition_penalty != 1
        self.written: Tensor | None = None
        """If it penalises: which tokens of the vocabulary were in the row at the last draw."""


class Draw(NamedTuple):
    """A token is wanted after `tokens[position]`, whose logits are at `place` in the pass's."""

    sampler: Sampler
    tokens: Sequence[int]
    position: int
    place: int


def sample(draws: Sequence[Draw], logits: Tensor, chosen: Tensor) -> None:
    """Write each draw's token into its place in `chosen`."""
    by_rule: dict[Sampling, list[Draw]] = {}
    for draw in draws:
        by_rule.setdefault(draw.sampler.rule, []).append(draw)
    for rule, alike in by_rule.items():
        for start in range(0, len(alike), _AT_ONCE):
            batch = alike[start : start + _AT_ONCE]
            places = torch.tensor([draw.place for draw in batch], device=logits.device)
            chosen[places] = _choose(rule, batch, logits[places].float())


def _choose(rule: Sampling, draws: Sequence[Draw], scores: Tensor) -> Tensor:
    """It applies the settings in the order that `generate` does."""
    if (penalty := rule.repetition_penalty) != 1:
        lowered = torch.where(scores < 0, scores * penalty, scores / penalty)
        scores = torch.where(_written(draws, scores), lowered, scores)
    if not rule.temperature:
        return scores.argmax(dim=1)
    candidates = torch.arange(scores.shape[1], device=scores.device).expand_as(scores)
    if 0 < rule.top_k < scores.shape[1]:
        scores, candidates = scores.topk(rule.top_k)  # what follows then sorts only these
    scores = scores / rule.temperature
    if rule.top_p < 1:
        scores = _filtered(transformers.TopPLogitsWarper(rule.top_p), scores)
    if rule.min_p:
        scores = _filtered(transformers.MinPLogitsWarper(rule.min_p), scores)
    keys = [hash((draw.sampler.key, draw.position)) for draw in draws]
    noise = _gumbel(torch.tensor(keys, device=scores.device)[:, None], candidates)
    return candidates.gather(1, (scores + noise).argmax(dim=1, keepdim=True))[:, 0]


def _filtered(warper: Any, scores: Tensor) -> Tensor:
    kept: Tensor = warper(input_ids=None, scores=scores)
    return kept


def _written(draws: Sequence[Draw], scores: Tensor) -> Tensor:
    """`[draws, vocabulary]`: the tokens in each row. Only its last token can be new."""
    masks = []
    for sampler, tokens, _, _ in draws:
        if sampler.written is None:
            sampler.written = torch.zeros_like(scores[0], dtype=torch.bool)
            sampler.written[tokens] = True
        masks.append(sampler.written)
    last = torch.tensor([[draw.tokens[-1]] for draw in draws], device=scores.device)
    written = torch.stack(masks).scatter_(1, last, True)
    for draw, mask in zip(draws, written, strict=True):
        draw.sampler.written = mask
    return written


def _gumbel(keys: Tensor, candidates: Tensor) -> Tensor:
    """Standard Gumbel noise from the SplitMix64 generator, with `keys` as its seeds."""
    bits = keys + candidates * _signed(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ _shifted(bits, shift)) * _signed(factor)
    uniform = (_shifted(bits, 24).float() / 2**40).clamp(2**-41, 1 - 2**-24)
    return -(-(-uniform).log1p()).log()  # from 1 - u, since floats are finest near 0


def _signed(value: int) -> int:
    """torch has arithmetic for signed 64-bit integers only. It wraps around in the same way."""
    return value - 2**64


def _shifted(bits: Tensor, places: int) -> Tensor:
    """Shifted right as if unsigned."""
    return (bits >> places) & ((1 << (64 - places)) - 1)
