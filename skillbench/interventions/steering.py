"""From a direction and its settings to an intervention, and `steer`, which applies one."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import torch
from torch import Tensor, nn

from skillbench.interventions.direction import Direction
from skillbench.interventions.intervention import Intervention, at_lengths_of, digest_of
from skillbench.interventions.intervention import check_shape as check_shape
from skillbench.interventions.low_rank_edit import LowRankEdit
from skillbench.interventions.operations import find_operation
from skillbench.interventions.response_start import ResponseStart
from skillbench.interventions.rotation import rotate_randomly
from skillbench.interventions.settings import Positions, Scale, Settings
from skillbench.interventions.vector_edit import VectorEdit
from skillbench.models.blocks import Layers, check_reached, editing, find_decoder
from skillbench.tasks.inputs.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Steering(Intervention):
    """The intervention that adds a fixed vector to each block's output."""

    offsets: Tensor
    """`[blocks, width]`, strength included, with zeros at the blocks that are left alone."""
    positions: Positions = "response"
    residual_norms: Sequence[float] | None = None

    @classmethod
    def of(cls, direction: Direction, settings: Settings | None = None) -> "Steering":
        """`intervention_of`, for a caller that needs offsets. Any other operation is an error."""
        if not isinstance(steering := intervention_of(direction, settings), Steering):
            operation = direction.resolve(settings).operation
            raise InputError(
                f"{direction.name!r} is applied by operation={operation}, and only a vector that "
                "is added fits here; use one with operation=add"
            )
        return steering

    def edit(self, block: int, hidden: Tensor) -> Tensor:
        return hidden + self.offsets[block].to(hidden)

    def rotated(self, key: str) -> Self:
        return replace(self, offsets=rotate_randomly(self.offsets, key))

    def flipped(self) -> Self:
        return replace(self, offsets=0 - self.offsets)  # no negative zeros

    def along(self, direction: Direction) -> Self:
        return replace(self, offsets=at_lengths_of(self.offsets, direction))

    @cached_property
    def digest(self) -> str:
        return digest_of(self.positions, self.offsets)

    @property
    def _written(self) -> Tensor:
        return self.offsets

    @property
    def _push_lengths(self) -> Tensor:
        lengths: Tensor = self.offsets.norm(dim=1)
        return lengths


def intervention_of(direction: Direction, settings: Settings | None = None) -> Intervention:
    """The direction's edit under `settings`, then its own recommendation, then the defaults."""
    chosen = direction.resolve(settings)
    operation, alpha, norms = chosen.operation, chosen.alpha, direction.residual_norms
    blocks = direction.blocks_at(chosen.layers)
    acts_at_zero = operation not in ("add", "low_rank") and find_operation(operation).acts_at_zero
    if (alpha or acts_at_zero) and set(blocks).isdisjoint(direction.blocks):
        raise InputError(
            f"{direction.name!r} is zero at layers={chosen.layers}; "
            f"the blocks where it has a direction are {direction.blocks}"
        )
    if direction.low_rank:
        strengths = _only_at(blocks, torch.full((len(direction.vectors),), alpha))
        return LowRankEdit(direction.low_rank, strengths, chosen.positions, norms)
    vectors = direction.at_scale(chosen.scale)
    if operation == "add":
        return Steering(_only_at(blocks, alpha * vectors), chosen.positions, norms)
    return VectorEdit(operation, _only_at(blocks, vectors), alpha, chosen.positions, norms)


def _only_at(blocks: list[int], values: Tensor) -> Tensor:
    kept = torch.zeros_like(values)
    kept[blocks] = values[blocks]
    return kept


@contextmanager
def steer(
    model: nn.Module,
    direction: Direction | Tensor | Intervention,
    alpha: float | None = None,
    *,
    scale: Scale | None = None,
    layers: Layers | None = None,
    positions: Positions | None = None,
    operation: str | None = None,
    prompt_length: int | None = None,
) -> Iterator[None]:
    """Apply `direction` to the outputs of the model's blocks, for as long as the context lasts.

    An argument left out takes the direction's recommendation, then the published default.

    With `positions="response"`, steering starts at the prompt's last token. The prompt is what a
    forward pass or `generate` is given, padding aside. When an input holds more than the prompt,
    as it does for scoring a continuation or in assisted decoding, say where the prompt ends with
    `prompt_length`, which counts any left padding.
    """
    settings = Settings.parse(
        alpha=alpha, scale=scale, layers=layers, positions=positions, operation=operation
    )
    if not isinstance(direction, Intervention):
        direction = direction if isinstance(direction, Direction) else Direction(direction)
        intervention = intervention_of(direction, settings)
    elif settings == Settings():
        intervention = direction
    else:
        raise InputError(
            f"a {type(direction).__name__} already has its settings; "
            "pass a Direction to choose others"
        )
    intervention.check(model)
    decoder, blocks = find_decoder(model)
    response = ResponseStart(prompt_length)

    def edit_response(block: int, hidden: Tensor) -> Tensor:
        return torch.where(response.mask(hidden), intervention.edit(block, hidden), hidden)

    with ExitStack() as stack:
        edit = intervention.edit
        if intervention.positions != "all":
            edit = edit_response
            stack.enter_context(response.watching(model, decoder))
        unreached = stack.enter_context(editing(blocks, intervention.blocks, edit))
        for module in (decoder, model):
            stack.enter_context(module.register_forward_hook(_AfterPass(unreached)))
        yield
    if unreached:
        warnings.warn(
            "Nothing was steered: no pass of this model ran to its end inside steer().",
            stacklevel=3,
        )


@dataclass
class _AfterPass:
    """The hook that refuses the output of a pass in which an edit did not run."""

    unreached: set[int]

    def __call__(self, *_: object) -> None:
        check_reached(self.unreached)


def is_steered(model: nn.Module) -> bool:
    """Whether the model is inside `steer`."""
    hooks = find_decoder(model)[0]._forward_hooks.values()
    return any(isinstance(hook, _AfterPass) for hook in hooks)
