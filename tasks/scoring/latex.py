"""Compare free-form LaTeX answers: numbers and words exactly, anything else symbolically."""

import re
from fractions import Fraction
from itertools import accumulate

from skillbench.tasks.scoring import symbolic
from skillbench.tasks.scoring.markup import MAX_LENGTH, plain, undecorated
from skillbench.tasks.scoring.values import last_side, numeral, read_number, unbracketed

_NOT_A_VARIABLE = re.compile(r"\\(?:text|mbox|mathrm) ?\{[^{}]*\}|\\[a-zA-Z]+")
_WORDS = re.compile(r"\\(?:text[a-z]*|mbox) ?\{[a-zA-Z() ]+\}")
_IN_A_BASE = re.compile(r"\d+_ ?\d+")
_WRAPPED = re.compile(r"(?:\\(?:text[a-z]*|mbox|mathrm) ?)?\{(.*)\}")
_ARITHMETIC = re.compile(r"-? ?[\d.]+(?: ?[-+*/÷^] ?[\d.]+)+")


def read_latex(text: str) -> Fraction | str | None:
    """A reference answer, as a number if it is one. `2k` is not 2 with a unit."""
    if len(text) > MAX_LENGTH:
        return None
    formula = undecorated(text)
    has_variable = re.search("[a-zA-Z]", _NOT_A_VARIABLE.sub("", formula))
    if not has_variable and (number := read_number(plain(text))) is not None:
        return number
    return formula if _WORDS.fullmatch(formula) or symbolic.parses(formula) else None


def same_latex(given: str, reference: Fraction | str) -> bool:
    if len(given) > MAX_LENGTH:
        return False
    text = plain(given)
    if isinstance(reference, Fraction):
        return read_number(text) == reference
    if _WORDS.fullmatch(reference):
        return unbracketed(last_side(text)) == unbracketed(plain(reference))
    if _IN_A_BASE.fullmatch(plain(reference)):  # math-verify drops the subscript of 52_8
        return last_side(text).replace(" ", "") in _base_spellings(reference)
    formula = _unwrapped(given)
    if formula == reference:
        return True
    return not _uncomputed(text) and symbolic.equal(formula, reference)


def _base_spellings(reference: str) -> tuple[str, str]:
    """The digits with their base, and without it, since the question names the base."""
    written = plain(reference).replace(" ", "")
    return written, written.partition("_")[0]


def _unwrapped(text: str) -> str:
    r"""Without the groups around the whole formula, in which math-verify reads no tuple or set."""
    formula = undecorated(text)
    while match := _WRAPPED.fullmatch(formula):
        depths = accumulate((char == "{") - (char == "}") for char in match[1])
        if min(depths, default=0) < 0:  # `{a} + {b}` is two groups
            break
        formula = undecorated(match[1])
    return formula


def _uncomputed(text: str) -> bool:
    """Whether the value, or one element of it, is bare arithmetic, as in `(1 + 2, 4)`."""
    elements = (part.strip() for part in re.split(r"[,()\[\]]", text.rpartition("=")[2]))
    return any(_ARITHMETIC.fullmatch(part) and numeral(part) is None for part in elements)
