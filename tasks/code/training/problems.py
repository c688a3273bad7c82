"""The data files: each pair's problems, and the ways in which they are varied."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from pydantic import BaseModel


class Problem(BaseModel, frozen=True, extra="forbid"):
    name: str
    setting: str
    args: dict[str, str] = {}
    """Arguments after the setting's, each with its kind of input. A repeated name overrides."""
    returns: str = "number"
    ask: str
    a: str
    b: str
    """`a` and `b` are function bodies. The signature and the imports are added to them."""


class Setting(BaseModel, frozen=True, extra="forbid"):
    themes: str
    args: dict[str, str] = {}
    opening: str = ""


class Framing(BaseModel, frozen=True, extra="forbid"):
    sentence: str = ""
    wrap: str = "$answer"
    constants: dict[str, str] = {}


class Variations(BaseModel, frozen=True, extra="forbid"):
    themes: dict[str, list[str]]
    settings: dict[str, Setting]
    framings: dict[str, list[Framing]]
    identifiers: list[list[str]]


@cache
def problems(pair: str) -> tuple[Problem, ...]:
    return tuple(map(Problem.model_validate, _load(pair)))


@cache
def variations() -> Variations:
    return Variations.model_validate(_load("variations"))


def arguments(problem: Problem) -> dict[str, str]:
    return variations().settings[problem.setting].args | problem.args


def themes(problem: Problem) -> list[dict[str, str]]:
    columns, *rows = variations().themes[variations().settings[problem.setting].themes]
    return [dict(zip(columns.split(), row.split(), strict=True)) for row in rows]


def _load(name: str) -> Any:
    return yaml.safe_load((files(__package__) / "data" / f"{name}.yaml").read_bytes())
