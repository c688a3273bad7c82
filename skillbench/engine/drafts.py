"""Guessing a row's next tokens from its own text. The model verifies them in the same pass.

With few rows, a pass waits for the weights to be read, so further tokens in it are nearly free.
"""

from collections.abc import Sequence

import numpy as np


def draft(tokens: Sequence[int], most: int) -> list[int]:
    """What followed the last time that the text ended as it does now, for the longest such end.

    The longer that end, the surer the guess, so the draft is at most as long.
    """
    text, matched = np.array(tokens), 0
    ends = np.arange(len(text) - 1)
    while matched < most:
        longer = ends[(ends >= matched) & (text[ends - matched] == text[-1 - matched])]
        if not len(longer):
            break
        ends, matched = longer, matched + 1
    return text[ends[-1] + 1 :][:matched].tolist() if matched else []
