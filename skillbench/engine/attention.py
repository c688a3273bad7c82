"""Attention for a flat stream of tokens, whose keys and values lie anywhere in a pool of slots.

It is registered with transformers' attention interface, so each architecture keeps its own code
for everything else.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from skillbench.engine.buckets import Buckets, Layout
from skillbench.engine.parts import grouped_parts
from skillbench.engine.scheduler import Seat
from skillbench.models.blocks import text_config

_IMPLEMENTATION = "skillbench_pooled"


class Pool:
    """Keys and values for every block, allocated once, on the device where the block runs.

    Each device also keeps the table of every row's slots, so that a pass sends only what is new.
    """

    def __init__(self, capacity: int, lanes: int, longest: int) -> None:
        self._capacity, self._table_shape = capacity, (lanes, longest)
        self._blocks: dict[nn.Module, Tensor] = {}
        self._tables: dict[torch.device, Tensor] = {}

    def store(self, module: nn.Module, slots: Tensor, keys_values: Tensor) -> Tensor:
        """Write `[tokens, 2, kv_heads, head]` into `slots`, and return the block's whole pool."""
        if module not in self._blocks:
            self._blocks[module] = keys_values.new_empty(self._capacity, *keys_values.shape[1:])
        return self._blocks[module].index_copy_(0, slots, keys_values)

    def note(self, lanes: Tensor, positions: Tensor, slots: Tensor) -> Tensor:
        """Enter slots into their device's table, and return it: `[lanes, positions]`."""
        if slots.device not in self._tables:
            self._tables[slots.device] = slots.new_empty(self._table_shape, dtype=torch.int32)
        return self._tables[slots.device].index_put_((lanes, positions), slots.int())


class Step:
    """One forward pass: where its tokens' keys go, and which keys each of them sees."""

    def __init__(self, seats: Sequence[Seat], pool: Pool, gather: int) -> None:
        self.seats, self._pool, self._gather = seats, pool, gather
        self._longest = max(len(seat.slots) for seat in seats)
        # Lane, position and slot of the stream's tokens, and then of the new seats' prefixes.
        entries = [(s.lane, at, s.slots[at]) for s in seats for at in range(s.start, len(s.slots))]
        prefixes = [
            (np.full(s.start, s.lane), np.arange(s.start), np.array(s.slots[: s.start], np.int64))
            for s in seats
            if s.is_new
        ]
        self._entries = np.hstack([np.array(entries).T, *prefixes])
        self._layouts: dict[torch.device, tuple[Layout, Tensor]] = {}
        self._plans: dict[tuple[torch.device, int | None], Buckets] = {}

    def attend(
        self,
        module: nn.Module,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        scale: float,
        window: int | None,
        softcap: float | None,
    ) -> Tensor:
        """`query` is `[tokens, heads, head]`; `key` and `value` are `[tokens, kv_heads, head]`."""
        query, device = query.unflatten(1, (key.shape[1], -1)), query.device
        if device not in self._layouts:
            lanes, positions, slots = torch.as_tensor(self._entries, device=device)
            layout = Layout(self._pool.note(lanes, positions, slots), positions[: len(query)])
            self._layouts[device] = layout, slots[: len(query)]
        layout, written = self._layouts[device]
        window = window if window and window < self._longest else None
        if (device, window) not in self._plans:
            groups = grouped_parts(self.seats, window, self._gather, share=query.is_cpu)
            self._plans[device, window] = Buckets(groups, layout, window, query)
        pool = self._pool.store(module, written, torch.stack((key, value), dim=1))
        return self._plans[device, window].attend(pool, query, scale, softcap).flatten(1, 2)


@contextmanager
def pooled_attention(model: Any) -> Iterator[None]:
    """Inside it, the model takes a `step` and attends as that says."""
    config = text_config(model)
    previous, config._attn_implementation = config._attn_implementation, _IMPLEMENTATION
    try:
        yield
    finally:
        config._attn_implementation = previous


def _attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    step: Step,
    scaling: float | None = None,
    sliding_window: int | None = None,
    softcap: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    query, key, value = (each[0].transpose(0, 1).to(value.dtype) for each in (query, key, value))
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    return step.attend(module, query, key, value, scale, sliding_window, softcap)[None], None


AttentionInterface.register(_IMPLEMENTATION, _attention)
