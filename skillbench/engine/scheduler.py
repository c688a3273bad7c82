"""Which rows run next, and which cache slots hold their tokens.

Every token has one slot. Rows are admitted in sorted order, where no earlier row shares more with a
row than the one just before it. So sharing prefixes takes no tree, only a count on each slot.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from skillbench.engine.limits import Limits
from skillbench.engine.rows import Row
from skillbench.engine.slots import Slots

_HEADROOM = 16  # free slots for each running row, below which no other is admitted
_MOST_GUESSES = 7


@dataclass(eq=False, slots=True)
class Seat:
    """A row in the batch, with a slot for each of its tokens."""

    row: Row[Any]
    lane: int
    """A number that no other seat of the batch has, and that this one keeps."""
    slots: list[int]
    start: int
    """The first token that is yet to run."""
    shared: int
    """How many leading slots it has in common with the seat before it."""
    is_new: bool = True
    """Whether this is its first pass."""


class Scheduler:
    def __init__(self, rows: Sequence[Row[Any]], limits: Limits) -> None:
        self._waiting = deque(sorted(rows, key=lambda row: row.order))
        self._limits = limits
        self.lanes = min(len(rows), limits.rows)
        self.longest = max(row.longest for row in rows)
        wanted = (self.longest + _HEADROOM) * (1 + self.lanes)
        self.slots = Slots(max(2 * self.longest, min(wanted, limits.cache)))
        self._free_lanes = list(range(self.lanes))
        self._seats: list[Seat] = []
        # The row that was admitted last keeps its prompt's slots, for the next row to share.
        self._latest: tuple[Row[Any], list[int]] | None = None
        self._shared_with_latest = 0  # by the last seat, which is another once that row has left

    def next_batch(self) -> list[Seat]:
        """Drop finished rows, give the others slots for their new tokens, and fill the batch up."""
        self._drop_finished()
        while self.slots.available < len(self._seats):
            youngest = self._seats.pop()
            self._vacate(youngest)
            self._shared_with_latest = min(self._shared_with_latest, youngest.shared)
            self._waiting.appendleft(youngest.row)
        room = 0 if self._waiting else min(self._limits.idle, self.slots.available)
        guesses = min(_MOST_GUESSES, room // max(1, len(self._seats)) - 1)
        for seat in self._seats:
            if guesses > 0:
                seat.row.guess(guesses)
            seat.start, seat.is_new = len(seat.slots), False
            self._fill(seat)
        self._admit()
        return self._seats

    def _drop_finished(self) -> None:
        staying, across = [], self.longest  # `across`: what is shared across the seats that left
        for seat in self._seats:
            across = min(across, seat.shared)
            if seat.row.done:
                self._vacate(seat)
                continue
            seat.shared, across = across, self.longest
            staying.append(seat)
            if wrong_guesses := seat.slots[len(seat.row.tokens) - 1 :]:
                self.slots.release(wrong_guesses)
                del seat.slots[-len(wrong_guesses) :]
        self._seats, self._shared_with_latest = staying, min(self._shared_with_latest, across)

    def _vacate(self, seat: Seat) -> None:
        self.slots.release(seat.slots)
        self._free_lanes.append(seat.lane)

    def _fill(self, seat: Seat) -> None:
        for _ in range(len(seat.row.tokens) - len(seat.slots)):
            seat.slots.append(self.slots.claim())

    def _admit(self) -> None:
        tokens = len(self._seats)
        while self._waiting and self._has_room(tokens):
            row = self._waiting[0]
            prefix = self._shared_slots(row)
            new = len(row.tokens) - len(prefix)
            if new + _HEADROOM * len(self._seats) > self.slots.available:
                return
            self.slots.share(prefix)
            shared = min(len(prefix), self._shared_with_latest)
            seat = Seat(
                self._waiting.popleft(), self._free_lanes.pop(), prefix, len(prefix), shared
            )
            self._fill(seat)
            self._seats.append(seat)
            self._keep_as_latest(seat)
            tokens += new

    def _keep_as_latest(self, seat: Seat) -> None:
        self.slots.share(seat.slots)
        if self._latest:
            self.slots.release(self._latest[1])
        self._latest, self._shared_with_latest = (seat.row, seat.slots.copy()), len(seat.slots)

    def _has_room(self, tokens: int) -> bool:
        """Rows with equal tokens join in the same pass, as only those in step can share work."""
        first, free = self._waiting[0].tokens, self._limits.rows - len(self._seats)
        if not self._seats or self._seats[-1].row.tokens == first:
            return free > 0 and tokens < 2 * self._limits.step
        too_many = len(self._waiting) > free and self._waiting[free].tokens == first
        return not too_many and tokens < self._limits.step

    def _shared_slots(self, row: Row[Any]) -> list[int]:
        """The latest row's slots, for as far as both rows have the same tokens and steering."""
        if self._latest is None:
            return []
        other, slots = self._latest
        most = min(row.read_from, len(slots))
        if (row.steering, row.steer_from) != (other.steering, other.steer_from):
            most = min(most, *(r.steer_from if r.steering else most for r in (row, other)))
        return slots[: next((i for i in range(most) if row.tokens[i] != other.tokens[i]), most)]
