"""`skillbench score`."""

import json
import sys
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.jsonl import map_rows, text_field


def score(
    file: Annotated[Path, Argument(help="JSON Lines with response, answer and kind.")],
) -> None:
    """Score responses against their answers.

    Prints the same rows plus correct (the metric acc), correct_lenient, boxed and extracted.
    """
    scored = map_rows(file, lambda row: row | _scores(row))
    for row in scored:
        print(json.dumps(row))
    print(f"{sum(row['correct'] for row in scored)} of {len(scored)} correct", file=sys.stderr)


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
    return {
        "correct": result.correct,
        "correct_lenient": result.lenient,
        "boxed": result.boxed,
        "extracted": result.extracted,
    }


def _written(value: object) -> str:
    """A JSON number, list or boolean as the scorer reads it: `5e-07` is `0.0000005`."""
    if isinstance(value, float):
        return f"{Decimal(str(value)):f}"
    return value if isinstance(value, str) else json.dumps(value)
