"""The logit lens: a direction read as if it were the last block's output."""

from dataclasses import dataclass

import torch
from torch import Tensor

from skillbench.engine import Engine
from skillbench.models.blocks import editing, find_decoder

_TOKENS = 8


@dataclass(frozen=True)
class Lens:
    promoted: list[str]
    suppressed: list[str]


@torch.inference_mode()
def logit_lens(engine: Engine, vector: Tensor) -> Lens:
    """The model applies its own final norm and unembedding, so no architecture needs naming.

    This needs the weights, and so the engine itself rather than any back end.
    The logits of −v are subtracted from those of v, which cancels any bias.
    """
    if not vector.any():
        return Lens([], [])
    model, tokenizer, blocks = engine.model, engine.tokenizer, find_decoder(engine.model)[1]
    both = torch.stack([vector, -vector])[:, None] / vector.square().mean().sqrt()
    anything = torch.zeros(2, 1, dtype=torch.long, device=model.device)
    with editing(blocks, [len(blocks) - 1], lambda _, hidden: both.to(hidden)):
        logits = model(input_ids=anything, attention_mask=anything + 1, use_cache=False).logits
    toward, away = logits[:, 0, : len(tokenizer)].float()
    order = (toward - away).argsort(descending=True).tolist()
    promoted, suppressed = (
        [tokenizer.decode([token]) for token in end[:_TOKENS]] for end in (order, order[::-1])
    )
    return Lens(promoted, suppressed)
