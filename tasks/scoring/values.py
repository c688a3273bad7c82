"""Read numbers, booleans, lists and pairs from plain text. None means "not one such value"."""

import re
from fractions import Fraction
from math import gcd

DOUBT = re.compile(r"\b(?:or|either|maybe|perhaps|possibly|unsure)\b|\?|\\pm|\\mp")
NEGATION = re.compile(r"\b(?:not|neither|never|cannot)\b|n't\b|!=")
UNSOLVED = re.compile(
    r"(?:(?<![\d.])\d++ ?\*? ?[xyz]\b(?! ?\d)|\b[xyz] ?[-+*/])[^=a-z,]*=[^=a-z,]*+(?!=)"
)

_LABEL = re.compile(r"^[a-z][a-z' ]*(?::|\b(?:is|are)\b:?) ?")
_EQUALS = re.compile(r"(?<![<>!])=")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_NEXT_STATEMENT = re.compile(r",(?!\d{3})|;|\band\b|\d [a-z] ?$")

_NUMBER = re.compile(
    r"""(?P<sign>[-+]?)\ ?
    (?: (?:(?P<whole>\d+)\ )? (?P<top>\d+) \ ?/\ ? (?P<bottom>-?\ ?\d+)
      | (?P<decimal> (?:[1-9]\d{0,2}(?:[,\ ]\d{3})+ | \d+) (?:\.\d+)? | \.\d+ )
    )""",
    re.VERBOSE | re.ASCII,
)
UNIT_WORD = (
    r"(?![a-z]*(?:xy|yz|abc)|(?:sin|cos|tan|log|exp)[a-z]\b|(?:alpha|beta|gamma|delta|theta"
    r"|lambda|sigma|omega|infty)\b)(?=[a-z]*[aeiou])[a-z]{4,}+"
)
"""A word that is a unit even with no space before it: `2cents`, but not `2abcd` or `2sinx`."""
_SHORT_UNIT = r"[ckm]?m|[km]?g|m?l|ft|yds?|mi|in|oz|lbs?|[mk]ph|s|secs?|min|h|hrs?|day|deg|sq|usd"
_UNIT = re.compile(
    rf"""(?<=[\d)])
    (?: \ ?% | \ ?(?:{_SHORT_UNIT}|st|nd|rd|th)\b | \ [a-z]{{2,}}+ | {UNIT_WORD}
      | \ \([a-z\ ]{{3,}}\) )
    (?: \.?[\ /-]{{1,3}}[a-z]++ | \ ?\^\ ?[23] ){{0,5}} $""",
    re.VERBOSE,
)
_CHANGES_THE_VALUE = re.compile(
    r"\b(?:hundred|thousand|[mb]illion|dozen|half|halves|third|fourth|tenth|hundredth|thousandth"
    r"|squared|cubed|factorial|pi|plus|minus|divided|sqrt|and|least|most|[xyz])s?\b|times \w"
)
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905

_CLOCK = re.compile(r"(\d\d?)(?: ?[:.] ?(\d\d))? ?([ap])\.? ?m")

_VERDICTS = {"yes": True, "true": True, "no": False, "false": False, "not true": False}
_VERDICT = re.compile(rf"\b({'|'.join(_VERDICTS)})(?: carry| borrow)?(?= ?(?:$|[^\w ]))")

_SEPARATOR = re.compile(r"[,;] ?(?:and )?| and ")
_COORDINATE = re.compile(r"(?:^|[,;] ?(?:and )?| and |(?<=\d) )([xy]) ?(?:=|:|is\b)")


def conclusion(text: str) -> str:
    """What follows the last arrow or a label such as "answer:". A hedge concludes nothing."""
    if DOUBT.search(text) or NEGATION.search(text):
        return ""
    return _LABEL.sub("", text.rpartition("→")[2].strip())


def last_side(text: str) -> str:
    """The `c` of `a = b = c`. Two statements, such as `x = 7, x = 8`, have no last side."""
    sides = [side.strip() for side in _EQUALS.split(conclusion(text))]
    if any(_NEXT_STATEMENT.search(_BRACKETED.sub("", side)) for side in sides[1:-1]):
        return ""
    return sides[-1]


def unbracketed(text: str) -> str:
    return text[1:-1] if text[:1] + text[-1:] in ("()", "[]") else text


def numeral(text: str) -> Fraction | None:
    """One written number. A fraction that reduces, such as 8/2, is a division left undone."""
    if not (match := _NUMBER.fullmatch(unbracketed(text.strip()))):
        return None
    if match["decimal"]:
        size = Fraction(re.sub("[, ]", "", match["decimal"]))
    else:
        top, bottom = int(match["top"]), int(match["bottom"].replace(" ", ""))
        if abs(bottom) < 2 or gcd(top, bottom) > 1 or (match["whole"] and top > bottom):
            return None
        size = int(match["whole"] or 0) + Fraction(top, bottom)
    return -size if match["sign"] == "-" else size


def without_unit(text: str) -> str:
    """`18` for `18 square ft`. Words that change the value, as in `18 million`, are no unit."""
    unit = _UNIT.search(text)
    return text[: unit.start()] if unit and not _CHANGES_THE_VALUE.search(unit[0]) else text


def quantity(text: str) -> Fraction | None:
    """A numeral with an optional unit."""
    return numeral(without_unit(text.strip()))


def read_number(text: str) -> Fraction | None:
    side = last_side(re.sub(r"^([^=a-z]+)= ?[a-z]$", r"\1", text))  # `4 = x` is `x = 4`
    if side in _NUMBER_WORDS:
        return Fraction(_NUMBER_WORDS.index(side))
    return quantity(side.removeprefix("index "))


def read_solved_number(text: str) -> Fraction | None:
    """As `read_number`, but `4x + 1 = 5` is the question again, and does not say 5."""
    return None if UNSOLVED.search(conclusion(text)) else read_number(text)


def read_clock(text: str) -> tuple[int, int, str] | None:
    """The hour, the minute and the half of the day, `a` or `p`, of a time such as `7:15 a.m`."""
    clock = _CLOCK.fullmatch(last_side(text))
    return clock and (int(clock[1]), int(clock[2] or 0), clock[3])


def read_boolean(text: str) -> bool | None:
    """A verdict, which a reason may follow: "no, 14 is not in the range"."""
    verdicts = {_VERDICTS[word] for word in _VERDICT.findall(text)}
    if len(verdicts) != 1 or DOUBT.search(re.sub(r"(?<=\d) or\b", "", text)):  # "10 or more"
        return None
    stated = _VERDICT.match(unbracketed(text)) or _VERDICT.match(last_side(text))
    return verdicts.pop() if stated else None


def read_list(text: str) -> tuple[Fraction, ...] | None:
    """Numbers in order. A comma always separates here, so `[2,500]` has two elements."""
    side = without_unit(last_side(text))
    if side == "[]":
        return ()
    body = unbracketed(side)
    parts = _SEPARATOR.split(body) if _SEPARATOR.search(body) else body.split(" ")
    elements = tuple(value for part in parts if (value := quantity(part)) is not None)
    return elements if len(elements) == len(parts) else None


def read_pair(text: str) -> tuple[Fraction, ...] | None:
    """(x, y), from two numbers in that order or from `x = ...` and `y = ...` in either."""
    if not re.match(r"[xy] ?(?::|is\b)", text):
        text = conclusion(text)
    before, *named = _COORDINATE.split(unbracketed(text))
    if not before and sorted(named[::2]) == ["x", "y"]:
        values = dict(zip(named[::2], named[1::2], strict=True))
        x, y = read_number(values["x"].strip()), read_number(values["y"].strip())
        return None if x is None or y is None else (x, y)
    pair = read_list(text)
    if pair is None or len(pair) != 2:
        return None
    return pair[::-1] if re.match(r"\(?y, ?x\b", text) else pair
