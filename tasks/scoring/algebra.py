"""Read inequalities, linear expressions and comparisons from plain text."""

import re
from dataclasses import dataclass
from fractions import Fraction

from skillbench.tasks.scoring.values import (
    conclusion,
    last_side,
    numeral,
    quantity,
    read_number,
    unbracketed,
)

_TURNED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_SET_BUILDER = re.compile(r"^[a-z](?: in \\mathbb r)? ?(?:\||:|mid) ?")
_INTERVAL = re.compile(
    r"(?:(?P<letter>[a-z]) in )?"
    r"(?:\(- ?∞, ?(?P<upper>.+)(?P<close>[)\]])|(?P<open>[(\[])(?P<lower>.+), ?\+? ?∞\))"
)
_INTERVAL_SIGNS = {"(": ">", "[": ">=", ")": "<", "]": "<="}

_TERM = re.compile(
    r"(?P<sign>[-+]?) ?"
    r"(?:(?P<size>\d[\d.,/]*)?(?: ?\*? ?(?P<letter>[a-z]))?|(?P<first>[a-z]) ?\* ?(?P<factor>\d+))"
)

_RELATION_WORDS = {"less": "<", "smaller": "<", "equal": "=", "greater": ">", "larger": ">"}


@dataclass(frozen=True)
class Inequality:
    letter: str | None
    """None for an interval that names no letter."""
    sign: str
    bound: Fraction


@dataclass(frozen=True)
class Comparison:
    sign: str
    operands: tuple[Fraction, ...] = ()
    """Empty for a bare sign."""


def read_inequality(text: str) -> Inequality | None:
    """A lone letter against a computed bound, either way round, or the same as an interval."""
    text = conclusion(_SET_BUILDER.sub("", text))
    if interval := _INTERVAL.fullmatch(text):
        letter, bound = interval["letter"], interval["upper"] or interval["lower"]
        sign = _INTERVAL_SIGNS[interval["close"] or interval["open"]]
    elif len(parts := re.split(" ?([<>]=?) ?", unbracketed(text))) == 3:
        letter, sign, bound = parts
        if re.fullmatch("[a-z]", bound):
            letter, sign, bound = bound, _TURNED[sign], letter
        if not re.fullmatch("[a-z]", letter):
            return None
    else:
        return None
    value = read_number(bound)
    return None if value is None else Inequality(letter, sign, value)


def same_inequality(given: Inequality, reference: Inequality) -> bool:
    letters = {given.letter, reference.letter} - {None}
    return len(letters) < 2 and (given.sign, given.bound) == (reference.sign, reference.bound)


def read_expression(text: str) -> dict[str, Fraction] | None:
    """The coefficient of each letter, and of "" for the constant, if the sum is simplified.

    Simplified means no like terms, no zero term and no brackets to multiply out.
    """
    side = re.sub(r"\+ ?(?:-|\(-([^()+-]+)\))", r"-\1", unbracketed(last_side(text)))
    terms = re.split(r"(?<=.)(?=[-+])", side)
    coefficients: dict[str, Fraction] = {}
    for term in terms:
        if not (match := _TERM.fullmatch(term.strip())):
            return None
        letter = match["letter"] or match["first"] or ""
        size = numeral(match["size"] or match["factor"] or ("1" if letter else ""))
        if size is None or letter in coefficients or (size == 0 and side != "0"):
            return None
        coefficients[letter] = -size if match["sign"] == "-" else size
    return coefficients


def read_relation(text: str) -> Comparison | None:
    """A bare sign, or a true comparison of two numbers. `>=` and `!=` leave two signs open."""
    text = re.sub(r"^(.+) and (.+) are equal$", r"\1 = \2", text)
    text = unbracketed(conclusion(text))
    parts = re.split(" ?([<=>]) ?", _RELATION_WORDS.get(text, text))
    if len(parts) != 3:
        return None
    left, sign, right = parts
    if (left, right) in (("", ""), ("a", "b")):
        return Comparison(sign)
    a, b = quantity(left), quantity(right)
    if a is None or b is None or not {"<": a < b, "=": a == b, ">": a > b}[sign]:
        return None
    return Comparison(sign, (a, b))


def same_relation(given: Comparison, reference: Comparison) -> bool:
    """When both have operands, those decide, since a comparison that was read is a true one."""
    if given.operands and reference.operands:
        return sorted(given.operands) == sorted(reference.operands)
    return given.sign == reference.sign
