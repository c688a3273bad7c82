"""Choosing a token when decoding is not plain greedy."""

from typing import Any

import torch
import transformers
from torch import Tensor

from skillbench.engine.requests import Sampling

_PROCESSORS = {  # in the order that `generate` applies them
    "repetition_penalty": transformers.RepetitionPenaltyLogitsProcessor,
    "temperature": transformers.TemperatureLogitsWarper,
    "top_k": transformers.TopKLogitsWarper,
    "top_p": transformers.TopPLogitsWarper,
    "min_p": transformers.MinPLogitsWarper,
}


class Sampler:
    """Each row draws from its own seed, so its batch does not change what it samples."""

    def __init__(self, sampling: Sampling) -> None:
        self._generator = torch.Generator().manual_seed(sampling.seed)
        self._greedy = not sampling.temperature
        self._processors: Any = transformers.LogitsProcessorList(
            processor(getattr(sampling, field))
            for field, processor in _PROCESSORS.items()
            if getattr(sampling, field) != getattr(Sampling, field)
        )

    def __call__(self, tokens: list[int], logits: Tensor) -> int:
        scores = self._processors(torch.tensor([tokens]), logits[None].to("cpu", torch.float32))
        if self._greedy:
            return int(scores.argmax())
        return int(torch.multinomial(scores.softmax(dim=-1), 1, generator=self._generator))
