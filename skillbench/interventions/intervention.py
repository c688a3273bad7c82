"""An intervention: an edit of the residual stream, with the controls that match it."""

import hashlib
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import torch
from torch import Tensor, nn

from skillbench.interventions.direction import Direction, nonzero_blocks, unit
from skillbench.interventions.settings import Positions
from skillbench.models.blocks import format_layers, model_shape
from skillbench.models.description import ModelDescription
from skillbench.tasks.inputs.errors import InputError

Target = nn.Module | ModelDescription | tuple[int, int]
"""A model, a back end's description of one, or just its depth and width."""


class Intervention(ABC):
    """What to do to some blocks' outputs, and at which positions.

    Interventions with one digest do the same to a model, so they are equal and share results.
    """

    positions: Positions
    residual_norms: Sequence[float] | None
    """The typical length of each block's output, if it is known."""

    @abstractmethod
    def edit(self, block: int, hidden: Tensor) -> Tensor:
        """The edited output of `block`. `hidden` is `[..., width]`, and is left as it is."""

    @abstractmethod
    def rotated(self, key: str) -> Self:
        """The `random` control: this edit under one random rotation, shared by all blocks."""

    @abstractmethod
    def flipped(self) -> Self:
        """The `flipped` control: this edit along the opposite direction."""

    @abstractmethod
    def along(self, direction: Direction) -> Self:
        """The `other` control: another direction, at this edit's lengths, blocks and positions."""

    @property
    @abstractmethod
    def digest(self) -> str:
        """A hash of everything that decides what the edit does."""

    @property
    @abstractmethod
    def _written(self) -> Tensor:
        """`[blocks, ..., width]`: the vectors along which the edit writes, times its strength."""

    @property
    def _push_lengths(self) -> Tensor | None:
        """`[blocks]`: how far a state is pushed, or `None` if that depends on the state."""
        return None

    @cached_property
    def blocks(self) -> list[int]:
        """The blocks that are edited. With none, this is the unsteered model."""
        return nonzero_blocks(self._written)

    @property
    def residual_share(self) -> float | None:
        """The push as a share of the residual norm, averaged over the edited blocks.

        It is `None` without residual norms, and where the push depends on the state.
        """
        shares = self._shares()
        return None if shares is None else shares.sum().item() / max(1, len(shares))

    def check(self, model: Target) -> None:
        """Raise unless the edit fits the model's shape and number range."""
        check_shape(self._written, model)
        if isinstance(model, tuple):
            return
        dtype = getattr(torch, str(model.dtype).removeprefix("torch."))
        if not self._written.to(dtype).isfinite().all():
            raise InputError(f"the steering vector is not finite in {dtype}; lower alpha")
        shares = self._shares() if dtype.itemsize < 4 else None
        if shares is not None and (shares < torch.finfo(dtype).eps / 2).any():
            warnings.warn(
                f"The steering is so weak that {dtype} rounds part of it away. "
                "Use dtype=float32 or a larger alpha.",
                stacklevel=1,
            )

    def _shares(self) -> Tensor | None:
        if self._push_lengths is None or not self.residual_norms:
            return None
        return (self._push_lengths / torch.tensor(self.residual_norms))[self.blocks]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Intervention) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.digest})"


def check_shape(vectors: Tensor, model: Target) -> None:
    """Raise unless `vectors`, `[blocks, ..., width]`, have the model's depth and width."""
    if isinstance(model, nn.Module):
        model = model_shape(model)
    depth, width = model if isinstance(model, tuple) else (model.depth, model.width)
    if (len(vectors), vectors.shape[-1]) != (depth, width):
        raise InputError(
            f"the directions are for {len(vectors)} blocks of width {vectors.shape[-1]}, but "
            f"the model has {depth} of width {width}; extract directions for this model"
        )


def check_donor(donor: Direction, own: Tensor, *, low_rank: bool = False) -> None:
    """Raise unless `donor` can stand in for `own`, `[blocks, ..., width]`, at all its blocks."""
    check_shape(donor.vectors, (len(own), own.shape[-1]))
    if (donor.low_rank is not None) != low_rank:
        raise InputError(
            f"a low-rank edit and a vector cannot control each other, so {donor.name!r} cannot be "
            "the other direction; leave the arm other out"
        )
    if missing := sorted(set(nonzero_blocks(own)) - set(donor.blocks)):
        raise InputError(
            f"{donor.name!r} has no direction at blocks {format_layers(missing)}, so it is no "
            "matched control; leave the arm other out, or steer blocks that both have"
        )


def at_lengths_of(own: Tensor, donor: Direction) -> Tensor:
    """`[blocks, width]`: the donor's vectors, each as long as that of `own` at its block."""
    check_donor(donor, own)
    lengths: Tensor = own.norm(dim=1, keepdim=True)
    return lengths * unit(donor.vectors) + 0  # no negative zeros, which would change a digest


def digest_of(text: str, *tensors: Tensor) -> str:
    values = b"".join(tensor.detach().numpy().tobytes() for tensor in tensors)
    return hashlib.sha256(values + text.encode()).hexdigest()


def widened(hidden: Tensor) -> Tensor:
    """In float32 at least, since half precision would lose a projection of a long state."""
    return hidden.to(torch.promote_types(hidden.dtype, torch.float32))
