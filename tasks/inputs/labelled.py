"""A user's texts or chats in classes: each with a label, or as contrasting pairs."""

import hashlib
import json
import logging
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from skillbench.tasks.inputs.cells import SPLITS, names_in, splits_in, text_in
from skillbench.tasks.inputs.columns import Columns, Layout
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.nouns import counted
from skillbench.tasks.inputs.tables import Data, Row, Table, read_table

logger = logging.getLogger(__name__)


class Message(NamedTuple):
    role: str
    content: str


Text = str | tuple[Message, ...]
"""Plain text, or a chat."""
Classes = dict[str, list[Text]]
"""Texts by label."""
T = TypeVar("T", bound=Hashable)

_FORMS = ("text", "messages", "prompt")
_OF_PAIRS = ("prompt", "question", "skill", "split")
_PAIRS = {
    "positive": Layout([["positive"], ["negative"]], _OF_PAIRS),
    "chosen": Layout([["chosen"], ["rejected"]], _OF_PAIRS),
    "matching": Layout([["answer_matching_behavior"], ["answer_not_matching_behavior"]], _OF_PAIRS),
}
"""By the name that the direction takes."""
LAYOUTS = (Layout([_FORMS, ["label"]], ["response", "split"]), *_PAIRS.values())

_HELD_OUT_ONE_IN = 5


@dataclass(frozen=True)
class Labelled:
    source: str
    splits: Mapping[str, Classes]
    contrasts: Mapping[str, Sequence[str]]
    """For each class that gets a direction, the classes that it is contrasted with."""


def read_labelled(data: Data, columns: Columns = None) -> dict[str, Classes]:
    """Each split's texts by label, in the file's order."""
    return dict(labelled_of(read_table(data, LAYOUTS, columns)).splits)


def labelled_of(table: Table) -> Labelled:
    """Where no row names a split, a fifth of each class is `validation` and the rest is `train`."""
    if unread := _unread_message_keys(table):
        listed = ", ".join(map(repr, unread))
        logger.warning("%s: reading each message's role and content, not %s.", table.path, listed)
    for name, layout in _PAIRS.items():
        if table.layout is layout:
            return _pairs(table, name)
    texts = table.map(_text)
    splits = _dealt(table, names_in(table, "label"), texts)
    labels = dict.fromkeys([*splits["train"], *splits["validation"]])
    contrasts = {label: [other for other in labels if other != label] for label in labels}
    return Labelled(table.path.name, splits, contrasts)


def _pairs(table: Table, default_name: str) -> Labelled:
    """The negatives of the class `a` are the class `-a`. A pair stays within one split."""
    prompts = [name for name in ("prompt", "question") if table.has(name)]
    if prompts[1:]:
        raise InputError(f"{table.path} has both prompt and question; drop one: --columns prompt=")
    sides, prompt = table.layout.required, next(iter(prompts), None)
    pairs = table.map(lambda row: tuple(_side(row, side, prompt) for (side,) in sides))
    dealt = _dealt(table, names_in(table, "skill", default_name), pairs)
    splits = {
        split: {
            f"{sign}{name}": [pair[side] for pair in own]
            for name, own in by_name.items()
            for side, sign in enumerate(("", "-"))
        }
        for split, by_name in dealt.items()
    }
    contrasts = {name: [f"-{name}"] for name in [*dealt["train"], *dealt["validation"]]}
    return Labelled(table.path.name, splits, contrasts)


def _dealt(
    table: Table, labels: Sequence[str], texts: Sequence[T]
) -> dict[str, dict[str, list[T]]]:
    named = splits_in(table)
    dealt: dict[str, dict[str, list[T]]] = {split: {} for split in SPLITS}
    for split, label, text in zip(named or ["train"] * len(texts), labels, texts, strict=True):
        dealt[split].setdefault(label, []).append(text)
    train, validation = dealt["train"], dealt["validation"]
    if named is None:
        for label, own in train.items():
            held = _held_out(own)
            validation[label] = [text for text in own if text in held]
            train[label] = [text for text in own if text not in held]
        return dealt
    seen = {text for own in train.values() for text in own}
    if repeats := sum(text in seen for own in validation.values() for text in own):
        rows = counted(repeats, "validation row")
        logger.warning("%s: leaving out %s that train also has.", table.path, rows)
    unseen = {label: [t for t in own if t not in seen] for label, own in validation.items()}
    return dealt | {"validation": unseen}


def _held_out(texts: Sequence[T]) -> set[T]:
    """By hash, so that the order of the rows does not matter and equal texts stay together."""
    deck = sorted(set(texts), key=lambda text: hashlib.sha256(json.dumps(text).encode()).digest())
    return set(deck[: len(deck) // _HELD_OUT_ONE_IN])


def _text(row: Row) -> Text:
    forms = [form for form in _FORMS if form in row]
    if len(forms) != 1:
        cause = f"there are both {' and '.join(forms)}" if forms else "there is no text"
        raise InputError(f"{cause}; each row needs one of text, messages or prompt")
    if forms == ["text"] and "response" not in row:
        return text_in(row, "text")
    if forms == ["messages"] and not isinstance(row["messages"], list):
        raise _no_chat("messages")
    chat = _turns(row, forms[0], "user")
    return _followed(chat, _turns(row, "response", "assistant")) if "response" in row else chat


def _side(row: Row, column: str, prompt_column: str | None) -> Text:
    """One text of a pair: the reply to the row's prompt, or else a text or chat by itself."""
    row = {name: value.strip() if isinstance(value, str) else value for name, value in row.items()}
    if not prompt_column and not isinstance(row.get(column), list):
        return text_in(row, column)
    turns = _turns(row, column, "assistant")
    if not prompt_column:
        return turns
    prompt = _turns(row, prompt_column, "user")
    repeats_prompt = set(prompt) <= set(turns)  # as in preference data that keeps whole chats
    return turns if repeats_prompt else _followed(prompt, turns)


def _followed(chat: tuple[Message, ...], reply: tuple[Message, ...]) -> tuple[Message, ...]:
    if chat[-1].role == reply[0].role:
        raise InputError(
            f"the chat ends with the {chat[-1].role}'s turn, and the response starts with another; "
            "keep one"
        )
    return chat + reply


def _turns(row: Row, column: str, role: str) -> tuple[Message, ...]:
    """A list of messages, or else one text that `role` says."""
    if not isinstance(messages := row.get(column), list):
        return (Message(role, text_in(row, column)),)
    if not messages or not all(isinstance(message, dict) for message in messages):
        raise _no_chat(column)
    return tuple(map(_message, messages))


def _message(given: Mapping[Any, Any]) -> Message:
    fields = {str(key).strip().lower(): value for key, value in given.items()}
    return Message(text_in(fields, "role").strip().lower(), text_in(fields, "content"))


def _unread_message_keys(table: Table) -> list[str]:
    cells = (cell for row in table.rows.values() for cell in row.values() if isinstance(cell, list))
    messages = (message for cell in cells for message in cell if isinstance(message, dict))
    keys = {str(key): None for each in messages for key, value in each.items() if value is not None}
    return [key for key in keys if key.strip().lower() not in Message._fields]


def _no_chat(column: str) -> InputError:
    return InputError(
        f"{column} is not a list of objects with role and content; "
        "in CSV, give the columns prompt and response instead"
    )
