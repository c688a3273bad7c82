"""Attention over groups of parts, each padded to one shape and served by one call.

A pool is `[slots, 2, kv_heads, head]`. Queries and outputs are `[tokens, kv_heads, group, head]`,
where a group is the heads that share a key head. Padding repeats real entries: an unwritten slot
may hold NaN, which no mask hides.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from skillbench.engine.parts import Part


class Layout(NamedTuple):
    """Where a pass's tokens are, on the device that attends to them."""

    slots: Tensor
    """`[lanes, positions]`: the slot of every token of every row."""
    positions: Tensor
    """The position of each token of the stream in its row."""


class Buckets:
    """One pass's attention, planned once for all blocks that have the same window."""

    def __init__(
        self, groups: Iterable[Sequence[Part]], layout: Layout, window: int | None, like: Tensor
    ) -> None:
        """`like` has the queries' shape, dtype and device."""
        self._buckets = [_Bucket(parts, layout, window, like) for parts in groups]
        # Which of the buckets' outputs belong to each query: [tokens, most parts], padded with -1.
        owners = np.concatenate([bucket.owners for bucket in self._buckets])
        outputs = owners.argsort(kind="stable")[np.count_nonzero(owners < 0) :]
        nth = np.arange(len(outputs)) - owners[outputs].searchsorted(owners[outputs])
        table = np.full((len(like), nth.max() + 1), -1)
        table[owners[outputs], nth] = outputs
        self._outputs = torch.as_tensor(table, device=like.device)

    def attend(self, pool: Tensor, query: Tensor, scale: float, softcap: float | None) -> Tensor:
        merging = self._outputs.shape[1] > 1
        results = [bucket.attend(pool, query, scale, softcap, merging) for bucket in self._buckets]
        outputs = torch.cat([output for output, _ in results])[self._outputs]
        if not merging:
            return outputs[:, 0]
        # A part weighs as much as its share of the softmax's denominator.
        log_sums = torch.cat([sums for _, sums in results if sums is not None])[self._outputs]
        log_sums[self._outputs < 0] = -torch.inf
        return (log_sums.softmax(dim=1)[..., None] * outputs).sum(dim=1).to(query.dtype)


class _Bucket:
    def __init__(
        self, parts: Sequence[Part], layout: Layout, window: int | None, like: Tensor
    ) -> None:
        table = np.array(parts).T[..., None]
        key_count, query_count, _, _, first_query = table
        nth = np.arange(query_count.max())
        self.owners = np.where(nth < query_count, first_query + nth, -1).flatten()
        """The query of each output, or -1 for padding."""
        queries = first_query + np.minimum(nth, query_count - 1)
        self._queries = torch.as_tensor(queries, device=like.device)  # [parts, queries]

        count, _, lane, first, _ = torch.as_tensor(table, device=like.device)
        keys = first + torch.arange(int(key_count.max()), device=like.device)  # [parts, keys]
        self._slots = layout.slots[lane, keys.minimum(first + count - 1)]
        distance = layout.positions[self._queries][:, :, None] - keys[:, None]
        hidden = (distance < 0) | (keys >= first + count)[:, None]
        if window:
            hidden |= distance >= window
        self._mask = None  # or [parts, 1, queries × group, keys]
        if not like.is_cpu or hidden.any():  # asking an accelerator would mean waiting for it
            mask = like.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
            self._mask = mask.repeat_interleave(like.shape[2], dim=1)[:, None]

    def attend(
        self, pool: Tensor, query: Tensor, scale: float, softcap: float | None, merging: bool
    ) -> tuple[Tensor, Tensor | None]:
        """The outputs and, for merging, the logarithms of their softmaxes' denominators."""
        fetched = pool.index_select(0, self._slots.flatten()).unflatten(0, self._slots.shape)
        keys, values = fetched.permute(2, 0, 3, 1, 4)  # each [parts, kv_heads, keys, head]
        # A group's heads become further queries, so no key is repeated.
        inputs = query[self._queries].transpose(1, 2).flatten(2, 3), keys, values

        def unfolded(folded: Tensor) -> Tensor:
            return torch.unflatten(folded, 2, (-1, query.shape[2])).transpose(1, 2).flatten(0, 1)

        if softcap:
            output, log_sums = _capped_attention(*inputs, self._mask, scale, softcap)
        elif merging:
            output, log_sums = _cpu_attention(*inputs, attn_mask=self._mask, scale=scale)
        else:
            return unfolded(_attention(*inputs, attn_mask=self._mask, scale=scale)), None
        return unfolded(output), unfolded(log_sums)


_attention = nn.functional.scaled_dot_product_attention
_cpu_attention = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
"""The kernel behind `_attention` on a CPU, which returns the log-sums too."""


def _capped_attention(
    query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, scale: float, softcap: float
) -> tuple[Tensor, Tensor]:
    """Gemma 2 squeezes the scores through a tanh, which torch's fused kernels cannot do."""
    scores = softcap * torch.tanh((query @ keys.mT).float() * (scale / softcap))
    if mask is not None:
        scores += mask
    return scores.softmax(dim=-1).to(values.dtype) @ values, scores.logsumexp(dim=-1)
