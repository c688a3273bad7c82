"""The intervention that applies an operation other than addition along a direction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from torch import Tensor

from skillbench.interventions.direction import Direction, nonzero_blocks
from skillbench.interventions.intervention import Intervention, at_lengths_of, digest_of, widened
from skillbench.interventions.operations import find_operation
from skillbench.interventions.rotation import rotate_randomly
from skillbench.interventions.settings import Positions, has_flipped
from skillbench.tasks.inputs.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class VectorEdit(Intervention):
    operation: str
    """`ablate`, `clamp`, `rotate` or another package's. A name can be sent to another process."""
    vectors: Tensor
    """`[blocks, width]`, at their scale's length, with zeros at the blocks that are left alone."""
    alpha: float
    positions: Positions = "response"
    residual_norms: Sequence[float] | None = None

    def edit(self, block: int, hidden: Tensor) -> Tensor:
        if block not in self.blocks:
            return hidden
        states = widened(hidden).reshape(-1, hidden.shape[-1])
        function = find_operation(self.operation).function
        edited = function(states, self.vectors[block].to(states), self.alpha)
        return edited.reshape(hidden.shape).to(hidden)

    def rotated(self, key: str) -> Self:
        return replace(self, vectors=rotate_randomly(self.vectors, key))

    def flipped(self) -> Self:
        if not has_flipped(self.operation) or (self.operation, self.alpha) == ("clamp", 0):
            raise InputError(
                "ablation removes a direction and its opposite alike, so it has no flipped "
                "control; leave the arm flipped out"
            )
        return replace(self, vectors=-self.vectors)

    def along(self, direction: Direction) -> Self:
        return replace(self, vectors=at_lengths_of(self.vectors, direction))

    @cached_property
    def blocks(self) -> list[int]:
        acts = self.alpha or find_operation(self.operation).acts_at_zero
        return nonzero_blocks(self.vectors) if acts else []

    @cached_property
    def digest(self) -> str:
        version = find_operation(self.operation).version
        text = f"{self.positions} {self.operation} {version} {float(self.alpha)}"
        return digest_of(text, self.vectors + 0)  # −0 and 0 are the same edit

    @property
    def _written(self) -> Tensor:
        return self.alpha * self.vectors

    @property
    def _push_lengths(self) -> Tensor | None:
        return self._written.norm(dim=1) if self.operation == "rotate" else None
