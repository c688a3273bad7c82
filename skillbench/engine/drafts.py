"""Guessing a row's next tokens from its own text. The model verifies them in the same pass.

With few rows, a pass waits for the weights to be read, so further tokens in it are nearly free.
"""

from collections.abc import Sequence

_REMEMBERED = 2048  # tokens


class Drafter:
    """Guesses for one row. It keeps the row's end as a string, which Python searches quickly."""

    def __init__(self) -> None:
        self._text, self._length = "", 0

    def draft(self, tokens: Sequence[int], most: int) -> list[int]:
        """What last followed the longest end of `tokens` that has occurred before.

        The longer that end, the surer the guess, so the draft is at most as long.
        """
        text = self._text + "".join(map(chr, tokens[self._length :]))
        self._text, self._length = text[-_REMEMBERED:], len(tokens)
        for matched in range(min(most, len(text)), 0, -1):
            if (at := text.rfind(text[-matched:], 0, -1)) >= 0:
                return list(map(ord, text[at + matched : at + 2 * matched]))
        return []
