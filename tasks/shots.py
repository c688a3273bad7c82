"""The style `N_shot`: N solved training items as the earlier turns of a chat."""

import re
from collections.abc import Sequence

from skillbench.tasks.suite import Chat


def shot_count(style: str) -> int | None:
    """The N of `N_shot`, or `None` for any other style."""
    match = re.fullmatch(r"([1-9]\d{0,5})_shot", style)
    return int(match[1]) if match else None


def as_turns(questions: Sequence[str], replies: Sequence[str]) -> Chat:
    """The last question has no reply. The first should carry the instruction."""
    turns = []
    for question, reply in zip(questions[:-1], replies, strict=True):
        turns += [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]
    return [*turns, {"role": "user", "content": questions[-1]}]
