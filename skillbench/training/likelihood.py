"""The `likelihood` method: the direction under which the right responses are likeliest.

It is the benchmark's positive control. Each block's vector is held to one share of the residual
norm, so the result composes, and compares with a random direction, like an extracted one.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor

from skillbench.engine import Engine, open_engine
from skillbench.extraction.corpus import digest
from skillbench.interventions.direction import Direction, unit
from skillbench.interventions.direction_file import Metadata, TrainingData
from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.low_rank import LowRank
from skillbench.interventions.settings import Settings
from skillbench.interventions.steering import Steering
from skillbench.tasks.inputs.files import check_writable
from skillbench.tasks.inputs.nouns import counted
from skillbench.training.descent import Lesson, descend
from skillbench.training.examples import Groups, Material
from skillbench.training.header import earlier_work, header
from skillbench.training.job import Job
from skillbench.training.objective import Objective
from skillbench.training.recipe import Recipe as Recipe

logger = logging.getLogger(__name__)

_NEARLY_FULL = 0.9

Learn = Callable[[Objective, Lesson, Tensor, str], Tensor | LowRank]
"""From an objective, a skill's lesson, the residual norms and the skill, to its direction."""
Train = Callable[[Engine, Groups, Any, Metadata, DirectionSet | None], Iterable[DirectionSet]]
"""A function like `train`."""


def run(job: Job) -> str:
    recipe = job.recipe(Recipe)
    return train_into_file(job, recipe, Material.of_job(job, recipe.limit), train)


def train_into_file(
    job: Job, recipe: Recipe, material: Material, train: Train, **about_method: Any
) -> str:
    """Save each set that `train` yields over the last, and say what was written."""
    check_writable(path := job.output / "directions.safetensors")
    reached, most = recipe.steps * recipe.batch_size, max(map(len, material.groups.values()))
    if reached < most:
        logger.warning("The steps reach only the first %d of %d examples.", reached, most)
    engine = open_engine(job.model)
    if recipe.own_responses:
        material = material.with_own_responses(engine)
    groups = material.groups
    metadata = describe(engine, groups, recipe, material.source, job.model.revision, **about_method)
    done = earlier_work(path, metadata)
    metadata = done.metadata if done else metadata.model_copy(update={"command": job.command})
    for directions in train(engine, groups, recipe, metadata, done):
        directions.save(path)
    return f"{counted(len(DirectionSet.load(path)), 'direction')} to {path}"


def describe(
    engine: Engine,
    groups: Groups,
    recipe: Recipe,
    source: str,
    revision: str,
    *,
    method: str = "likelihood",
    recommended: Settings | None = None,
    **method_settings: Any,
) -> Metadata:
    """The header of a file that is trained on `groups`."""
    where = Settings(layers=recipe.layers, positions=recipe.positions)
    limit = max(map(len, groups.values()))
    return header(
        engine,
        [example for examples in zip(*groups.values(), strict=False) for example in examples],
        revision,
        method=method,
        method_settings=recipe.recorded() | {"limit": limit} | method_settings,
        data=TrainingData(source=source, split="train", sha256=digest(groups)),
        recommended=where.over(recommended or Settings(alpha=recipe.alpha, scale="residual")),
    )


def fit_vectors(
    objective: Objective,
    count: int,
    terms: Callable[[Tensor, int], Iterable[Tensor]],
    *,
    steps: int,
    label: str,
) -> Tensor:
    """`count` unit directions that minimise `terms(vectors, step)`.

    They start at zero, and after each step every block's vector is cut back to at most length 1.
    """
    engine = objective.engine
    shape = (count, engine.description.depth, engine.description.width)
    vectors = torch.zeros(shape, device=engine.model.device, requires_grad=True)
    descend(
        engine.model,
        [vectors],
        partial(terms, vectors),
        steps=steps,
        # Adam moves every coordinate by about its rate, and so a vector by √width times as much.
        rate=objective.recipe.learning_rate / engine.description.width**0.5,
        label=label if engine.progress else None,
        project=lambda: vectors.div_(vectors.norm(dim=-1, keepdim=True).clamp(min=1)),
    )
    reached = vectors[:, objective.blocks].norm(dim=-1).mean(dim=1).min().item()
    if reached < _NEARLY_FULL:
        logger.warning(
            "%s: training ended at %.0f%% of --alpha, and the file steers at all of it. "
            "Raise --steps or --learning-rate, or lower --alpha.",
            label,
            100 * reached,
        )
    return unit(vectors.detach().cpu())


def steering_along(vectors: Tensor, norms: Tensor, recipe: Recipe) -> Steering:
    """What `scale=residual` makes of a unit direction, with gradients through `vectors`."""
    return Steering(recipe.alpha * norms[:, None] * vectors, recipe.positions)


def _learn_vector(objective: Objective, lesson: Lesson, norms: Tensor, skill: str) -> Tensor:
    def terms(vectors: Tensor, step: int) -> Iterator[Tensor]:
        steering = steering_along(vectors[0], norms, objective.recipe)
        return objective.terms(lesson, step, steering.edit)

    return fit_vectors(objective, 1, terms, steps=objective.recipe.steps, label=skill)[0]


def train(
    engine: Engine,
    groups: Groups,
    recipe: Recipe,
    metadata: Metadata,
    done: DirectionSet | None = None,
    *,
    learn: Learn = _learn_vector,
) -> Iterator[DirectionSet]:
    """The set so far, each time that it has gained a direction that `done` lacks."""
    objective = Objective(engine, recipe)
    norms = torch.tensor(metadata.residual_norms, device=engine.model.device)
    directions: dict[str, Tensor | LowRank | Direction] = dict(done or {})
    for skill, examples in groups.items():
        if skill not in directions:
            directions[skill] = learn(objective, objective.lesson(examples), norms, skill)
            yield DirectionSet(directions, metadata)
