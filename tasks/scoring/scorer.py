"""The table of answer kinds, and `score`."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, get_args

from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.scoring import algebra, latex, stated, values
from skillbench.tasks.scoring.boxes import (
    Box,
    alternatives,
    closed_boxes,
    outside_thinking,
    split_pair,
)
from skillbench.tasks.scoring.markup import plain, wording
from skillbench.tasks.scoring.prose import statements

Kind = Literal[
    "number", "boolean", "list", "pair", "inequality", "expression", "relation", "latex", "text"
]
KINDS: tuple[Kind, ...] = get_args(Kind)

_MAX_ALTERNATIVES = 3  # more spellings than this are a hedge, and each may cost a time limit


@dataclass(frozen=True)
class Score:
    correct: bool
    """The metric `acc`."""
    lenient: bool
    """The metric `acc_lenient`."""
    boxed: bool
    """The metric `boxed`."""
    extracted: str | None
    """The content of the last closed box. An empty box shows only if no box has anything in it."""

    def metrics(self) -> dict[str, int]:
        return {
            "acc": int(self.correct),
            "acc_lenient": int(self.lenient),
            "boxed": int(self.boxed),
        }


@dataclass(frozen=True)
class _Rule:
    example: str
    read_reference: Callable[[str], Any]
    matches: Callable[[str, Any], bool]
    pick: stated.Picker


def _exact(
    example: str,
    read: Callable[[str], Any],
    pick: stated.Picker,
    same: Callable[[Any, Any], bool] = operator.eq,
) -> _Rule:
    """The rule of a kind that reads the response and the reference alike, from plain text."""

    @lru_cache(maxsize=2**12)
    def value_of(text: str) -> Any:
        return read(plain(text))

    def matches(text: str, reference: Any) -> bool:
        value = value_of(text)
        return value is not None and same(value, reference)

    return _Rule(example, value_of, matches, pick)


_RULES = {
    "number": _exact("-12.5", values.read_solved_number, stated.pick_number),
    "boolean": _exact("yes", values.read_boolean, stated.pick_boolean),
    "list": _exact("[4, 0, 7]", values.read_list, stated.pick_list),
    "pair": _exact("(2, -3)", values.read_pair, stated.pick_pair),
    "inequality": _exact(
        "x <= -2", algebra.read_inequality, stated.pick_inequality, algebra.same_inequality
    ),
    "expression": _exact("9x + 4", algebra.read_expression, stated.pick_expression),
    "relation": _exact("<", algebra.read_relation, stated.pick_relation, algebra.same_relation),
    "latex": _Rule(r"\frac{\pi}{2}", latex.read_latex, latex.same_latex, stated.pick_latex),
    "text": _Rule(
        "Paris",
        lambda answer: wording(answer) or None,
        lambda given, reference: wording(given) == reference,
        stated.pick_text,
    ),
}


def score(
    response: str, answer: str, kind: str, *, operands: Sequence[int | str] | None = None
) -> Score:
    """Score `response` against the reference `answer`. No response raises.

    `operands` are the two numbers of a `relation` item; other kinds ignore them. An unknown kind,
    or a reference that cannot be read as its kind, is an `InputError`.
    """
    operands = tuple(operands or ())
    text = outside_thinking(response)
    closed = closed_boxes(text)
    if by_box := _score_boxes(closed, answer, kind, operands):
        return by_box
    rule, reference = _RULES[kind], _reference(answer, kind, operands)
    picked = rule.pick(statements(text))
    lenient = picked is not None and rule.matches(picked, reference)
    if kind == "text":  # a bare answer may look like a question, a task or several sentences
        lenient = lenient or rule.matches(text, reference)
    extracted = closed[-1].content if closed else None
    return Score(correct=False, lenient=lenient, boxed=False, extracted=extracted)


@lru_cache(maxsize=2**15)
def _score_boxes(
    closed: tuple[Box, ...], answer: str, kind: str, operands: tuple[int | str, ...]
) -> Score | None:
    """None if no box holds an answer. Responses to an item differ far more than their boxes do."""
    reference = _reference(answer, kind, operands)
    boxes = [box for box in closed if _holds_an_answer(box, kind, reference)]
    if not boxes:
        return None
    pair = split_pair(boxes) if kind == "pair" else None
    offered = {pair} if pair else alternatives(boxes)
    correct = len(offered) <= _MAX_ALTERNATIVES and all(
        _RULES[kind].matches(content, reference) for content in offered
    )
    return Score(correct=correct, lenient=correct, boxed=True, extracted=boxes[-1].content)


def _holds_an_answer(box: Box, kind: str, reference: Any) -> bool:
    """`N` may be a formula's answer. A text may be that letter, or a lone sign such as `€`."""
    if kind == "text" and wording(box.content) == reference:
        return True
    return box.filled and (kind == "latex" or not box.placeholder)


def _reference(answer: str, kind: str, operands: Sequence[int | str]) -> Any:
    if kind not in _RULES:
        raise unknown("kind", kind, KINDS)
    rule = _RULES[kind]
    reference = rule.read_reference(answer)
    if reference is None:
        raise InputError(
            f"cannot read the answer {answer[:60]!r} as {kind}; write it like {rule.example}"
        )
    if kind == "relation" and operands:
        reference = algebra.read_relation(plain(f" {reference.sign} ".join(map(str, operands))))
        if reference is None or not reference.operands:
            raise InputError(
                f"the operands {list(operands)!r:.60} do not fit the answer {answer[:60]!r}; "
                "give the two numbers in the question's order"
            )
    return reference
