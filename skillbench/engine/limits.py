"""How much the engine takes on at once."""

from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import psutil
import torch

from skillbench.models.blocks import text_config

_SHARE_OF_FREE_MEMORY = 0.5
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")  # psutil sees only the host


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
    """Tokens that a pass takes in about the time of one. Guesses fill a smaller batch up to it."""

    @classmethod
    def for_model(cls, model: Any, rows: int | None = None) -> "Limits":
        cache = int(_SHARE_OF_FREE_MEMORY * free_memory(model.device) / _bytes_per_token(model))
        if model.device.type == "cpu":
            # A CPU multiplies no faster with more rows, and small gathers stay in its cache.
            return cls(rows=rows or 128, step=512, cache=cache, gather=4096, idle=16)
        return cls(rows=rows or 1024, step=8192, cache=cache, gather=131072, idle=64)

    def halved(self) -> "Limits":
        return Limits(*(max(1, n // 2) for n in astuple(self)))


def free_memory(device: torch.device) -> int:
    if device.type == "cuda":
        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + unused
    free = psutil.virtual_memory().available  # Apple's GPUs share it
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdecimal():
        return max(0, min(free, int(limit) - psutil.Process().memory_info().rss))
    return free


def keep_freed_memory() -> None:
    """Stop glibc from returning each pass's activations to the system, to fault them in again.

    It raises both of its thresholds to fit the largest block yet freed, up to 32 MiB (see
    M_MMAP_THRESHOLD in mallopt(3)). So one block, allocated and dropped, is all that it takes.
    """
    torch.empty(31 * 2**20, dtype=torch.uint8)


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA has an exception class for it. The CPU and MPS allocators say so in words."""
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(
        words in str(error)
        for words in ("can't allocate memory", "not enough memory", "out of memory")
    )


def _bytes_per_token(model: Any) -> int:
    config = text_config(model)
    heads = getattr(config, "num_attention_heads", 1)
    kv_heads = getattr(config, "num_key_value_heads", None) or heads
    head_size = getattr(config, "head_dim", None) or config.hidden_size // heads
    return int(2 * config.num_hidden_layers * kv_heads * head_size * model.dtype.itemsize)
