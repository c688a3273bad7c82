"""Attention for a flat stream of tokens, whose keys and values lie anywhere in a pool of slots.

It is registered with transformers' attention interface, so each architecture keeps its own code
for everything else.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from skillbench.engine.buckets import Padded, Siblings, Span, buckets
from skillbench.engine.scheduler import Seat

IMPLEMENTATION = "skillbench_pooled"
_MOST_QUERIES = 64  # a longer prompt is cut into spans, each of which skips the keys after it


class Pool:
    """Keys and values for every block, allocated once, on the device where the block runs."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._blocks: dict[nn.Module, Tensor] = {}

    def store(self, module: nn.Module, slots: Tensor, keys_values: Tensor) -> Tensor:
        """Write `[tokens, 2, kv_heads, head]` into `slots`, and return the block's whole pool."""
        if module not in self._blocks:
            self._blocks[module] = keys_values.new_empty(self._capacity, *keys_values.shape[1:])
        return self._blocks[module].index_copy_(0, slots, keys_values)


class Step:
    """One forward pass: where its tokens' keys go, and which keys each of them sees."""

    def __init__(self, seats: Sequence[Seat], pool: Pool, gather: int) -> None:
        self._pool, self._gather, self._spans = pool, gather, list(_spans(seats))
        self._written = np.concatenate([seat.slots[seat.start :] for seat in seats])
        self._plans: dict[torch.device, tuple[Tensor, list[Padded | Siblings], Tensor]] = {}

    def attend(
        self, module: nn.Module, query: Tensor, key: Tensor, value: Tensor, scale: float
    ) -> Tensor:
        """`query` is `[tokens, heads, head]`; `key` and `value` are `[tokens, kv_heads, head]`."""
        query = query.unflatten(1, (key.shape[1], -1))
        if query.device not in self._plans:
            self._plans[query.device] = self._plan(query)
        written, planned, unpadded = self._plans[query.device]
        pool = self._pool.store(module, written, torch.stack((key, value), dim=1))
        outputs = [bucket.attend(pool, query, scale) for bucket in planned]
        return torch.cat(outputs).index_select(0, unpadded).flatten(1, 2)

    def _plan(self, like: Tensor) -> tuple[Tensor, list[Padded | Siblings], Tensor]:
        planned = list(buckets(self._spans, self._gather, like))
        places = np.concatenate([bucket.places for bucket in planned])
        first = np.unique(places, return_index=True)[1]
        written, unpadded = (torch.as_tensor(a, device=like.device) for a in (self._written, first))
        return written, planned, unpadded


def _spans(seats: Sequence[Seat]) -> Iterator[Span]:
    offset = 0
    for seat in seats:
        for start in range(seat.start, len(seat.slots), _MOST_QUERIES):
            count = min(_MOST_QUERIES, len(seat.slots) - start)
            yield Span(count, seat.slots[: start + count], offset)
            offset += count


def _attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    step: Step,
    scaling: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    query, key, value = (each[0].transpose(0, 1).to(value.dtype) for each in (query, key, value))
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    return step.attend(module, query, key, value, scale)[None], None


AttentionInterface.register(IMPLEMENTATION, _attention)
