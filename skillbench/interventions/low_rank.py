"""The matrices of a low-rank edit, as in LoReFT (Wu et al., 2024): h + Rᵀ(Wh + b − Rh)."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import torch
from torch import Tensor

from skillbench.tasks.inputs.errors import InputError


def low_rank_change(
    hidden: Tensor, basis: Tensor, weight: Tensor, bias: Tensor, into: Tensor | None = None
) -> Tensor:
    """Rᵀ(Wh + b − Rh) for one block. With `into`, those rows stand in for the first R."""
    return (hidden @ (weight - basis).T + bias) @ (basis if into is None else into)


@dataclass(frozen=True, eq=False)
class LowRank:
    """R, W and b for every block. R is zero at the blocks that are left alone."""

    basis: Tensor
    """R, `[blocks, rank, width]`: its rows span the subspace that is edited."""
    weight: Tensor
    """W, `[blocks, rank, width]`."""
    bias: Tensor
    """b, `[blocks, rank]`."""

    def __post_init__(self) -> None:
        for field in fields(self):
            given = torch.as_tensor(getattr(self, field.name))
            if given.is_complex() or not given.float().isfinite().all():
                raise InputError("a low-rank edit holds values that are not finite real numbers")
            object.__setattr__(self, field.name, given.detach().to("cpu", torch.float32))
        r, w, b = (list(matrix.shape) for matrix in self.matrices)
        if len(r) != 3 or 0 in r or w != r or b != r[:2]:
            raise InputError(
                "a low-rank edit needs R and W as [blocks, rank, width] and b as [blocks, rank], "
                f"not {r}, {w} and {b}"
            )

    @property
    def matrices(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.basis, self.weight, self.bias

    def times(self, factor: float) -> "LowRank":
        """The edit that moves every state `factor` times as far."""
        weight = self.basis + factor * (self.weight - self.basis)
        return LowRank(self.basis, weight, factor * self.bias)

    @staticmethod
    def mean(edits: Sequence["LowRank"]) -> "LowRank":
        """The edit that moves a state by the mean of their moves. Its rank is the sum of theirs."""
        shares = [edit.times(1 / len(edits)).matrices for edit in edits]
        return LowRank(*(torch.cat(matrices, dim=1) for matrices in zip(*shares, strict=True)))
