"""The loss that `likelihood`, `joint` and `reft` minimise."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from torch import Tensor

from skillbench.engine import Engine
from skillbench.models.blocks import parse_layers
from skillbench.training.descent import Lesson
from skillbench.training.drift import Drift
from skillbench.training.examples import Example, tokenised
from skillbench.training.recipe import Recipe
from skillbench.training.tree import Edit


class Objective:
    """The cross-entropy of the right responses, plus the recipe's penalty on drift."""

    def __init__(self, engine: Engine, recipe: Recipe) -> None:
        self.engine, self.recipe = engine, recipe
        self.blocks = parse_layers(recipe.layers, engine.description.depth)

    def lesson(self, examples: Sequence[Example], room: float | None = None) -> Lesson:
        return Lesson(
            self.engine.model,
            tokenised(self.engine, examples),
            steps=self.recipe.steps,
            batch_size=self.recipe.batch_size,
            blocks=self.blocks,
            positions=self.recipe.positions,
            room=room,
        )

    def terms(self, lesson: Lesson, step: int, edit: Edit) -> Iterator[Tensor]:
        """The terms whose sum is this step's loss."""
        yield from lesson.losses(step, edit)
        if self.recipe.drift_penalty:
            yield self.recipe.drift_penalty * self._drift.at(step, edit)

    @cached_property
    def _drift(self) -> Drift:
        return Drift(self.engine, self.blocks, self.recipe.positions)
