"""Attention for a flat stream of tokens, whose keys and values lie anywhere in a pool of slots.

It is registered with transformers' attention interface, so each architecture keeps its own code
for everything else.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from skillbench.engine.scheduler import Seat, Slots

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


class Span(NamedTuple):
    """`size` consecutive tokens of a row, at `offset` in the stream. They own the last `slots`."""

    size: int
    slots: Slots
    offset: int


@dataclass(frozen=True)
class Bucket:
    """Spans of about one size, padded so that a single call serves them all."""

    queries: Tensor  # [spans, queries]: places in the stream
    slots: Tensor  # [spans, keys]
    mask: Tensor  # [spans, 1, queries * group, keys]: 0 or -inf


class Step:
    """One forward pass: where its tokens' keys go, and which keys each of them sees."""

    def __init__(self, seats: Sequence[Seat], pool: Pool, gather: int) -> None:
        self._pool = pool
        self._written = np.concatenate([seat.slots[seat.start :] for seat in seats])
        self._groups = list(_grouped(list(_spans(seats)), gather))
        self._plans: dict[torch.device, tuple[Tensor, list[Bucket], Tensor]] = {}

    def attend(
        self, module: nn.Module, query: Tensor, key: Tensor, value: Tensor, scale: float | None
    ) -> Tensor:
        """`query` is `[tokens, heads, head]`; `key` and `value` are `[tokens, kv_heads, head]`."""
        (_, heads, head), kv_heads = query.shape, key.shape[1]
        group = heads // kv_heads
        if query.device not in self._plans:
            self._plans[query.device] = self._plan(group, query)
        written, buckets, unpadded = self._plans[query.device]
        pool = self._pool.store(module, written, torch.stack((key, value), dim=1))
        outputs = []
        for bucket in buckets:
            spans = len(bucket.slots)
            seen = pool.index_select(0, bucket.slots.flatten()).view(spans, -1, 2, kv_heads, head)
            keys, values = seen.permute(2, 0, 3, 1, 4)  # each [spans, kv_heads, keys, head]
            # The heads that share a key head become further queries, so no key is repeated.
            folded = query[bucket.queries].view(spans, -1, kv_heads, group, head).transpose(1, 2)
            output = nn.functional.scaled_dot_product_attention(
                folded.flatten(2, 3), keys, values, attn_mask=bucket.mask, scale=scale
            )
            outputs.append(
                output.unflatten(2, (-1, group)).transpose(1, 2).reshape(-1, heads, head)
            )
        return torch.cat(outputs).index_select(0, unpadded)

    def _plan(self, group: int, like: Tensor) -> tuple[Tensor, list[Bucket], Tensor]:
        def tensor(array: Any) -> Tensor:
            return torch.as_tensor(array, device=like.device)

        buckets, unpadded, done = [], np.empty_like(self._written), 0
        for spans in self._groups:
            counts, offsets = np.array([(span.size, span.offset) for span in spans]).T[..., None]
            lengths = np.array([[len(span.slots)] for span in spans])
            # Padding repeats real entries: an unwritten slot may hold NaN, which no mask hides.
            nth = np.minimum(np.arange(counts.max()), counts - 1)
            slots = np.empty((len(spans), lengths.max()), np.int64)
            for padded, span in zip(slots, spans, strict=True):
                padded[: len(span.slots)], padded[len(span.slots) :] = span.slots, span.slots[0]
            position = tensor(lengths - counts + nth).repeat_interleave(group, dim=1)
            hidden = torch.arange(slots.shape[1], device=like.device) > position[:, None, :, None]
            mask = like.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
            buckets.append(Bucket(tensor(offsets + nth), tensor(slots), mask))
            unpadded[offsets + nth] = done + nth + nth.shape[1] * np.arange(len(spans))[:, None]
            done += nth.size
        return tensor(self._written), buckets, tensor(unpadded)


def _spans(seats: Sequence[Seat]) -> Iterator[Span]:
    offset = 0
    for seat in seats:
        for start in range(seat.start, len(seat.slots), _MOST_QUERIES):
            count = min(_MOST_QUERIES, len(seat.slots) - start)
            yield Span(count, seat.slots[: start + count], offset)
            offset += count


def _grouped(spans: list[Span], gather: int) -> Iterator[list[Span]]:
    """Decoding rows apart from prompts, by length, with at most `gather` keys in a group."""
    for decoding in (True, False):
        alike = sorted((s for s in spans if (s.size == 1) == decoding), key=lambda s: -len(s.slots))
        while alike:
            size = max(1, gather // len(alike[0].slots))
            yield alike[:size]
            del alike[:size]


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
    query, key, value = (states[0].transpose(0, 1) for states in (query, key, value))
    return step.attend(module, query, key.to(value.dtype), value, scaling)[None], None


AttentionInterface.register(IMPLEMENTATION, _attention)
