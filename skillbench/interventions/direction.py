"""One direction: a vector for each block, with what is known about how to apply it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

from skillbench.interventions.low_rank import LowRank
from skillbench.interventions.settings import CompleteSettings, Scale, Settings, has_scale
from skillbench.models.blocks import Layers, format_layers, parse_layers
from skillbench.tasks.inputs.errors import InputError

# A block's sum has cancelled when it is this small beside its terms: rounding is all that is left.
_CANCELLED = 1e-5


@dataclass(frozen=True, eq=False)
class Direction:
    vectors: Tensor
    """`[blocks, width]`. Row i belongs to the output of block i; zeros mean no direction there."""
    name: str = "direction"
    recommended: Settings = field(default_factory=Settings)
    residual_norms: Sequence[float] | None = None
    """The typical length of each block's output, which `scale="residual"` needs."""
    expression: str | None = None
    """The expression that made it, if one did. No scale then brings it back to unit length."""
    steering_layer: int | None = None
    """The block that `layers="auto"` means, if the `concepts` study has chosen one."""
    low_rank: LowRank | None = None
    """The matrices, if this is a low-rank edit. `of_low_rank` makes one."""

    @classmethod
    def of_low_rank(cls, low_rank: LowRank, name: str = "direction", **fields: Any) -> "Direction":
        """A direction that is a low-rank edit. Its `vectors` are the edit's constant part, Rᵀb."""
        vectors = torch.einsum("br,brw->bw", low_rank.bias, low_rank.basis)
        return cls(vectors, name, low_rank=low_rank, **fields)

    def __post_init__(self) -> None:
        given = torch.as_tensor(self.vectors)
        if given.is_complex():
            raise InputError(f"{self.name!r} holds values that are not real numbers")
        vectors = given.detach().to("cpu", torch.float32)
        if vectors.ndim != 2 or not vectors.numel():
            raise InputError(f"{self.name!r} has shape {list(vectors.shape)}, not [blocks, width]")
        if not vectors.isfinite().all():
            raise InputError(f"{self.name!r} holds values that are not finite")
        object.__setattr__(self, "vectors", vectors)
        if self.low_rank:
            layers = format_layers(self.blocks) or None
            own = {"layers": layers, **self.recommended.stated(), "operation": "low_rank"}
            object.__setattr__(self, "recommended", Settings.parse(**own))

    def __neg__(self) -> "Direction":
        low_rank = self.low_rank and self.low_rank.times(-1)
        return replace(self, vectors=-self.vectors, name=f"-{self.name}", low_rank=low_rank)

    @property
    def blocks(self) -> list[int]:
        """The blocks at which there is a direction."""
        return nonzero_blocks(self.low_rank.basis if self.low_rank else self.vectors)

    def resolve(self, settings: Settings | None = None) -> CompleteSettings:
        """`settings`, then this direction's recommendation, then the defaults."""
        settings = settings or Settings()
        chosen = settings.over(self.recommended).complete()
        if self.low_rank and chosen.operation != "low_rank":
            raise InputError(
                f"{self.name!r} is a low-rank edit, which operation={chosen.operation} cannot "
                "apply; leave the operation out"
            )
        if chosen.operation == "low_rank" and not self.low_rank:
            raise InputError(
                f"{self.name!r} is a vector, and operation=low_rank needs matrices; "
                "`skillbench train --method reft` learns them"
            )
        if settings.scale not in (None, "unit") and not has_scale(chosen.operation):
            raise InputError(
                f"scale={settings.scale} has no effect under operation={chosen.operation}, "
                "where alpha is a share of the whole edit; leave the scale out"
            )
        return chosen

    def blocks_at(self, layers: Layers) -> list[int]:
        """The blocks that `layers` names for this direction."""
        if layers == "auto":
            if self.steering_layer is None:
                raise InputError(
                    f"{self.name!r} has no steering layer for layers=auto; choose one with "
                    "`skillbench run concepts --directions FILE`, or name the blocks"
                )
            layers = self.steering_layer
        return parse_layers(layers, len(self.vectors))

    def at_unit_scale(self) -> Tensor:
        return self.vectors if self.expression else unit(self.vectors)

    def at_scale(self, scale: Scale) -> Tensor:
        """The vectors at the lengths that α multiplies."""
        if scale != "residual":
            return self.vectors if scale == "raw" else self.at_unit_scale()
        if self.residual_norms is None:
            raise InputError(
                f"{self.name!r} comes with no residual norms; use scale=unit or scale=raw"
            )
        return self.at_unit_scale() * torch.tensor(self.residual_norms)[:, None]


def nonzero_blocks(values: Tensor) -> list[int]:
    """The blocks at which `values`, `[blocks, ...]`, are not all zero."""
    return values.flatten(1).any(dim=1).nonzero().flatten().tolist()


def unit(vectors: Tensor) -> Tensor:
    """Each row at length 1. A row of zeros stays as it is."""
    exact = vectors.double()  # float32 squares overflow and underflow
    return exact.div(exact.norm(dim=-1, keepdim=True)).nan_to_num().to(vectors.dtype)


def total(terms: Sequence[Tensor], name: str) -> Tensor:
    """The sum of `terms`, which is an error if it cancels at every block."""
    stack = torch.stack(list(terms)).double()
    result = stack.sum(dim=0)
    result[result.norm(dim=-1) <= _CANCELLED * stack.norm(dim=-1).sum(dim=0)] = 0
    if not result.any():
        raise InputError(f"{name!r} cancels to zero, so it has no direction; change its terms")
    return result.float()
