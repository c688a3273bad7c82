"""The evaluation problems, which are model-written.

The 18 published ones are in a TOML file for each category. Those of the wide suite are in
`wide/`, in a file for each direction.
"""

import tomllib
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from skillbench.tasks.code.pairs import DIRECTIONS, Side
from skillbench.tasks.inputs.errors import unknown

CATEGORIES = ("graph", "dp", "structures")
WIDE_SPLITS = ("validation", "test")


class Problem(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    category: str
    pair: str
    split: str = "test"
    signature: str
    wordings: tuple[str, ...]
    situations: dict[Side, str]
    """For each approach of the pair, a situation that favours it."""
    tests: tuple[tuple[list[Any], Any], ...]
    """The arguments of each call, and what it must return."""
    solutions: dict[Side, str]

    @property
    def entry(self) -> str:
        return self.signature.partition("(")[0]

    @property
    def calls(self) -> list[list[Any]]:
        return [arguments for arguments, _ in self.tests]

    @property
    def expected(self) -> list[Any]:
        return [value for _, value in self.tests]


@cache
def problems() -> tuple[Problem, ...]:
    """The published problems."""
    situations = _read("situations")
    return tuple(
        Problem(name=name, category=category, situations=situations[fields["pair"]], **fields)
        for category in CATEGORIES
        for name, fields in _read(category).items()
    )


@cache
def wide_problems(pair: str, split: str) -> tuple[Problem, ...]:
    if pair not in DIRECTIONS:
        raise unknown("skill", pair, DIRECTIONS)
    if split not in WIDE_SPLITS:
        raise unknown("split", split, WIDE_SPLITS)
    file = _read(f"wide/{pair}")
    shared = {"category": file["category"], "pair": pair, "split": split}
    return tuple(
        Problem(name=name, situations=situations, **shared, **fields)
        for (name, fields), situations in zip(file[split].items(), cycle(file["situations"]))
    )


@cache
def problems_by_name() -> dict[str, Problem]:
    """The published and the wide problems together. No two have the same name."""
    wide = (p for pair in DIRECTIONS for split in WIDE_SPLITS for p in wide_problems(pair, split))
    return {problem.name: problem for problem in (*problems(), *wide)}


def find_problem(name: str) -> Problem:
    if name not in problems_by_name():
        raise unknown("problem", name, problems_by_name())
    return problems_by_name()[name]


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text(encoding="utf-8"))
