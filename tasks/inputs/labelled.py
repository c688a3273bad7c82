"""A user's labelled texts or chats, from CSV or JSON Lines."""

import csv
import hashlib
import json
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.inputs.jsonl import at_line, read_rows

logger = logging.getLogger(__name__)


class Message(NamedTuple):
    role: str
    content: str


Text = str | tuple[Message, ...]
"""Plain text, or a chat."""
Classes = dict[str, list[Text]]
"""Texts by label."""

SPLITS = ("train", "validation", "test")
_HELD_OUT_ONE_IN = 5
_FORMS = ("text", "messages", "prompt")
_COLUMNS = (*_FORMS, "response", "label", "split")
_LINES_ABOVE_HEADER = 50


def read_labelled(path: Path) -> dict[str, Classes]:
    """Each split's texts by label, in the file's order.

    Where no row names a split, a fifth of each class is `validation` and the rest is `train`.
    """
    splits: dict[str | None, Classes] = {}
    spellings: dict[str, str] = {}
    for number, row in _rows(path):
        with at_line(path, number):
            fields = _fields(row.items())
            text, label, split = _text(fields), _label(fields), _split(fields)
            if (first := spellings.setdefault(_gist(label), label)) != label:
                raise InputError(f"the label {label!r} was {first!r} above; spell it one way")
            if splits and (split is None) != (None in splits):
                raise InputError("some rows have a split and some have none; give all or none one")
        splits.setdefault(split, {}).setdefault(label, []).append(text)
    if not splits:
        raise InputError(f"{path} has no rows; give each row a text and a label")
    if None in splits:
        return _hold_out(splits[None])
    train, validation, test = (splits.get(split, {}) for split in SPLITS)
    return {"train": train, "validation": _unseen(validation, train, path), "test": test}


def _hold_out(classes: Classes) -> dict[str, Classes]:
    """By hash, so that the order of the rows does not matter and equal texts stay together."""
    splits: dict[str, Classes] = {split: {} for split in SPLITS}
    for label, texts in classes.items():
        deck = sorted(set(texts), key=lambda t: hashlib.sha256(json.dumps(t).encode()).digest())
        held = set(deck[: len(deck) // _HELD_OUT_ONE_IN])
        splits["train"][label] = [text for text in texts if text not in held]
        splits["validation"][label] = [text for text in texts if text in held]
    return splits


def _unseen(validation: Classes, train: Classes, path: Path) -> Classes:
    seen = {text for texts in train.values() for text in texts}
    if repeats := sum(text in seen for texts in validation.values() for text in texts):
        logger.warning("%s: leaving out %d validation rows that are also in train.", path, repeats)
    return {label: [t for t in texts if t not in seen] for label, texts in validation.items()}


def _fields(cells: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """The known columns that hold something, whatever their letter case."""
    fields = {}
    for column, value in cells:
        if (name := column.strip().lower()) in _COLUMNS and value not in (None, ""):
            if name in fields:
                raise InputError(f"{name} is given twice; keep one")
            fields[name] = value
    return fields


def _text(fields: dict[str, Any]) -> Text:
    forms = [form for form in _FORMS if form in fields]
    if len(forms) != 1:
        found = f"there are both {' and '.join(forms)}" if forms else "there is no text"
        raise InputError(f"{found}; each row needs one of text, messages or prompt")
    if "messages" in fields:
        return _chat(fields["messages"])
    if "text" in fields:
        return _string(fields, "text")
    turns = {"user": "prompt", "assistant": "response"}
    return tuple(Message(role, _string(fields, f)) for role, f in turns.items() if f in fields)


def _chat(messages: Any) -> tuple[Message, ...]:
    if not (messages and isinstance(messages, list) and all(isinstance(m, dict) for m in messages)):
        raise InputError(
            "messages is not a list of objects with role and content; "
            "in CSV, give the columns prompt and response instead"
        )
    turns = [{key.strip().lower(): value for key, value in turn.items()} for turn in messages]
    return tuple(Message(_string(t, "role").strip().lower(), _string(t, "content")) for t in turns)


def _string(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"the {name} is empty or is not text; write it as a string")
    if any("\ud800" <= character <= "\udfff" for character in value):
        raise InputError(f"the {name} holds half of a character, a lone surrogate; remove it")
    return value


def _label(fields: dict[str, Any]) -> str:
    if "label" not in fields:
        raise InputError("there is no label; give each row one")
    if isinstance(label := fields["label"], int | float):
        return json.dumps(label).removesuffix(".0")
    return normalize("NFC", _string(fields, "label").strip())


def _gist(label: str) -> str:
    """Labels that differ only in this are a slip of the hand, not two classes."""
    return " ".join(normalize("NFKC", label).casefold().split()).rstrip(".")


def _split(fields: dict[str, Any]) -> str | None:
    if "split" not in fields:
        return None
    if (split := str(fields["split"]).strip().lower()) not in SPLITS:
        raise unknown("split", split, SPLITS)
    return split


def _rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        return read_rows(path)
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        return _sheet_rows(path)
    raise InputError(f"cannot tell what {path} holds; save it as .csv or .jsonl")


def _sheet_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row under the header with its first line. Cells lose the spaces around them."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            above, delimiter, header = _header(file, path)
            reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
            while True:
                with at_line(path, number := above + reader.line_num + 1):
                    if (cells := _next_cells(reader)) is None:
                        return
                    if any(cells[len(header) :]):
                        raise InputError(
                            f"there are more cells than columns; put a text that holds "
                            f"{delimiter!r} in double quotes"
                        )
                    row = _fields(zip(header, cells, strict=False))
                if any(cells) and _names(cells) != header:
                    yield number, row
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _next_cells(reader: Iterator[list[str]]) -> list[str] | None:
    try:
        cells = next(reader, None)
    except csv.Error as error:
        raise InputError(f"not CSV ({error}); check this row's quotes and length") from None
    return cells and [cell.strip() for cell in cells]


def _header(lines: Iterator[str], path: Path) -> tuple[int, str, list[str]]:
    """The first line that names the columns, its delimiter, and the names. Titles come before."""
    for number, line in zip(range(1, _LINES_ABOVE_HEADER + 2), lines, strict=False):
        for delimiter in ",;\t":
            names = _names(line.replace('"', "").split(delimiter))
            if "label" in names and set(names) & set(_FORMS):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                return number, delimiter, _names(cells)
    raise InputError(
        f"{path}, line 1: there is no header; start with one that names the columns, "
        "such as text,label or prompt,response,label"
    )


def _names(cells: Iterable[str]) -> list[str]:
    names = [cell.strip().lower() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names
