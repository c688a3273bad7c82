"""A user's rows, from CSV, JSON, Parquet or Python, under SkillBench's names for the columns."""

import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from skillbench.tasks.inputs.columns import Columns, Layout, Naming
from skillbench.tasks.inputs.errors import InputError, first_line
from skillbench.tasks.inputs.jsonl import each_key_once, opened, read_rows
from skillbench.tasks.inputs.sheets import Sheet, read_sheet

if TYPE_CHECKING:
    from pandas import DataFrame

logger = logging.getLogger(__name__)

T = TypeVar("T")
Data: TypeAlias = "str | os.PathLike[str] | DataFrame | Iterable[Mapping[str, Any]]"
Row = dict[str, Any]
"""The cells that hold something, by column."""
_Cells = list[tuple[str, Any]]

_IN_MEMORY = Path("data")  # stands for the file of rows that come from Python


@dataclass(frozen=True)
class Table:
    path: Path
    layout: Layout
    rows: Mapping[str, Row]
    """By their place in the file, such as "line 3"."""
    unread: Sequence[str]
    """The file's other columns that hold something."""
    separator: str | None = None
    """What stands between the cells, if the file is a sheet."""

    def has(self, column: str) -> bool:
        return any(column in row for row in self.rows.values())

    def map(self, read: Callable[..., T], *more: Iterable[Any]) -> list[T]:
        """What `read` makes of each row with its items in `more`. Errors name the row."""
        values = []
        for place, *arguments in zip(self.rows, self.rows.values(), *more, strict=True):
            with _blaming(f"{self.path}, {place}"):
                values.append(read(*arguments))
        return values


def read_table(data: Data, layouts: Sequence[Layout], columns: Columns = None) -> Table:
    """The rows in the first of `layouts` that they fit. A warning names any column left unread."""
    naming = Naming(layouts, columns)
    separator = None
    if not isinstance(data, str | os.PathLike):
        path, rows = _IN_MEMORY, _numbered(data, _IN_MEMORY)
    elif (path := Path(data).expanduser()).suffix.lower() in (".csv", ".tsv", ".txt"):
        sheet = read_sheet(path, naming.rate)
        separator, rows = sheet.separator, _sheet_rows(sheet, path, naming)
    else:
        rows = _file_rows(path)
    filled = {place: own for place, cells in rows.items() if (own := _filled(cells))}
    if not filled:
        raise InputError(f"{path} has no rows; add some, and name their columns")
    header = list(dict.fromkeys(column for cells in rows.values() for column, _ in cells))
    with _blaming(str(path)):
        layout, meanings = naming.match(header)
    unread = {c: None for cells in filled.values() for c, _ in cells if not meanings[c]}
    if unread:
        listed = ", ".join(map(repr, unread))
        logger.warning("%s: not reading %s. --columns says which column is which.", path, listed)
    renamed = {}
    for place, cells in filled.items():
        with _blaming(f"{path}, {place}"):
            renamed[place] = _renamed(cells, meanings)
    return Table(path, layout, renamed, list(unread), separator)


def _renamed(cells: _Cells, meanings: Mapping[str, Sequence[str]]) -> Row:
    row = {}
    for column, value in cells:
        for name in meanings[column]:
            if name in row:
                raise InputError(f"{name} is given twice, the second time as {column!r}; keep one")
            row[name] = value
    return row


def _filled(cells: _Cells) -> _Cells:
    """pandas gives arrays for lists, and NaN, which is unequal to itself, for an empty cell."""
    plain = [(c, value.tolist() if hasattr(value, "tolist") else value) for c, value in cells]
    return [(c, value) for c, value in plain if value not in (None, "") and value == value]


def _file_rows(path: Path) -> dict[str, _Cells]:
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _json_rows(path)
    if suffix in (".parquet", ".pq"):
        return _parquet_rows(path)
    raise InputError(f"cannot tell what {path} holds; save it as .csv, .jsonl, .json or .parquet")


def _sheet_rows(sheet: Sheet, path: Path, naming: Naming) -> dict[str, _Cells]:
    header, rows = sheet.header, sheet.rows
    if header:
        with _blaming(str(path)):
            naming.match(header)  # under a wrong header, what is wrong with a row would mislead
    blanks = [""] * len(header)
    return {f"line {n}": list(zip(header, cells + blanks, strict=False)) for n, cells in rows}


def _json_rows(path: Path) -> dict[str, _Cells]:
    """Either suffix may stand on either form: an array, or an object on each line."""
    with opened(path) as file:
        text = file.read()
    if not text.lstrip().startswith("["):
        return {f"line {number}": list(row.items()) for number, row in read_rows(path)}
    try:
        rows = json.loads(text, object_pairs_hook=each_key_once)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not JSON ({first_line(error)}); write one array of objects"
        ) from None
    return _numbered(rows, path)


def _parquet_rows(path: Path) -> dict[str, _Cells]:
    from pyarrow import ArrowException, parquet  # slow

    try:
        rows = parquet.read_table(path).to_pylist()
    except (ArrowException, OSError) as error:
        raise InputError(
            f"cannot read {path} as Parquet ({first_line(error)}); check the path, or save it again"
        ) from None
    return _numbered(rows, path)


def _numbered(rows: Any, path: Path) -> dict[str, _Cells]:
    if hasattr(rows, "columns") and hasattr(rows, "to_dict"):
        rows = rows.to_dict("records")
    numbered = {}
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, Mapping):
            raise InputError(f"{path}, row {number}: not an object; give each row named columns")
        numbered[f"row {number}"] = [(str(column), value) for column, value in row.items()]
    return numbered


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
