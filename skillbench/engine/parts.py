"""Cutting a pass's attention into parts, each some queries over one stretch of keys.

On a CPU, a query that comes alone spends its time fetching keys, not multiplying them. So a stretch
that neighbouring rows share, such as few-shot examples or one item's question, is a part of its
own: it is fetched once, for all their queries. A query's parts are then merged.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from skillbench.engine.scheduler import Seat

_MOST_QUERIES = 64  # a longer prompt is cut into parts, each of which skips the keys after it
_MERGE_COST = 12  # one more part costs a query about as much as fetching this many keys


class Part(NamedTuple):
    """`queries` tokens of the stream from `first_query` on, over `keys` of a lane's tokens."""

    keys: int
    queries: int
    lane: int
    first_key: int
    first_query: int


def grouped_parts(
    seats: Sequence[Seat], window: int | None, gather: int, share: bool
) -> Iterator[list[Part]]:
    """Groups of parts of about one shape. Each has at most `gather` keys, or only one part."""

    def size_class(part: Part) -> int:
        # Only a CPU shares, and only there is padding dearer than a further call.
        return (part.queries - 1).bit_length() if share else part.queries > 1

    longest_first = sorted(_parts(seats, window, share), reverse=True)
    for _, alike in groupby(sorted(longest_first, key=size_class), size_class):
        left = list(alike)
        while left:
            count = max(1, gather // left[0].keys)
            yield left[:count]
            del left[:count]


def _parts(seats: Sequence[Seat], window: int | None, share: bool) -> list[Part]:
    """Together they give each query each of the keys that it can see, once."""
    offsets = [0, *accumulate(len(seat.slots) - seat.start for seat in seats)]
    parts, covered = _shared_parts(seats, offsets, window) if share else ([], [0] * len(seats))
    for seat, offset, own_from in zip(seats, offsets, covered, strict=False):
        length = len(seat.slots)
        for start in range(seat.start, length, _MOST_QUERIES):
            end = min(start + _MOST_QUERIES, length)
            first = max(own_from, start + 1 - window) if window else own_from
            parts.append(
                Part(end - first, end - start, seat.lane, first, offset + start - seat.start)
            )
    return parts


def _shared_parts(
    seats: Sequence[Seat], offsets: Sequence[int], window: int | None
) -> tuple[list[Part], list[int]]:
    """The stretches that are worth sharing, and how many of each seat's leading keys they cover."""
    # Each query of a shared part must see all of it: come after it, and have it in its window.
    reach = [0 if window and len(seat.slots) > window else seat.start for seat in seats]
    with_next = [
        min(seat.shared, *both) for seat, both in zip(seats[1:], pairwise(reach), strict=True)
    ]
    parts, covered = [], [0] * len(seats)
    families = [(0, len(seats))] if with_next else []  # ranges of two seats or more
    while families:
        first, end = families.pop()
        common, done = min(with_next[first : end - 1]), covered[first]
        queries = offsets[end] - offsets[first]
        if (end - first - 1) * (common - done) > _MERGE_COST * queries:
            parts.append(Part(common - done, queries, seats[first].lane, done, offsets[first]))
            covered[first:end] = [common] * (end - first)
        forks = [at + 1 for at in range(first, end - 1) if with_next[at] == common]
        families += [(a, b) for a, b in pairwise([first, *forks, end]) if b - a > 1]
    return parts, covered
