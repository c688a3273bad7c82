"""Models of real shapes with random weights, and requests for them. Nothing is downloaded."""

import random
from contextlib import nullcontext
from typing import Any

import torch
from tokenizers import Tokenizer, models
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from skillbench import Request, Steering, steer
from skillbench.engine import Response
from skillbench.models.blocks import model_shape

SHAPES: dict[str, dict[str, Any]] = {
    "qwen3-0.6b": {
        "model_type": "qwen3",
        "vocab_size": 151936,
        "hidden_size": 1024,
        "intermediate_size": 3072,
        "num_hidden_layers": 28,
        "num_attention_heads": 16,
        "num_key_value_heads": 8,
        "head_dim": 128,
        "tie_word_embeddings": True,
    },
}

ROUNDING = {torch.float32: 2e-3, torch.float16: 0.05, torch.bfloat16: 0.3}
"""The largest `shortfall` that rounding explains. A token picked at random falls short by 3."""


def load(name: str, dtype: torch.dtype, device: torch.device, **changes: Any) -> tuple[Any, Any]:
    """The model, which has no end token, and a tokenizer that writes each token as its number."""
    torch.manual_seed(0)
    config = AutoConfig.for_model(**SHAPES[name] | changes)
    with device:
        model = AutoModelForCausalLM.from_config(config, dtype=dtype).eval()
    numbers = models.WordLevel({str(token): token for token in range(config.vocab_size)}, "0")
    return model, PreTrainedTokenizerFast(tokenizer_object=Tokenizer(numbers), pad_token="0")


def requests(model: Any, count: int, new_tokens: int) -> list[Request]:
    """Prompts of 80 to 120 tokens, of which 60 are shared, all under one steering."""
    dice, vocabulary = random.Random(0), range(1, model.config.vocab_size)
    depth, width = model_shape(model)
    offsets = torch.randn(depth, width, generator=torch.Generator().manual_seed(0)) / 10
    offsets[: depth // 2] = 0
    shared, steering = dice.choices(vocabulary, k=60), Steering(offsets)
    questions = (dice.choices(vocabulary, k=dice.randint(20, 60)) for _ in range(count))
    return [Request((*shared, *question), steering, new_tokens) for question in questions]


@torch.inference_mode()
def shortfall(model: Any, request: Request, response: Response) -> float:
    """How far a token of the response falls below the best logit of a plain forward pass, at most.

    Random weights leave near ties, at which two right implementations can part ways for good.
    So each token is judged after the tokens that were in fact written.
    """
    start, steering = len(request.prompt), request.steering
    tokens = torch.tensor([request.prompt + response.tokens], device=model.device)
    with steer(model, steering, prompt_length=start) if steering else nullcontext():
        logits = model(tokens, use_cache=False).logits[0, start - 1 : -1].float()
    return (logits.amax(dim=1) - logits.gather(1, tokens[:, start:].T)[:, 0]).max().item()
