"""The 18 evaluation problems, from one TOML file for each category. They are model-written."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from skillbench.tasks.code.pairs import Side
from skillbench.tasks.inputs.errors import unknown

CATEGORIES = ("graph", "dp", "structures")


class Problem(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    category: str
    pair: str
    signature: str
    wordings: tuple[str, str]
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
    return tuple(
        Problem(name=name, category=category, **fields)
        for category in CATEGORIES
        for name, fields in tomllib.loads(
            Path(__file__).with_name(f"{category}.toml").read_text(encoding="utf-8")
        ).items()
    )


def find_problem(name: str) -> Problem:
    known = {problem.name: problem for problem in problems()}
    if name not in known:
        raise unknown("problem", name, known)
    return known[name]
