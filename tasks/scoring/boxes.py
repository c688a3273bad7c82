r"""Find the `\boxed{...}` commands outside a response's thinking, in one pass over the text."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from skillbench.tasks.scoring.markup import MAX_LENGTH, plain

THINKING_MARKS = (
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel>thought", "<channel|>"),
    # gpt-oss answers in its final channel alone, so no other channel's end will do.
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
    ("<|channel|>commentary", "<|channel|>final<|message|>"),
)
"""How models open and close their thinking."""

_OPENINGS = {opening for opening, _ in THINKING_MARKS}
_MARK = re.compile("({})".format("|".join(map(re.escape, chain(*THINKING_MARKS)))))
_BOX = re.compile(r"\\(?:boxed|fbox|framebox)\s*+\{")
_BRACE = re.compile(rf"(?P<box>{_BOX.pattern})|\\[{{}}]|\\\\(?![a-z])|[{{}}]")
_LONE = re.compile(r"([^{}\\]*+)\}[^{]*+")  # after a `_BOX`: plain content, and no other box
_NAME = re.compile(r"(?:^|[^-+*/ ] |[,;:(])([xy]) ?=$")
_NAMED = re.compile(r"([xy]) ?=[^xy]+")
_OR = re.compile(r"[,( ]*(?:or(?: maybe| perhaps| possibly)?|/),?(?: [a-z] ?=)?")
_LEAD_LENGTH = 60


class Box(NamedTuple):
    content: str
    lead: str
    """The text just before it, back to the previous box at most. A lone box needs none."""

    @property
    def filled(self) -> bool:
        r"""False for `\boxed{}`, and also for markup around nothing, such as `\boxed{\text{ }}`."""
        return len(self.content) > MAX_LENGTH or bool(plain(self.content))

    @property
    def placeholder(self) -> bool:
        r"""The prompt's own `\boxed{N}`, handed back: like an empty box, a slip of format."""
        return "N" in self.content and plain(self.content) == "n"


def outside_thinking(response: str) -> str:
    """The response without its thinking.

    A closing mark that nothing opened ends thinking that began in the prompt, so all before it
    goes. An opening mark that nothing closes runs to the end.
    """
    first, *rest = _MARK.split(response)
    kept, thinking = [first], False
    for mark, text in zip(rest[::2], rest[1::2], strict=True):
        if mark not in _OPENINGS and not thinking:
            kept.clear()
        thinking = mark in _OPENINGS
        if not thinking:
            kept.append(text)
    return "\n".join(kept)


def ends_in_thinking(response: str) -> bool:
    """Whether the last thinking that the response opened was never closed."""
    marks = _MARK.findall(response)
    return bool(marks) and marks[-1] in _OPENINGS


def closed_boxes(text: str) -> tuple[Box, ...]:
    """The closed boxes in order. A box inside a closed box is part of that one's content."""
    if not (first := _BOX.search(text)):
        return ()
    if lone := _LONE.fullmatch(text, first.end()):
        return (Box(lone[1].strip(), ""),)
    opened: list[tuple[int, int] | None] = []  # None is a brace that opens no box
    spans: list[tuple[int, int, int]] = []  # where the command and content start, and the `}`
    for token in _BRACE.finditer(text, first.start()):
        if token["box"]:
            opened.append(token.span())
        elif token[0] == "{":
            opened.append(None)
        elif token[0] == "}" and opened and (opening := opened.pop()):
            while spans and spans[-1][0] > opening[0]:
                spans.pop()
            spans.append((*opening, token.start()))

    boxes = []
    previous_end = 0
    for command, start, end in spans:
        lead = text[max(previous_end, command - _LEAD_LENGTH) : command]
        boxes.append(Box(text[start:end].strip(), lead))
        previous_end = end + 1
    return tuple(boxes)


def alternatives(boxes: Sequence[Box]) -> set[str]:
    """The last box's content, and that of the boxes which "or" joins to it."""
    contents = {boxes[-1].content}
    for later, earlier in pairwise(reversed(boxes)):
        if not _OR.fullmatch(plain(later.lead)):
            break
        contents.add(earlier.content)
    return contents


def split_pair(boxes: Sequence[Box]) -> str | None:
    r"""The last two boxes as one answer, if one names x and the other y.

    The name may stand inside the box or just before it, as in `x = \boxed{2}`.
    """
    values = {}
    for box in boxes[-2:]:
        text = plain(box.content)
        if name := _NAME.search(plain(box.lead)):
            text = f"{name[1]} = {text}"
        if (named := _NAMED.fullmatch(text)) and not _OR.fullmatch(plain(box.lead)):
            values[named[1]] = text
    return ", ".join(values.values()) if len(values) == 2 else None
