"""A CSV or TSV file as spreadsheets save it: with any separator, and maybe under a title."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.jsonl import at_line, opened

_SEPARATORS = ",;\t"
_LINES_ABOVE_HEADER = 50

Rating = Callable[[Sequence[str]], float]
"""How well some cells would do as the header."""


class Sheet(NamedTuple):
    separator: str
    header: list[str]
    rows: Iterator[tuple[int, list[str]]]
    """Each with the number of its first line. Cells lose the spaces around them."""


def read_sheet(path: Path, rate: Rating) -> Sheet:
    """The header is the first line that `rate` likes best, under any separator."""
    with opened(path) as file:
        lines = file.readlines() or [""]
    candidates = [
        (number, separator, _header(line, separator))
        for number, line in enumerate(lines[: _LINES_ABOVE_HEADER + 1], start=1)
        for separator in _SEPARATORS
    ]
    number, separator, header = max(candidates, key=lambda candidate: rate(candidate[2]))
    return Sheet(separator, header, _rows(path, lines, number, separator, header))


def _header(line: str, separator: str) -> list[str]:
    line = line[: csv.field_size_limit()]
    return _trimmed(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))


def _rows(
    path: Path, lines: Sequence[str], above: int, separator: str, header: Sequence[str]
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[above:], delimiter=separator, skipinitialspace=True, strict=True)
    while (start := above + reader.line_num) < len(lines):
        with at_line(path, start + 1):
            try:
                cells = _trimmed(next(reader))
            except csv.Error as error:
                raise InputError(f"not CSV ({error}); check this row's quotes and length") from None
            if len(cells) > len(header):
                raise InputError(
                    f"there are more cells than columns; put a text that holds {separator!r} "
                    "in double quotes"
                )
            end = above + reader.line_num
            if _are_rows(lines[start:end], separator, len(header)):
                raise InputError(
                    f"a quote opens here and closes on line {end}, which makes one row of what "
                    'looks like several; write a quote that is text as "" inside a quoted cell, '
                    "or save the file as JSON Lines"
                )
        if [cell.lower() for cell in cells] != [name.lower() for name in header]:
            yield start + 1, cells


def _are_rows(lines: Sequence[str], separator: str, width: int) -> bool:
    """Whether each line of one row would be a full row itself, were its quotes mere text.

    A comma or semicolon before a space, or between thousands, is taken for punctuation.
    """
    between_cells = "\t" if separator == "\t" else rf"{separator}(?! |\d{{3}}\b)(?=.)"
    filled = [line for line in lines if line.strip(f"{separator} \n")]
    return len(filled) > 1 and all(
        len(re.split(between_cells, line.rstrip(f"{separator}\n"))) == width for line in filled
    )


def _trimmed(cells: Sequence[str]) -> list[str]:
    trimmed = [cell.strip() for cell in cells]
    while trimmed and not trimmed[-1]:
        trimmed.pop()
    return trimmed
