"""Cut a response that has no box into statements, the likeliest final answer first."""

import re
from collections.abc import Iterator

from skillbench.tasks.scoring.markup import MAX_LENGTH

WINDOW = 20_000
"""Only this many characters at the end of a response are searched."""

_MARKER = re.compile(
    r"(?:\banswer[*} ]{0,4}(?::|is\b|would be\b|$)|^ ?####(?= ?[-$]?\d[\d,.]*+ ?$))[\s:*]*+",
    re.I | re.M,
)
_BULLET = re.compile(r"^[ \t*#]*+(?:\d{1,2}[.)]|[-•]|step \d+[:.]?)[* ]+(?=\S)", re.I | re.M)
_SENTENCE_END = re.compile(r"[\n \t](?:(?<=\n)|(?<=[.!?].)|(?<=\.\*\* ))")
"""A line break, or a blank after a stop. Opening with the set lets `re` skip to candidates."""
_TASK = re.compile(
    r"(?:[\W_]*+|.*, (?=find|round|what))"
    r"(?:question|problem|q(?=:)|what|which|how|find|compute|calculate|solve|simplify|round"
    r"|reverse|append|extract|compare|count(?! *[:=]| is| of)|determine|check|evaluate|put|let me)"
    r"\b(?!.*=[^a-z]*$)",
    re.I,
)
_THEREFORE = re.compile(
    r"(?<!or )\b(?:so|therefore|thus|hence)\b,?"
    r"|, or (?=\$?\d[\d.]* ?[-+*/][^=a-z]*=)",  # "half as many, or 8 / 2 = 4" is no hedge
    re.I,
)
_ASIDE = re.compile(
    r"(?<=[\w$)\]*,]) (?:because|since)\b.*|, (?:as|not)\b.*| \((?!or\b)[a-z]{2,} [^()]*\)"
    r"|(?P<kept>\bis -?[\d.,]+) when\b.*",
    re.I,
)


def statements(text: str) -> Iterator[str]:
    """Those after the last answer marker, in order, and then those before it, last first.

    The marker is respelt "answer is", whatever its form. Questions, restated tasks, step numbers
    and reasons ("because ...") state no answer and are left out.
    """
    if len(text) > WINDOW:
        text = _SENTENCE_END.split(text[-WINDOW:], maxsplit=1)[-1]
    text = _BULLET.sub("", text.replace("\r", ""))
    if markers := list(_MARKER.finditer(text)):
        text, after = text[: markers[-1].start()], text[markers[-1].end() :]
        for sentence in _SENTENCE_END.split(f"answer is {after}"):
            yield from _clauses(sentence)
    for sentence in reversed(_SENTENCE_END.split(text)):
        yield from reversed(_clauses(sentence))


def _clauses(sentence: str) -> list[str]:
    if not 0 < len(sentence) <= MAX_LENGTH or "?" in sentence or _TASK.match(sentence):
        return []
    return [_ASIDE.sub(r"\g<kept>", clause).strip() for clause in _THEREFORE.split(sentence)]
