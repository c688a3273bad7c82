"""What the cells of a user's row hold: text, a value, a name or a split."""

import json
import re
from decimal import Decimal
from unicodedata import normalize

from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.inputs.tables import Row, Table

SPLITS = ("train", "validation", "test")


def text_in(row: Row, column: str) -> str:
    if column not in row:
        raise InputError(f"there is no {column}; give each row one")
    if not isinstance(text := row[column], str) or not text.strip():
        raise InputError(f"the {column} is empty or is not text; write it as a string")
    if re.search("[\ud800-\udfff]", text):
        raise InputError(f"the {column} holds half of a character, a lone surrogate; remove it")
    return normalize("NFC", text)


def value_in(row: Row, column: str) -> str:
    """Text, or a number or truth value as a sheet would hold it."""
    value = row.get(column)
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, int | float | Decimal):
        return format(Decimal(str(value)), "f").removesuffix(".0")
    return text_in(row, column).strip()


def names_in(table: Table, column: str, default: str | None = None) -> list[str]:
    """Each row's class or skill. `default` names all rows, where none has the column."""
    if default and not table.has(column):
        return [default] * len(table.rows)
    spellings: dict[str | Decimal, str] = {}

    def read(row: Row) -> str:
        name = value_in(row, column)
        if (first := spellings.setdefault(_gist(name), name)) != name:
            raise InputError(f"the {column} {name!r} was {first!r} above; spell it one way")
        return name

    return table.map(read)


def splits_in(table: Table) -> list[str] | None:
    """Each row's split, or `None` if no row names one."""
    named = "split" in next(iter(table.rows.values()))

    def read(row: Row) -> str:
        if ("split" in row) != named:
            raise InputError("some rows have a split and some have none; give all or none one")
        if (split := str(row.get("split", "train")).strip().lower()) not in SPLITS:
            raise unknown("split", split, SPLITS)
        return split

    splits = table.map(read)
    return splits if named else None


def folded(text: str) -> str:
    """Without what differs between two typings of one text: case, spacing and a last full stop."""
    return " ".join(normalize("NFKC", text).casefold().split()).rstrip(".")


def _gist(name: str) -> str | Decimal:
    """Names that differ only in how they are typed are a slip of the hand, not two classes."""
    gist = re.sub("[\u200b\ufeff]", "", folded(name)).replace("−", "-")
    is_number = re.fullmatch(r"[-+]?[0-9]*[.,]?[0-9]+", gist)
    return Decimal(gist.replace(",", ".")) if is_number else gist
