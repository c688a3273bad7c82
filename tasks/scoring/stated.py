"""Pick the one answer that a response's statements give, without sight of the reference.

The first statement that holds a candidate decides. A candidate takes in the arithmetic around it,
so that `137 + 842` is picked whole and then refused by the reader.
"""

import re
from collections.abc import Callable, Iterable

from skillbench.tasks.scoring.markup import plain, wording
from skillbench.tasks.scoring.values import DOUBT, NEGATION, UNSOLVED

Picker = Callable[[Iterable[str]], str | None]

_NUMERAL = r"(?:- ?)?(?:\d++(?: \d++/\d++|(?:[, ]\d{3}(?!\d))*+(?:\.\d++)?)|\.\d++)"
_OPERATOR = r" ?(?:[-+*/÷^%]|% of|plus|minus|times|x(?= \d)|(?:divided|multiplied) by|\\?b?mod) ?"
_SUFFIX = r"(?:!(?!$)|[a-z]\b(?<![mgsh])| ?\\[a-z]+| (?:hundred|thousand|[mb]illion|squared)\b)"
_FACTOR = rf"(?:\\[a-z]+ ?)?{_NUMERAL}{_SUFFIX}?+"
_VALUE = rf"(?<![\w.^]){_FACTOR}(?:\)?{_OPERATOR}\(?(?:{_FACTOR}|[a-z]\b))*+"
_SERIES = rf"{_VALUE}(?:(?:, ?(?:and )?| and ){_VALUE}(?! is\b))*+"
_TERM = r"(?:\d[\d.]*+(?: ?\*? ?[a-z]\b)?+|(?<![a-z'])[a-z]\b(?!'))"
_SUM = rf"(?:- ?)?\(?{_TERM}(?:(?:\)? ?[-+*/^] ?-?\(?|\)? ?\(-?(?=\w\b|\d)){_TERM})*+\)?"
_CUE = r"(?:=|→|:|\b(?:is|are|was|be|gets?|gives?|gives us|becomes|simplifies to)) ?"
_NUMBER_CUE = (
    rf"(?:{_CUE}|\b(?:has|have|contains|appears|occurs|leaves|at index|(?:remainder|total) of"
    r"|(?:rounds|rounded)(?: up| down)? to) )(?:(?:approximately|about|exactly|only) )?"
)
_LIST = r"\[[^\[\]]*\]"
_VERDICT = r"(?:yes|no|true|false|not true)"

_OPENING_VERDICT = re.compile(
    rf"^(?:answer is )?({_VERDICT}(?: ?(?:/|or|and) ?{_VERDICT})?)"
    r"(?=$| ?[^\w ]| (?:it|there|the|carry|borrow)\b)"
)
_CLOSING_VERDICT = re.compile(rf"(?:\bis|:|=|→) ?({_VERDICT})$")
_CARRY_OR_BORROW = re.compile(
    r"\b(?:(?:produces?|needs?|requires?|there is|there's|has) (?:a|no) (?:carry|borrow)"
    r"|(?:a|no) (?:carry|borrow) is (?:not )?(?:needed|required|produced))\b"
)
_SUPPOSING = re.compile(r"\b(?:if|whether|when|unless|may|might|could|would)\b")
_JUST_NEGATED = re.compile(rf"(?:{NEGATION.pattern})(?: [a-z]+){{0,3}} ?=?[^a-z=]*$")
_FORMULA = re.compile(r"\$\$?([^$]+)\$|\\\((.+?)\\\)|\\\[(.+?)\\\]")
_WORD = re.compile(r"(?<![\\a-zA-Z{])[a-zA-Z]{3,}")
_TEXT_CUE = re.compile(r"answer is\b:?|.*(?:\b(?:is|are|was|becomes|written as)\b:?|: |[=→])")
_SET_OFF = re.compile(r"\*\*[^*]+\*\*|[\"“][^\"“”]+[\"”]|`[^`]+`")
_TUPLE = re.compile(rf"(?:\(y, ?x\) ?= ?)?\({_VALUE}, ?{_VALUE}\)")
_ASSIGNMENT = re.compile(
    rf"(?<![\w*+-])(?<![*+-] )([xy]) ?(?:=|is) ?((?:[^=a-z,]+= ?)*{_VALUE})(?! ?[a-z]\b)"
)


def _hedged(text: str, end: int | None = None) -> bool:
    """Doubt counts anywhere in a statement, a negation only next to the candidate."""
    return bool(DOUBT.search(text) or _JUST_NEGATED.search(text[:end]))


def _last(*patterns: str, skip: str = "(?!)") -> Picker:
    """A picker of the last match of the first pattern that a statement has, outside `skip`."""
    compiled = [re.compile(pattern) for pattern in patterns]

    def pick(statements: Iterable[str]) -> str | None:
        for statement in statements:
            text = re.sub(skip, "…", plain(statement))
            for pattern in compiled:
                if matches := list(pattern.finditer(text)):
                    return None if _hedged(text, matches[-1].end()) else matches[-1][1]
        return None

    return pick


pick_number = _last(
    rf"^({_VALUE}) is the\b",
    rf"{_NUMBER_CUE}({_SERIES})(?! ?=)",
    rf"({_SERIES})",
    r"\b(?:is|are|has|appears|occurs) (zero|one|two|three|four|five|six|seven|eight|nine|ten)\b",
    skip=f"{_LIST}|{UNSOLVED.pattern}",
)
pick_list = _last(
    rf"{_CUE}({_LIST}(?: ?\+ ?\S+)?|{_VALUE}(?:,| and) ?{_SERIES})(?! ?=)",
    rf"({_LIST}(?: ?\+ ?\S+)?)",
    rf"({_VALUE}, ?{_SERIES})",
)
pick_inequality = _last(
    rf"((?:{_SUM} ?[<>]=? ?)+{_SUM}(?: ?= ?{_VALUE})*|[(\[][^()\[\]]*∞[^()\[\]]*[)\]])"
)
pick_expression = _last(
    rf"{_CUE}({_SUM})(?! ?=)(?<!\ba)", rf"(?=\S*\d|-?[b-hj-z]\b)({_SUM})(?<!\ba)"
)
pick_relation = _last(
    r"(?:^|\bis |\bare |: )\(?([<=>]|less|greater|equal)\)?$",
    r"^answer(?: is)? ?([<=>])(?! ?[-\d=])",
    rf"({_VALUE} ?(?:[<>!]=|[<=>]|is not (?:[<=>])) ?{_VALUE}|{_VALUE} and {_VALUE} are equal)",
)


def pick_boolean(statements: Iterable[str]) -> str | None:
    """An opening verdict, else a closing "is true", else a claim such as "it needs a borrow"."""
    texts = [plain(statement) for statement in statements]
    for pattern in (_OPENING_VERDICT, _CLOSING_VERDICT):
        for text in texts:
            if verdict := pattern.search(text):
                return None if DOUBT.match(text[verdict.end() :].lstrip(", ")) else verdict[1]
    for text in texts:
        if _CARRY_OR_BORROW.search(text) and not (_SUPPOSING.search(text) or DOUBT.search(text)):
            return "no" if NEGATION.search(text) or " no " in f" {text}" else "yes"
    return None


def pick_pair(statements: Iterable[str]) -> str | None:
    """A bracketed pair, or the latest `x = ...` and `y = ...`, which may be statements apart."""
    values: dict[str, str] = {}
    for text in map(plain, statements):
        pairs, named = _TUPLE.findall(text), dict(_ASSIGNMENT.findall(text))
        if (pairs or named) and _hedged(text):
            return None
        values = named | values
        if pairs:
            return str(pairs[-1])
        if len(values) == 2:
            return f"x = {values['x']}, y = {values['y']}"
    return None


def pick_latex(statements: Iterable[str]) -> str | None:
    """A statement's last `$...$`, or all of it if it has no prose, or else its number."""
    for statement in statements:
        text = statement.removeprefix("answer is ")
        if formulas := _FORMULA.findall(text):
            return None if _hedged(_FORMULA.sub(" ", text)) else "".join(formulas[-1])
        one_word = text != statement and " " not in text
        if plain(text) and (one_word or not _WORD.search(text)):
            return text
        if re.search(r"\d", text):
            return pick_number([statement])
    return None


def pick_text(statements: Iterable[str]) -> str | None:
    """What follows a cue, or the part of it in bold or quotes, or else a very short statement."""
    for statement in statements:
        if "\\boxed" in statement:  # it is empty, or the prompt's own
            continue
        cue = _TEXT_CUE.match(statement)
        before, rest = (cue[0], statement[cue.end() :]) if cue else ("", statement)
        set_off = _SET_OFF.search(rest)
        if set_off and len(_SET_OFF.findall(rest)) == 1:
            before, rest = before + rest.replace(set_off[0], ""), set_off[0]
        elif not cue and (len(rest.split()) > 3 or rest.endswith(("!", ":"))):
            continue
        if wording(rest):
            return None if _hedged(before.lower()) else rest.partition(", which ")[0]
    return None
