"""Reading a user's JSON Lines file, with errors that name the line."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from skillbench.tasks.errors import InputError, first_line

MAX_LINE = 4 * 2**20


def read_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. Blank lines are skipped."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), start=1):
                if line.strip() or len(line) > MAX_LINE:
                    with at_line(path, number):
                        row = _parse(line)
                    yield number, row
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@contextmanager
def at_line(path: Path, number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {number}: {error}") from None


def _parse(line: str) -> dict[str, Any]:
    if len(line.encode()) > MAX_LINE:
        raise InputError("the line is over the limit of 4 MiB; shorten it")
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", first_line(error))
        raise InputError(f"not JSON ({cause}); write one object on each line") from None
    if not isinstance(row, dict):
        raise InputError("not a JSON object; write one object on each line")
    return row
