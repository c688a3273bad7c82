"""The `reft` method: a low-rank edit of each block's output, h + Rᵀ(Wh + b − Rh).

It is the LoReFT of Wu et al., 2024, "ReFT: Representation Finetuning for Language Models", applied
at every steered position.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor

from skillbench.interventions.low_rank import LowRank, low_rank_change
from skillbench.interventions.settings import Settings
from skillbench.tasks.inputs.errors import InputError
from skillbench.training import likelihood
from skillbench.training.descent import Lesson, descend
from skillbench.training.examples import Material
from skillbench.training.job import Job
from skillbench.training.objective import Objective
from skillbench.training.recipe import check_positive

_SHARE_OF_RESIDUAL = likelihood.Recipe.alpha
"""The unit of a step in W and b, so that a learning rate means about what it does for a vector."""


@dataclass(frozen=True)
class Recipe(likelihood.Recipe):
    alpha: float = field(default=1.0, init=False)
    """The edit is used as it was trained, and nothing bounds its length."""
    rank: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self, "rank")


def run(job: Job) -> str:
    recipe = job.recipe(Recipe)
    return likelihood.train_into_file(
        job,
        recipe,
        Material.of_job(job, recipe.limit),
        partial(likelihood.train, learn=partial(learn_edit, recipe.rank)),
        method="reft",
        recommended=Settings(operation="low_rank", alpha=recipe.alpha),
    )


def learn_edit(
    rank: int, objective: Objective, lesson: Lesson, norms: Tensor, skill: str
) -> LowRank:
    """It starts as no edit at all: R is random, W = R and b = 0."""
    engine, recipe = objective.engine, objective.recipe
    depth, width = engine.description.depth, engine.description.width
    if rank > width:
        raise InputError(f"--rank is {rank}, and the model's width is {width}; give a lower rank")
    span = torch.randn(depth, width, rank, generator=torch.Generator().manual_seed(0)) / width**0.5
    gain, shift = torch.zeros(depth, rank, width), torch.zeros(depth, rank)
    steered = torch.zeros(depth, 1, 1)
    steered[objective.blocks] = 1

    def matrices() -> tuple[Tensor, Tensor, Tensor]:
        """R with orthonormal rows, W and b, with zeros at the blocks that are left alone."""
        orthonormal, triangle = torch.linalg.qr(span)
        # QR is free to negate a column from one step to the next, which would reverse the edit.
        basis = steered * (orthonormal * triangle.diagonal(dim1=1, dim2=2).sign()[:, None]).mT
        bias = _SHARE_OF_RESIDUAL * width**0.5 * norms.cpu()[:, None] * shift
        return basis, basis + _SHARE_OF_RESIDUAL * gain, bias

    def terms(step: int) -> Iterator[Tensor]:
        current = matrices()

        def edit(block: int, hidden: Tensor) -> Tensor:
            own = (matrix[block].to(hidden.device) for matrix in current)
            return (hidden + low_rank_change(hidden.float(), *own)).to(hidden.dtype)

        return objective.terms(lesson, step, edit)

    descend(
        engine.model,
        [each.requires_grad_() for each in (span, gain, shift)],
        terms,
        steps=recipe.steps,
        rate=recipe.learning_rate / width**0.5,
        label=skill if engine.progress else None,
    )
    return LowRank(*matrices())
