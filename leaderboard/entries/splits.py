"""Reading which splits directions were trained on, from a header's name or a card's free text."""

import re

from skillbench.tasks.inputs.errors import InputError

HELD_OUT = frozenset({"test", "reworded", "harder", "fresh"})

_SPELLINGS = {
    "train": "train(ing)?",
    "validation": "val(id(ation)?)?|dev",
    "test": "test(s|ing|set|split|data)?",
}
_SPLIT = rf"(?:{'|'.join(_SPELLINGS.values())})"
_SPLITS = rf"{_SPLIT}(?: (?:and|or|nor) {_SPLIT})*(?: (?:splits?|sets?|items|data))?"
_BEFORE = "no|not|never|without|excluding|except|minus|disjoint from"
_AFTER = "held out|left out|withheld|excluded|removed|unseen|untouched|(?:not|never) (?:used|seen)"
_DENIAL = re.compile(
    rf"\b(?:{_BEFORE})(?: on)?(?: the)? {_SPLITS}\b"
    rf"|\b{_SPLITS}(?: is| are| was| were)? (?:{_AFTER})\b"
)


def named_splits(text: str) -> set[str]:
    """The words of the text, less its denials: "train (test held out)" names only `train`."""
    clauses = (" ".join(re.findall(r"[^\W\d_]+", part)) for part in re.split(r"[(),;.]", text))
    words = (word for clause in clauses for word in _DENIAL.sub("", clause.casefold()).split())
    return {
        next((name for name, spelt in _SPELLINGS.items() if re.fullmatch(spelt, word)), word)
        for word in words
    }


def check_not_test(*splits: str | None) -> None:
    for split in filter(None, splits):
        if "test" in named_splits(split) or split.casefold() in HELD_OUT:
            raise InputError(
                f"the directions were trained or tuned on the test split ({split!r:.70}); "
                "make them from train, and tune them on validation"
            )
