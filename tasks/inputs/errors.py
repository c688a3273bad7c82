"""The one exception that means "the input is wrong", as opposed to "SkillBench is wrong"."""

import reprlib
from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and the remedy."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one if any is near."""
    names = list(known)
    if close := get_close_matches(name, names, n=1):
        return InputError(f"unknown {what} {name!r}; did you mean {close[0]!r}?")
    return InputError(f"unknown {what} {name!r}; choose from {', '.join(names)}")


def first_line(error: BaseException) -> str:
    """The gist of another library's error, for quoting inside a one-line message."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def first_complaint(error: "ValidationError") -> str:
    """The first thing that pydantic found wrong, in one line."""
    complaint = error.errors()[0]
    field = ".".join(map(str, complaint["loc"]))
    if not field or complaint["type"] == "missing":
        return f"{field}: {complaint['msg']}".removeprefix(": ")
    return f"{field}={reprlib.repr(complaint['input'])}: {complaint['msg']}"
