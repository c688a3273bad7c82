"""Guessing a row's next tokens from earlier text. The model verifies them in the same pass.

With few rows, a pass waits for the weights to be read, so further tokens in it are nearly free.
Tokens are kept as the characters of a string, which Python searches quickly.
"""

from collections.abc import Sequence

_REMEMBERED = 4096  # tokens, of a row's own text and again of the precedents
_LONGEST_MATCH = 8


class Precedents:
    """The latest finished responses of a run. Its other items and arms often read alike."""

    def __init__(self) -> None:
        self.text = ""

    def add(self, tokens: Sequence[int]) -> None:
        self.text = _extended(self.text, tokens)


class Drafter:
    """Guesses for one row, whose tokens only ever grow between calls."""

    def __init__(self) -> None:
        self._text, self._length = "", 0

    def draft(self, tokens: Sequence[int], most: int, precedents: Precedents) -> list[int]:
        """What last followed the longest end of `tokens` that has occurred before.

        The longer that end, the surer the guess, so the draft is at most as long.
        """
        self._text, self._length = _extended(self._text, tokens[self._length :]), len(tokens)
        text = precedents.text + self._text
        for matched in range(min(_LONGEST_MATCH, len(tokens)), 0, -1):
            if (at := text.rfind(text[-matched:], 0, -1)) >= 0:
                return list(map(ord, text[at + matched : at + matched + min(matched, most)]))
        return []


def _extended(text: str, tokens: Sequence[int]) -> str:
    return (text + "".join(map(chr, tokens[-_REMEMBERED:])))[-_REMEMBERED:]
