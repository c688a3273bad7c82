"""The rule that ends a response which has fallen into an exact cycle."""

import numpy as np

REPEATS = 3
SHORTEST = 64


class LoopDetector:
    """A response has looped when, for some p, its last max(64, 3p) tokens repeat with period p."""

    def __init__(self) -> None:
        self._earlier = np.empty(0, np.int32)  # [p - 1]: the token p places back
        self._streaks = np.empty(0, np.int32)  # [p - 1]: tokens in a row equal to the one p before

    def add(self, token: int) -> bool:
        """Take the next token, and say whether the response has now looped."""
        streaks = np.where(self._earlier == token, self._streaks + 1, 0)
        periods = np.arange(1, len(streaks) + 1)
        self._earlier = np.concatenate(([token], self._earlier))
        self._streaks = np.concatenate((streaks, [0]))
        return bool((streaks + periods >= np.maximum(SHORTEST, REPEATS * periods)).any())
