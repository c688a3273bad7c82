"""Compare free-form LaTeX answers: numbers and words exactly, anything else symbolically."""

import re
from fractions import Fraction
from itertools import accumulate

from skillbench.tasks.scoring import symbolic
from skillbench.tasks.scoring.markup import MAX_LENGTH, plain, spelling, standard, undecorated
from skillbench.tasks.scoring.values import (
    UNIT_WORD,
    last_side,
    numeral,
    read_clock,
    read_number,
    unbracketed,
)

_NOT_A_VARIABLE = re.compile(
    r"\\(?:text[a-z]*|mbox|mathrm) ?\{[^{}]*\}|\\[a-zA-Z]+"
    rf"|(?<=\d)(?: ?{UNIT_WORD}|(?:\^\{{)?(?:st|nd|rd|th)\b)"
)
_WORDS = re.compile(r"\\(?:text[a-z]*|mbox) ?\{[a-zA-Z() ]+\}")
_NO_VALUE = re.compile(r"\\dots|\\(?:text|mbox) ?\{[^{}]*\}[^\d]*\d.*\\(?:text|mbox) ?\{[^{}]*\}$")
"""Dots, or a number between two texts, which math-verify would drop with them as one unit."""
_BROKEN_OFF = re.compile(r"(?:[-+*/=^_\\(]|\\sqrt|\\[dt]?frac(?:\{[^{}]*\})?)$")
_IN_A_BASE = re.compile(r"\d+_ ?\d+")
_WRAPPED = re.compile(r"(?:\\(?:text[a-z]*|mbox|mathrm) ?)?\{(.*)\}")
_ARITHMETIC = re.compile(r"-? ?[\d.]+(?: ?[-+*/÷^] ?[\d.]+)+")


def read_latex(text: str) -> Fraction | str | None:
    """A reference answer, as a number if it is one. `2k` is not 2 with a unit."""
    if len(text) > MAX_LENGTH:
        return None
    formula, words = standard(text), undecorated(text)
    if _WORDS.fullmatch(words):
        return words
    if read_clock(plain(text)):
        return formula
    has_variable = re.search("[a-zA-Z]", _NOT_A_VARIABLE.sub("", formula))
    if not has_variable and (number := read_number(plain(text))) is not None:
        return number
    return formula if _well_formed(formula) or symbolic.parses(formula) else None


def same_latex(given: str, reference: Fraction | str) -> bool:
    if len(given) > MAX_LENGTH:
        return False
    text = plain(given)
    if isinstance(reference, Fraction):
        return read_number(text) == reference
    if _WORDS.fullmatch(reference):
        return unbracketed(last_side(text)) == unbracketed(plain(reference))
    if clock := read_clock(plain(reference)):  # math-verify takes 7:15 for a ratio, p.m. for a unit
        return read_clock(text) == clock
    if _IN_A_BASE.fullmatch(plain(reference)):  # math-verify drops the subscript of 52_8
        return last_side(text).replace(" ", "") in _base_spellings(reference)
    formula = _unwrapped(standard(given))
    if _spelt_alike(formula, reference):
        return True
    if _NO_VALUE.search(formula) or _NO_VALUE.search(reference):
        return False
    return not _uncomputed(text) and symbolic.equal(formula, reference)


def _well_formed(formula: str) -> bool:
    """Whether it is whole LaTeX, which can be compared by spelling even if nothing parses it."""
    return (
        bool(re.search(r"\w", formula)) and _balanced(formula) and not _BROKEN_OFF.search(formula)
    )


def _balanced(formula: str) -> bool:
    steps = ((char == "{") - (char == "}") for char in re.sub(r"\\[{}]", "", formula))
    depths = list(accumulate(steps, initial=0))
    return min(depths) == depths[-1] == 0


def _spelt_alike(formula: str, reference: str) -> bool:
    """A name before the formula, as in `S = ...`, may go. Case counts, except in pure text."""
    given, expected = spelling(formula), spelling(_unwrapped(reference))
    if re.fullmatch(r"\\text[a-z]* ?\{[^{}]*\}", reference):
        given, expected = given.lower(), expected.lower()
    return expected in (given, re.sub("^[a-zA-Z]=", "", given))


def _base_spellings(reference: str) -> tuple[str, str]:
    """The digits with their base, and without it, since the question names the base."""
    written = plain(reference).replace(" ", "")
    return written, written.partition("_")[0]


def _unwrapped(formula: str) -> str:
    r"""Without the groups around the whole formula, in which math-verify reads no tuple or set."""
    while (group := _WRAPPED.fullmatch(formula)) and _balanced(group[1]):  # `{a} + {b}` is two
        formula = undecorated(group[1])
    return formula


def _uncomputed(text: str) -> bool:
    """Whether the value, or one element of it, is bare arithmetic, as in `(1 + 2, 4)`."""
    elements = (part.strip() for part in re.split(r"[,()\[\]]", text.rpartition("=")[2]))
    return any(_ARITHMETIC.fullmatch(part) and numeral(part) is None for part in elements)
