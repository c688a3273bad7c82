"""Groups of queries that one attention call serves.

A bucket reads a pool `[slots, 2, kv_heads, head]` and queries `[tokens, kv_heads, group, head]`,
where a group is the heads that share a key head. It returns `[len(places), kv_heads, group, head]`.
Padding repeats real entries: an unwritten slot may hold NaN, which no mask hides.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from skillbench.engine.scheduler import Slots


class Span(NamedTuple):
    """`size` consecutive tokens of a row, at `offset` in the stream. They own the last `slots`."""

    size: int
    slots: Slots
    offset: int


class Padded:
    """Spans of about one size, for torch's fused attention."""

    def __init__(self, spans: Sequence[Span], like: Tensor) -> None:
        counts, offsets, lengths = np.array([(s.size, s.offset, len(s.slots)) for s in spans]).T
        nth = np.minimum(np.arange(counts.max()), counts[:, None] - 1)
        self.places = (offsets[:, None] + nth).flatten()
        self._queries = torch.as_tensor(self.places, device=like.device)
        self._slots = _padded([span.slots for span in spans], like)
        seen = (lengths - counts)[:, None] + nth + 1
        self._mask = _mask(seen.repeat(like.shape[2], axis=1), like)[:, None]

    def attend(self, pool: Tensor, query: Tensor, scale: float) -> Tensor:
        seen = pool.index_select(0, self._slots.flatten()).unflatten(0, self._slots.shape)
        keys, values = seen.permute(2, 0, 3, 1, 4)  # each [spans, kv_heads, keys, head]
        # A group's heads become further queries, so no key is repeated.
        folded = query[self._queries].unflatten(0, (len(seen), -1)).transpose(1, 2)
        output = nn.functional.scaled_dot_product_attention(
            folded.flatten(2, 3), keys, values, attn_mask=self._mask, scale=scale
        )
        return output.reshape(folded.shape).transpose(1, 2).flatten(0, 1)


class Siblings:
    """Single tokens, of rows that begin with the same `shared` slots.

    For one query, a CPU spends its time fetching keys and values. So the shared ones are fetched
    once for all rows, and a row's own values are summed where they lie in the pool.
    """

    def __init__(self, spans: Sequence[Span], shared: int, like: Tensor) -> None:
        _, kv_heads, group, _ = like.shape
        self.places = np.array([span.offset for span in spans])
        self._shared = torch.as_tensor(spans[0].slots[:shared])
        own = [span.slots[shared:] for span in spans]
        self._mask = _mask(np.array([[len(slots)] for slots in own]), like)
        # Places in the pool as a list of vectors: [kv_heads, rows, keys].
        self._keys = 2 * kv_heads * _padded(own, like) + torch.arange(kv_heads)[:, None, None]
        self._values = (self._keys + kv_heads).flatten(0, 1).repeat_interleave(group, dim=0)

    def attend(self, pool: Tensor, query: Tensor, scale: float) -> Tensor:
        vectors = pool.flatten(0, 2)
        shared_keys, shared_values = pool.index_select(0, self._shared).permute(1, 2, 0, 3)
        query = (scale * query[self.places]).transpose(0, 1).contiguous()  # [kv_heads, rows, ...]
        own_scores = query @ nn.functional.embedding(self._keys, vectors).mT + self._mask
        scores = [query.flatten(1, 2) @ shared_keys.mT, own_scores.flatten(1, 2)]
        shared, own = torch.cat(scores, 2).softmax(2).tensor_split([len(self._shared)], 2)
        output = nn.functional.embedding_bag(
            self._values, vectors, mode="sum", per_sample_weights=own.reshape(self._values.shape)
        )
        from_shared = torch.bmm(shared, shared_values)
        return (output.view_as(query) + from_shared.view_as(query)).transpose(0, 1)


def buckets(spans: Sequence[Span], gather: int, like: Tensor) -> Iterator[Padded | Siblings]:
    """Each fetches at most `gather` keys for its rows. `like` is shaped as the queries are."""
    decoding = [span for span in spans if span.size == 1]
    yield from _by_length([span for span in spans if span.size > 1], gather, like)
    unfused = like.is_cpu and like.dtype == torch.float32  # half precision needs the fused kernel
    yield from (_by_prefix if unfused else _by_length)(decoding, gather, like)


def _by_length(spans: Sequence[Span], gather: int, like: Tensor) -> Iterator[Padded]:
    left = sorted(spans, key=lambda span: -len(span.slots))
    while left:
        size = max(1, gather // len(left[0].slots))
        yield Padded(left[:size], like)
        del left[:size]


def _by_prefix(spans: Sequence[Span], gather: int, like: Tensor) -> Iterator[Siblings]:
    """Rows are admitted in sorted order, so those with a prefix in common are neighbours."""
    left = list(spans)
    while left:
        first = left[0].slots
        size, shared, longest = 1, len(first) - 1, len(first)
        for span in left[1:]:
            most = min(shared, len(span.slots) - 1)
            common = int(np.append(span.slots[:most] == first[:most], False).argmin())
            longest = max(longest, len(span.slots))
            if (size + 1) * (longest - common) > gather:
                break
            size, shared = size + 1, common
        yield Siblings(left[:size], shared, like)
        del left[:size]


def _padded(rows: Sequence[Slots], like: Tensor) -> Tensor:
    table = np.empty((len(rows), max(map(len, rows))), np.int64)
    for padded, slots in zip(table, rows, strict=True):
        padded[: len(slots)], padded[len(slots) :] = slots, slots[0]
    return torch.as_tensor(table, device=like.device)


def _mask(seen: Slots, like: Tensor) -> Tensor:
    """`[spans, queries, keys]`, from how many keys each query sees: 0 for those, then -inf."""
    counts = torch.as_tensor(seen, device=like.device)
    hidden = torch.arange(int(seen.max()), device=like.device) >= counts[..., None]
    return like.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
