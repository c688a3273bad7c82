"""Choosing a token when decoding is not plain greedy."""

import torch
import transformers
from torch import Tensor

from skillbench.engine.requests import Sampling


class Sampler:
    """Each row draws from its own seed, so its batch does not change what it samples."""

    def __init__(self, sampling: Sampling) -> None:
        self._generator = torch.Generator().manual_seed(sampling.seed)
        self._greedy = not sampling.temperature
        self._processors = transformers.LogitsProcessorList(
            processor(value)
            for processor, value, neutral in (
                (transformers.RepetitionPenaltyLogitsProcessor, sampling.repetition_penalty, 1),
                (transformers.TemperatureLogitsWarper, sampling.temperature, 0),
                (transformers.TopKLogitsWarper, sampling.top_k, 0),
                (transformers.TopPLogitsWarper, sampling.top_p, 1),
                (transformers.MinPLogitsWarper, sampling.min_p, 0),
            )
            if value != neutral
        )

    def __call__(self, tokens: list[int], logits: Tensor) -> int:
        scores = self._processors(torch.tensor([tokens]), logits[None].to("cpu", torch.float32))
        if self._greedy:
            return int(scores.argmax())
        return int(torch.multinomial(scores.softmax(dim=-1), 1, generator=self._generator))
