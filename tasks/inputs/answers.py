"""The answer in a user's row, and its kind: a number, where that is beyond doubt, or else text."""

import logging
import re
from decimal import Decimal

from skillbench.tasks.inputs.cells import value_in
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.nouns import counted
from skillbench.tasks.inputs.tables import Row, Table

logger = logging.getLogger(__name__)

_AS_ASCII = str.maketrans("０１２３４５６７８９．，＋－−", "0123456789.,+--")
_NUMBER = re.compile(r"[-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+|\d+/0*[1-9]\d*)")
_EXPONENT = re.compile(r"[-+]?\d+(?:\.\d+[eE][-+]?|[eE][-+])\d{1,2}")
_DECIMAL_COMMA = re.compile(r"[-+]?[\d.\s]+,\d+")
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_NO_VALUE = re.compile(r"#[a-z/0]+[!?]|#?n/a|nan|-?inf", re.IGNORECASE)


def answers_in(table: Table) -> list[tuple[str, str]]:
    """Each row's answer and its kind."""
    answers = table.map(lambda row: _answer(row, table.separator))
    doubtful = [
        (place, answer)
        for (place, row), (answer, kind) in zip(table.rows.items(), answers, strict=True)
        if kind == "text" and "kind" not in row and re.search(r"\d", answer)
    ]
    if doubtful:
        logger.warning(
            "%s: comparing %s with digits as text, such as %r in %s. A column kind settles it.",
            *(table.path, counted(len(doubtful), "answer"), doubtful[0][1][:60], doubtful[0][0]),
        )
    return answers


def _answer(row: Row, separator: str | None) -> tuple[str, str]:
    kind = value_in(row, "kind").lower() if "kind" in row else None
    if isinstance(values := row.get("answer"), list):
        if kind not in ("list", "pair"):  # it could as well hold several accepted answers
            raise InputError("the answer is an array; give one answer, or the kind list")
        return f"[{', '.join(value_in({'answer': each}, 'answer') for each in values)}]", kind
    answer = value_in(row, "answer")
    if kind is None:
        _check_clear(answer, may_swap_marks=separator == ";")
    number = _as_number(answer) if kind in (None, "number") else None
    return (number, "number") if number else (answer, kind or "text")


def _as_number(answer: str) -> str | None:
    """As a person would write it, whatever a spreadsheet or pandas made of it."""
    plain = answer.translate(_AS_ASCII)
    if _EXPONENT.fullmatch(plain):
        return format(Decimal(plain).normalize(), "f")
    return re.sub(r"(?<=\d)\.0$", "", plain) if _NUMBER.fullmatch(plain) else None


def _check_clear(answer: str, *, may_swap_marks: bool) -> None:
    """Sheets are saved with semicolons where the comma and the point have each other's roles."""
    if _NO_VALUE.fullmatch(answer):
        doubt, remedy = "looks like a missing value", "fill it in"
    elif may_swap_marks and _THOUSANDS_OR_DECIMAL.fullmatch(answer):
        doubt, remedy = "may be a decimal or thousands", "save the file with commas"
    elif _DECIMAL_COMMA.fullmatch(answer) and not _NUMBER.fullmatch(answer):
        doubt, remedy = "may be a decimal or a list", "write a decimal with a point"
    else:
        return
    raise InputError(
        f"the answer {answer[:60]!r} {doubt}; {remedy}, or say what it is in a column kind"
    )
