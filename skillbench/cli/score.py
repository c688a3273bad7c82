"""`skillbench score`."""

import json
import sys
from decimal import Decimal
from pathlib import Path
from textwrap import shorten
from typing import Annotated, Any

from typer import Argument

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.jsonl import read_rows, text_field

_COLUMNS = ("correct", "correct_lenient", "boxed", "extracted")


def score(
    file: Annotated[Path, Argument(help="JSON Lines with response, answer and kind.")],
) -> None:
    """Score responses against their answers.

    Prints the same rows plus correct (the metric acc), correct_lenient, boxed and extracted. In a
    row that cannot be scored these are null and error says why, and the exit code is 2.
    """
    rows, errors = [], {}
    for line, row in read_rows(file):
        try:
            rows.append(row | _scores(row))
        except InputError as error:
            errors[line] = str(error)
            rows.append(row | dict.fromkeys(_COLUMNS) | {"error": str(error)})
    if not rows:
        raise InputError(f"{file} has no rows; write one JSON object on each line")
    if scored := len(rows) - len(errors):
        for row in rows:
            print(json.dumps(row))
        correct = sum(bool(row["correct"]) for row in rows)
        print(f"{correct} of {scored} correct", file=sys.stderr)
    if errors:
        first, *others = errors
        lines = shorten(", ".join(map(str, others)), 80, placeholder=" …")
        also = f" (other lines that were not scored: {lines})" if others else ""
        raise InputError(f"{file}, line {first}: {errors[first]}{also}")


def _scores(row: dict[str, Any]) -> dict[str, Any]:
    from skillbench.tasks import scoring

    if row.get("answer") is not None:
        row = row | {"answer": _written(row["answer"])}
    response, answer, kind = (
        text_field(row, field, "response, answer and kind")
        for field in ("response", "answer", "kind")
    )
    operands = row.get("operands")
    if operands is not None and not isinstance(operands, list):
        raise InputError("operands is not a list; give the two numbers that are compared")
    result = scoring.score(
        response, answer, kind.strip().lower(), operands=operands and list(map(_written, operands))
    )
    values = (result.correct, result.lenient, result.boxed, result.extracted)
    return dict(zip(_COLUMNS, values, strict=True))


def _written(value: object) -> str:
    """A JSON number, list or boolean as the scorer reads it: `5e-07` is `0.0000005`."""
    if isinstance(value, float):
        return f"{Decimal(str(value)):f}"
    return value if isinstance(value, str) else json.dumps(value)
