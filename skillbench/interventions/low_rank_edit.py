"""The intervention that applies a low-rank edit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from skillbench.interventions.direction import Direction
from skillbench.interventions.intervention import Intervention, check_donor, digest_of, widened
from skillbench.interventions.low_rank import LowRank, low_rank_change
from skillbench.interventions.rotation import rotate_randomly
from skillbench.interventions.settings import Positions


@dataclass(frozen=True, eq=False, repr=False)
class LowRankEdit(Intervention):
    """h + α·Rᵀ(Wh + b − Rh). Its controls read a state as it does, and write elsewhere."""

    low_rank: LowRank
    strengths: Tensor
    """`[blocks]`: α, with zeros at the blocks that are left alone."""
    positions: Positions = "response"
    residual_norms: Sequence[float] | None = None
    subspace: Tensor | None = None
    """`[blocks, rank, width]`: where the `random` control writes, in place of R."""

    def edit(self, block: int, hidden: Tensor) -> Tensor:
        states = widened(hidden)
        matrices = (*self.low_rank.matrices, self._written)
        change = low_rank_change(states, *(matrix[block].to(states) for matrix in matrices))
        return (states + change).to(hidden)

    def rotated(self, key: str) -> Self:
        edited = self._subspace * self.strengths.bool()[:, None, None]
        return replace(self, subspace=rotate_randomly(edited, key))

    def flipped(self) -> Self:
        return replace(self, strengths=-self.strengths)

    def along(self, direction: Direction) -> Self:
        """The donor's edit at this one's α, since how far either moves a state depends on it."""
        check_donor(direction, self._written, low_rank=True)
        assert direction.low_rank is not None
        return replace(self, low_rank=direction.low_rank, subspace=None)

    @cached_property
    def digest(self) -> str:
        text = f"{self.positions} low_rank {self.blocks} {list(self._written.shape)}"
        matrices = (*self.low_rank.matrices, self._written)
        return digest_of(text, *(matrix[self.blocks] for matrix in matrices))

    @property
    def _subspace(self) -> Tensor:
        return self.low_rank.basis if self.subspace is None else self.subspace

    @cached_property
    def _written(self) -> Tensor:
        return torch.einsum("b,brw->brw", self.strengths, self._subspace) + 0  # no negative zeros
