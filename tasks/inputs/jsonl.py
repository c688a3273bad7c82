"""Reading a user's JSON Lines file, with errors that name the line."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO, TypeVar

from skillbench.tasks.inputs.errors import InputError, first_line

T = TypeVar("T")

MAX_LINE = 4 * 2**20


@contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    """A text file in UTF-8, with or without a byte-order mark."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def read_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. Blank lines are skipped."""
    with opened(path) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), start=1):
            if line.strip() or len(line) > MAX_LINE:
                with at_line(path, number):
                    row = _parse(line)
                yield number, row


def map_rows(path: Path, read: Callable[[dict[str, Any]], T]) -> list[T]:
    """What `read` makes of each row. Its errors name the line, and a file with no rows is one."""
    values = []
    for number, row in read_rows(path):
        with at_line(path, number):
            values.append(read(row))
    if not values:
        raise InputError(f"{path} has no rows; write one JSON object on each line")
    return values


def text_field(row: dict[str, Any], field: str, needed: str) -> str:
    """`needed` lists the fields that each row must have, for the error."""
    if (value := row.get(field)) is None:
        raise InputError(f"there is no {field}; each row needs {needed}")
    if not isinstance(value, str):
        raise InputError(f"the {field} is not text; write it as a JSON string")
    return value


@contextmanager
def at_line(path: Path, number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {number}: {error}") from None


def each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object. Python's parser would keep the last value of a key that is given twice."""
    if len(fields := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {key!r:.70} is given twice; keep one")
    return fields


def _parse(line: str) -> dict[str, Any]:
    if len(line.encode()) > MAX_LINE:
        raise InputError("the line is over the limit of 4 MiB; shorten it")
    try:
        row = json.loads(line, object_pairs_hook=each_key_once)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", first_line(error))
        raise InputError(f"not JSON ({cause}); write one object on each line") from None
    if not isinstance(row, dict):
        raise InputError("not a JSON object; write one object on each line")
    return row
