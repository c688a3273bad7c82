"""The one exception that means "the input is wrong", as opposed to "SkillBench is wrong"."""

from collections.abc import Iterable
from difflib import get_close_matches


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
