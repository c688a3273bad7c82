"""Random choices that are the same on every machine and Python version."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """A stream of choices named by its key, so that neighbouring seeds share nothing.

    Python keeps only `Random.random` stable between versions, so everything is built on that.
    """

    def __init__(self, *key: object) -> None:
        self._uniform = random.Random("/".join(map(str, key))).random

    def between(self, low: int, high: int) -> int:
        """An integer from `low` to `high`, both included."""
        return low + int(self._uniform() * (high - low + 1))

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def one_in(self, n: int) -> bool:
        return self.between(1, n) == 1

    def sign(self) -> int:
        return self.pick((1, -1))

    def digits(self, fewest: int, most: int) -> int:
        """A positive integer whose number of digits is uniform from `fewest` to `most`."""
        count = self.between(fewest, most)
        return self.between(10 ** (count - 1), 10**count - 1)

    def shuffled(self, values: Iterable[T]) -> list[T]:
        return sorted(values, key=lambda _: self._uniform())
