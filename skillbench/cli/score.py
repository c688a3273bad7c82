"""`skillbench score`."""

import json
import sys
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from skillbench.tasks.errors import InputError
from skillbench.tasks.jsonl import at_line, read_rows


def score(
    file: Annotated[Path, Argument(help="JSON Lines with response, answer and kind.")],
) -> None:
    """Score responses against their answers.

    Prints the same rows plus correct (the metric acc), correct_lenient, boxed and extracted.
    """
    scored = []
    for number, row in read_rows(file):
        with at_line(file, number):
            scored.append(row | _scores(row))
    if not scored:
        raise InputError(f"{file} has no rows; write one JSON object on each line")
    for row in scored:
        print(json.dumps(row))
    print(f"{sum(row['correct'] for row in scored)} of {len(scored)} correct", file=sys.stderr)


def _scores(row: dict[str, Any]) -> dict[str, Any]:
    from skillbench.tasks import scoring

    response, answer, kind = (_text(row, field) for field in ("response", "answer", "kind"))
    operands = row.get("operands")
    if operands is not None and not isinstance(operands, list):
        raise InputError("operands is not a list; give the two numbers that are compared")
    result = scoring.score(
        response, answer, kind.strip().lower(), operands=operands and list(map(_written, operands))
    )
    return {
        "correct": result.correct,
        "correct_lenient": result.lenient,
        "boxed": result.boxed,
        "extracted": result.extracted,
    }


def _text(row: dict[str, Any], field: str) -> str:
    if row.get(field) is None:
        raise InputError(f"there is no {field}; each row needs response, answer and kind")
    if field != "answer" and not isinstance(row[field], str):
        raise InputError(f"the {field} is not text; write it as a JSON string")
    return _written(row[field])


def _written(value: object) -> str:
    """A JSON number, list or boolean as the scorer reads it: `5e-07` is `0.0000005`."""
    if isinstance(value, float):
        return f"{Decimal(str(value)):f}"
    return value if isinstance(value, str) else json.dumps(value)
