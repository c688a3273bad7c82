"""How much the engine takes on at once."""

from dataclasses import astuple, dataclass
from typing import Any

from skillbench.engine.devices import free_memory
from skillbench.models.blocks import text_config

_SHARE_OF_FREE_MEMORY = 0.5
_CPU_GATHER_BYTES = 2 * 2**20  # so that keys which were just fetched are still in the CPU's cache
_LARGE_CARD = 32 * 2**30  # free bytes from which an accelerator gets its full limits


@dataclass(frozen=True)
class Limits:
    rows: int
    """Sequences in the batch."""
    step: int
    """Tokens in a forward pass, beyond which no further row joins it."""
    cache: int
    """Tokens whose keys and values are held."""
    gather: int
    """Keys read by one attention call."""
    idle: int = 0
    """Tokens that cost about as much as reading the weights. Guesses fill a pass up to it."""

    @classmethod
    def for_model(cls, model: Any, rows: int | None = None) -> "Limits":
        config, free = text_config(model), free_memory(model.device)
        per_block = _key_and_value_size(config) * model.dtype.itemsize
        cache = int(_SHARE_OF_FREE_MEMORY * free / (per_block * config.num_hidden_layers))
        if model.device.type == "cpu":  # which multiplies no faster with more rows
            gather = max(1, _CPU_GATHER_BYTES // per_block)
            return cls(rows=rows or 128, step=512, cache=cache, gather=gather, idle=32)
        most = max(32, min(1024, 1024 * free // _LARGE_CARD))
        return cls(rows=rows or most, step=8 * most, cache=cache, gather=128 * most, idle=64)

    def halved(self) -> "Limits":
        return Limits(*(max(1, n // 2) for n in astuple(self)))


def _key_and_value_size(config: Any) -> int:
    """The numbers that one block keeps of one token."""
    heads = getattr(config, "num_attention_heads", 1)
    kv_heads = getattr(config, "num_key_value_heads", None) or heads
    head_size = getattr(config, "head_dim", None) or config.hidden_size // heads
    return int(2 * kv_heads * head_size)
