"""A problem solved both ways, and the folder in which such examples are kept."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from skillbench.tasks.code.pairs import Side, find_pair
from skillbench.tasks.dice import Dice
from skillbench.tasks.inputs.errors import InputError, first_complaint, unknown
from skillbench.tasks.inputs.files import write_whole
from skillbench.tasks.inputs.jsonl import at_line, read_rows

FORMAT = 1
SPLITS = ("train", "validation", "test")
_RECORD = "examples.jsonl"
_TEST_SHARE = 0.33


@dataclass(frozen=True)
class Example:
    id: str
    pair: str
    problem: str
    """The underlying problem. Its variants are one cluster, not independent observations."""
    split: str
    statement: str
    entry: str
    """The name of the function that both solutions define."""
    a: str
    b: str
    calls: Sequence[list[Any]]
    """JSON argument lists on which the two solutions agree."""

    def code(self, side: Side) -> str:
        return self.a if side == "a" else self.b


def solution_text(example: Example, side: Side, *, labelled: bool = False) -> str:
    """The text to read a direction from. A label puts the approach's name into the contrast."""
    label = f" ({find_pair(example.pair).approach(side)})" if labelled else ""
    return f"Problem: {example.statement}\n\nSolution{label}:\n{example.code(side)}"


def write_examples(examples: Sequence[Example], folder: Path) -> None:
    """Write one pair's examples in the study's two forms, and whole for `read_examples`.

    Side `a` is the positive, and the one that a triplet steers toward.
    """
    _check_one_pair(examples, folder)
    tested = _test_problems(examples)
    files: dict[str, Iterable[dict[str, Any]]] = {
        "positive/train.jsonl": ({"text": solution_text(e, "a", labelled=True)} for e in examples),
        "negative/train.jsonl": ({"text": solution_text(e, "b", labelled=True)} for e in examples),
        "triplets/train.jsonl": (_triplet(e) for e in examples if e.problem not in tested),
        "triplets/test.jsonl": (_triplet(e) for e in examples if e.problem in tested),
        _RECORD: ({"format": FORMAT, **asdict(e)} for e in examples),
    }
    for name, rows in files.items():
        write_whole(folder / name, "".join(json.dumps(row) + "\n" for row in rows).encode())


def read_examples(folder: Path) -> list[Example]:
    path = folder / _RECORD
    if not path.is_file():
        raise InputError(f"no {_RECORD} in {folder}; name a folder of SkillSet-Code training data")
    adapter = TypeAdapter(Example)
    examples = []
    for number, row in read_rows(path):
        with at_line(path, number):
            if row.get("format") != FORMAT:
                raise InputError(f"not in format {FORMAT}; write it again, or upgrade SkillBench")
            try:
                example = adapter.validate_python(row)
            except ValidationError as error:
                raise InputError(f"{first_complaint(error)}; mend or delete the line") from None
            find_pair(example.pair)
            if example.split not in SPLITS:
                raise unknown("split", example.split, SPLITS)
        examples.append(example)
    _check_one_pair(examples, folder)
    return examples


def _check_one_pair(examples: Sequence[Example], folder: Path) -> None:
    pairs = sorted({example.pair for example in examples})
    if len(pairs) != 1:
        named = " and ".join(pairs) or "none"
        raise InputError(f"{folder} must hold examples of one pair, but they are of {named}")


def _triplet(example: Example) -> dict[str, str]:
    return {"problem": example.statement, "away": example.b, "toward": example.a}


def _test_problems(examples: Sequence[Example]) -> set[str]:
    """Problems that together hold about a third of the examples, taking the test split's first."""
    sizes = Counter(example.problem for example in examples)
    held_out = {example.problem for example in examples if example.split == "test"}
    order = sorted(Dice("triplets").shuffled(sorted(sizes)), key=lambda name: name not in held_out)
    chosen = set()
    missing = _TEST_SHARE * len(examples)
    for name in order:
        if abs(missing - sizes[name]) < abs(missing):
            chosen.add(name)
            missing -= sizes[name]
    return chosen
