"""Steering: a direction and its settings resolved into offsets, and `steer`, which adds them."""

import hashlib
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from transformers import Cache

from skillbench.interventions.direction import Direction
from skillbench.interventions.settings import Positions, Scale, Settings
from skillbench.models.blocks import Layers, editing, find_decoder, model_shape
from skillbench.tasks.inputs.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Steering:
    """What to add to each block's output, and where. Equal steerings do the same to a model."""

    offsets: Tensor
    """`[blocks, width]`, strength included, with zeros at the blocks that are left alone."""
    positions: Positions = "response"
    residual_norms: Sequence[float] | None = None
    """If they are known, `check` can tell when rounding would swallow the offsets."""

    @classmethod
    def of(cls, direction: Direction, settings: Settings | None = None) -> "Steering":
        """Resolve `settings`, then the direction's recommendation, then the defaults."""
        chosen = (settings or Settings()).over(direction.recommended).complete()
        vectors = direction.vectors if chosen.scale == "raw" else direction.at_unit_scale()
        if chosen.scale == "residual":
            if direction.residual_norms is None:
                raise InputError(
                    f"{direction.name!r} comes with no residual norms; use scale=unit or scale=raw"
                )
            vectors = vectors * torch.tensor(direction.residual_norms)[:, None]
        blocks = direction.blocks_at(chosen.layers)
        if chosen.alpha and not vectors[blocks].any():
            raise InputError(
                f"{direction.name!r} is zero at layers={chosen.layers}; "
                f"the blocks where it has a direction are {direction.blocks}"
            )
        offsets = torch.zeros_like(vectors)
        offsets[blocks] = chosen.alpha * vectors[blocks]
        return cls(offsets, chosen.positions, direction.residual_norms)

    @cached_property
    def blocks(self) -> list[int]:
        return self.offsets.any(dim=1).nonzero().flatten().tolist()

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.offsets.numpy().tobytes() + self.positions.encode()).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Steering) and self.digest == other.digest

    def __repr__(self) -> str:
        return f"Steering({self.digest})"

    def __hash__(self) -> int:
        return hash(self.digest)

    def check(self, model: nn.Module) -> None:
        """Raise unless the offsets fit the model's shape and number range."""
        check_shape(self.offsets, model)
        dtype: Any = model.dtype
        if not self.offsets.to(dtype).isfinite().all():
            raise InputError(f"the steering vector is not finite in {dtype}; lower alpha")
        if dtype.itemsize < 4 and self.residual_norms and self.blocks:
            shares = self.offsets.norm(dim=1) / torch.tensor(self.residual_norms)
            if shares[self.blocks].min() < torch.finfo(dtype).eps / 2:
                warnings.warn(
                    f"The steering is so weak that {dtype} rounds part of it away. "
                    "Use dtype=float32 or a larger alpha.",
                    stacklevel=1,
                )


def check_shape(vectors: Tensor, model: nn.Module) -> None:
    depth, width = model_shape(model)
    if vectors.shape != (depth, width):
        raise InputError(
            f"the directions are for {vectors.shape[0]} blocks of width {vectors.shape[1]}, but "
            f"the model has {depth} of width {width}; extract directions for this model"
        )


@contextmanager
def steer(
    model: nn.Module,
    direction: Direction | Tensor | Steering,
    alpha: float | None = None,
    *,
    scale: Scale | None = None,
    layers: Layers | None = None,
    positions: Positions | None = None,
    prompt_length: int | None = None,
) -> Iterator[None]:
    """Add `direction` to the outputs of the model's blocks, for as long as the context lasts.

    An argument left out takes the direction's recommendation, then the published default.

    With `positions="response"`, steering starts at the prompt's last token. The prompt is what a
    forward pass or `generate` is given, padding aside. When an input holds more than the prompt,
    as it does for scoring a continuation or in assisted decoding, say where the prompt ends with
    `prompt_length`, which counts any left padding.
    """
    settings = Settings.parse(alpha=alpha, scale=scale, layers=layers, positions=positions)
    if not isinstance(direction, Steering):
        direction = direction if isinstance(direction, Direction) else Direction(direction)
        steering = Steering.of(direction, settings)
    elif settings == Settings():
        steering = direction
    else:
        raise InputError("a Steering already has its settings; pass a Direction to choose others")
    steering.check(model)
    decoder, blocks = find_decoder(model)
    response = _ResponseTracker(prompt_length)

    def add(block: int, hidden: Tensor) -> Tensor:
        moved = hidden + steering.offsets[block].to(hidden)
        if steering.positions == "all":
            return moved
        return torch.where(response.mask(hidden), moved, hidden)

    def notice_labels(_model: nn.Module, _args: object, kwargs: dict[str, Any]) -> None:
        if kwargs.get("labels") is not None and steering.positions != "all" and not prompt_length:
            raise InputError(
                "only the last token would be steered, and no label depends on it; "
                'pass prompt_length or positions="all"'
            )

    with (
        model.register_forward_pre_hook(notice_labels, with_kwargs=True),
        decoder.register_forward_pre_hook(response, with_kwargs=True),
        editing(blocks, steering.blocks, add),
    ):
        yield


def is_steered(model: nn.Module) -> bool:
    """Whether the model is inside `steer`."""
    hooks = find_decoder(model)[0]._forward_pre_hooks.values()
    return any(isinstance(hook, _ResponseTracker) for hook in hooks)


class _ResponseTracker:
    """Watches the decoder's inputs, to know at which of their columns the response starts."""

    def __init__(self, prompt_length: int | None) -> None:
        self._prompt_length = prompt_length
        self._previous: Tensor | None = None
        self._start = torch.zeros(1)  # per row, or one for all

    def __call__(self, _decoder: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        candidates = (*args[:1], kwargs.get("input_ids"), kwargs.get("inputs_embeds"))
        inputs = next(value for value in candidates if value is not None)
        length, mask = inputs.shape[1], kwargs.get("attention_mask")
        if self._prompt_length is not None:
            past = sum(c.get_seq_length() for c in kwargs.values() if isinstance(c, Cache))
            if not 1 <= self._prompt_length <= past + length:
                raise InputError(
                    f"prompt_length={self._prompt_length} is outside {past + length} tokens"
                )
            self._start = torch.tensor([self._prompt_length - 1 - int(past)])
        elif self._continues(inputs, kwargs):
            pass
        elif isinstance(mask, Tensor) and mask.ndim == 2:
            self._start = mask[:, -length:].cumsum(dim=1).argmax(dim=1)  # the last real token
        else:
            self._start = torch.tensor([length - 1])
        self._previous = inputs

    def _continues(self, inputs: Tensor, kwargs: dict[str, Any]) -> bool:
        """Decoding without a cache feeds the whole text again, one token longer each time."""
        if self._previous is None or kwargs.get("use_cache") is not False:
            return False
        prompt = slice(int(self._start.max()) + 1)  # beam search reorders what follows it
        return inputs.shape[1] == self._previous.shape[1] + 1 and torch.equal(
            inputs[:, prompt], self._previous[:, prompt]
        )

    def mask(self, hidden: Tensor) -> Tensor:
        """`[rows, columns, 1]`: true at the steered positions."""
        columns = torch.arange(hidden.shape[1], device=hidden.device)
        return (columns >= self._start.to(hidden.device)[:, None])[..., None]
