"""Which rows run next, and which cache slots hold their tokens.

Every token has one slot. Rows are admitted in sorted order, where no earlier row shares more with a
row than the one just before it. So sharing prefixes takes no tree, only a count on each slot.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skillbench.engine.limits import Limits
from skillbench.engine.rows import Row

Slots = NDArray[np.int64]

_HEADROOM = 16  # free slots for each running row, below which no other is admitted
_MOST_GUESSES = 7


@dataclass
class Seat:
    """A row in the batch, with a slot for each of its tokens. Those from `start` are yet to run."""

    row: Row[Any]
    slots: Slots
    start: int


class Scheduler:
    def __init__(self, rows: Sequence[Row[Any]], limits: Limits) -> None:
        self._waiting = deque(sorted(rows, key=lambda row: row.order))
        self._limits = limits
        self._seats: list[Seat] = []
        self._latest: Seat | None = None  # keeps its prompt's slots for the next row to share
        longest = max(row.longest for row in rows)
        wanted = (longest + _HEADROOM) * (1 + min(len(rows), limits.rows))
        self.capacity = max(2 * longest, min(wanted, limits.cache))
        self._users = np.zeros(self.capacity, np.int32)
        # Freed slots are used again first, so memory that is never needed is never touched.
        self._free: list[int] = []
        self._touched = 0

    def next_batch(self) -> list[Seat]:
        """Drop finished rows, give the others slots for their new tokens, and fill the batch up."""
        for seat in self._seats:
            kept = 0 if seat.row.done else len(seat.row.tokens) - 1  # not the wrong guesses
            self._release(seat.slots[kept:])
            seat.slots = seat.slots[:kept]
        self._seats = [seat for seat in self._seats if not seat.row.done]
        while self._available < len(self._seats):
            youngest = self._seats.pop()
            self._release(youngest.slots)
            self._waiting.appendleft(youngest.row)
        room = 0 if self._waiting else min(self._limits.idle, self._available)
        guesses = min(_MOST_GUESSES, room // max(1, len(self._seats)) - 1)
        for seat in self._seats:
            if guesses > 0:
                seat.row.guess(guesses)
            new = self._claim(len(seat.row.tokens) - len(seat.slots))
            seat.start, seat.slots = len(seat.slots), np.append(seat.slots, new)
        self._admit()
        return self._seats

    def _admit(self) -> None:
        tokens = len(self._seats)
        while self._waiting and self._has_room(tokens):
            row = self._waiting[0]
            shared = self._shared_slots(row)
            new = len(row.tokens) - len(shared)
            if new + _HEADROOM * len(self._seats) > self._available:
                return
            slots = np.concatenate((shared, self._claim(new)))
            self._users[shared] += 1
            self._users[slots] += 1
            if self._latest:
                self._release(self._latest.slots)
            self._latest = Seat(row, slots, len(shared))
            self._seats.append(Seat(self._waiting.popleft(), slots, len(shared)))
            tokens += new

    def _has_room(self, tokens: int) -> bool:
        """Rows with equal tokens join in the same pass, as only those in step can share work."""
        first, free = self._waiting[0].tokens, self._limits.rows - len(self._seats)
        if not self._seats or self._seats[-1].row.tokens == first:
            return free > 0 and tokens < 2 * self._limits.step
        too_many = len(self._waiting) > free and self._waiting[free].tokens == first
        return not too_many and tokens < self._limits.step

    def _shared_slots(self, row: Row[Any]) -> Slots:
        """The latest row's slots, for as far as both rows have the same tokens and steering."""
        if self._latest is None:
            return np.empty(0, np.int64)
        other, slots = self._latest.row, self._latest.slots
        most = min(row.read_from, len(slots))
        if (row.steering, row.steer_from) != (other.steering, other.steer_from):
            most = min(most, *(r.steer_from if r.steering else most for r in (row, other)))
        return slots[: next((i for i in range(most) if row.tokens[i] != other.tokens[i]), most)]

    @property
    def _available(self) -> int:
        return len(self._free) + self.capacity - self._touched

    def _claim(self, count: int) -> Slots:
        reused = [self._free.pop() for _ in range(min(count, len(self._free)))]
        first, self._touched = self._touched, self._touched + count - len(reused)
        slots = np.array([*reused, *range(first, self._touched)], np.int64)
        self._users[slots] = 1
        return slots

    def _release(self, slots: Slots) -> None:
        self._users[slots] -= 1
        self._free += slots[self._users[slots] == 0].tolist()
