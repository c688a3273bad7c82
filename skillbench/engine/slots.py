"""The slots of the cache of keys and values: which are free, and how many rows hold each."""

import numpy as np


class Slots:
    """Freed slots are used again first, so memory that is never needed is never touched."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._sharers = np.zeros(capacity, np.int32)  # each slot's holders beyond the first
        self._freed: list[int] = []
        self._touched = 0

    @property
    def available(self) -> int:
        return len(self._freed) + self.capacity - self._touched

    def claim(self) -> int:
        if self._freed:
            return self._freed.pop()
        self._touched += 1
        return self._touched - 1

    def share(self, slots: list[int]) -> None:
        """Count one more holder for each."""
        self._sharers[slots] += 1

    def release(self, slots: list[int]) -> None:
        """Count one holder less for each, and free those that have none left."""
        held = np.array(slots, np.int64)
        shared = self._sharers[held] > 0
        self._sharers[held[shared]] -= 1
        self._freed += held[~shared].tolist()
