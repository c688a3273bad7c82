"""What a user asked `train` to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from skillbench.models.spec import ModelSpec
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.training.recipe import RECIPES, flag

R = TypeVar("R")


@dataclass(frozen=True)
class Job:
    output: Path
    model: ModelSpec
    skills: Sequence[str] | None = None
    data: Path | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """Fields of the method's recipe. `None` leaves one to the named recipe, or at its default."""
    command: str | None = None
    recipe_name: str | None = None
    suite: str | None = None
    columns: str | None = None
    """Which columns of `data` hold what."""

    def recipe(self, kind: type[R]) -> R:
        if self.recipe_name is not None and self.recipe_name not in RECIPES:
            raise unknown("recipe", self.recipe_name, RECIPES)
        given = {name: value for name, value in self.options.items() if value is not None}
        settable = {each.name for each in fields(kind) if each.init}  # type: ignore[arg-type]
        refuse(**{name: value for name, value in given.items() if name not in settable})
        return kind(**RECIPES.get(self.recipe_name or "", {}) | given)


def refuse(**options: object) -> None:
    """Raise if any of these options, which the method would ignore, was given."""
    for name, value in options.items():
        if value is not None:
            raise InputError(f"this method has no {flag(name)}; leave it out")
