"""The rule that ends a response which has fallen into an exact cycle."""

REPEATS = 3
SHORTEST = 64
_ECHO = SHORTEST - SHORTEST // REPEATS
"""In any loop, at least this many of the last tokens repeat those one period earlier."""


class LoopDetector:
    """A response has looped when, for some p, its last max(64, 3p) tokens repeat with period p.

    Only the periods at which the last `_ECHO` tokens have occurred before are followed, so a
    token costs the same however long the response is.
    """

    def __init__(self) -> None:
        self._tail: tuple[int, ...] = ()
        self._last_seen: dict[int, int] = {}  # the hash of a tail: where it last ended
        self._seen_before: list[int | None] = []  # by position: where its tail ended before that
        self._streaks: dict[int, int] = {}  # period p: tokens in a row equal to the one p before

    def add(self, token: int) -> bool:
        """Take the next token, and say whether the response has now looped."""
        self._tail = (*self._tail[1 - _ECHO :], token)
        here, tail = len(self._seen_before), hash(self._tail)
        earlier = self._last_seen.get(tail)
        self._last_seen[tail] = here
        self._seen_before.append(earlier)
        streaks, self._streaks = self._streaks, {}
        looped = False
        while earlier is not None:
            period = here - earlier
            streak = self._streaks[period] = streaks.get(period, _ECHO - 1) + 1
            looped |= streak + period >= max(SHORTEST, REPEATS * period)
            earlier = self._seen_before[earlier]
        return looped
