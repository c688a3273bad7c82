"""The `joint` method: atomic directions, trained together so that their mixes solve composites.

A third of the composites is held out, to test whether mixes work where they were never trained.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import normalize

from skillbench.engine import Engine
from skillbench.interventions.direction_file import Metadata
from skillbench.interventions.direction_set import DirectionSet
from skillbench.tasks.dice import Dice
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suite import Suite
from skillbench.tasks.suites import skill_names
from skillbench.training.examples import Groups, Material, data_of
from skillbench.training.job import Job
from skillbench.training.likelihood import fit_vectors, steering_along, train_into_file
from skillbench.training.objective import Objective
from skillbench.training.recipe import Recipe
from skillbench.training.replay import room_for_replays

Parts = Mapping[str, Sequence[str]]
"""The atomic skills of each composite."""


def run(job: Job) -> str:
    recipe = job.recipe(Recipe)
    if not isinstance(suite := data_of(job), Suite) or not (parts := composite_parts(suite)):
        raise InputError("joint needs a suite with composite skills, such as math; name one")
    skills, allowed = skill_names(job.skills or suite.skills, suite), training_composites(parts)
    trained = {skill: parts[skill] for skill in skills if skill in allowed}
    if not trained:
        raise InputError(f"joint needs a composite to train on; add one of {', '.join(allowed)}")
    atomic = dict.fromkeys(part for skill in skills for part in parts.get(skill, [skill]))
    return train_into_file(
        job,
        recipe,
        Material.of_suite(suite, [*atomic, *trained], recipe.limit),
        partial(train, trained),
        method="joint",
        trained_composites=list(trained),
    )


def composite_parts(suite: Suite) -> Parts:
    firsts = (doc for skill in suite.skills for doc in suite.docs(skill, "train", 1, 0))
    return {doc["skill"]: doc["parts"] for doc in firsts if doc.get("parts")}


def training_composites(parts: Parts) -> list[str]:
    """A fixed two thirds. Composites with the same parts have the same mix, so stay together."""
    chosen: set[str] = set()
    for mix in Dice("joint").shuffled(sorted({tuple(sorted(own)) for own in parts.values()})):
        sharing = {skill for skill, own in parts.items() if tuple(sorted(own)) == mix}
        if len(chosen | sharing) <= round(2 * len(parts) / 3):
            chosen |= sharing
    return [skill for skill in parts if skill in chosen]


def composed(parts: Tensor) -> Tensor:
    """`DirectionSet.compose` of `[parts, blocks, width]`, with gradients."""
    return normalize(normalize(parts, dim=-1).sum(dim=0), dim=-1)


def train(
    composites: Parts,
    engine: Engine,
    groups: Groups,
    recipe: Recipe,
    metadata: Metadata,
    done: DirectionSet | None = None,
) -> Iterator[DirectionSet]:
    """The finished set, unless it is `done`. A step takes one batch of every skill in `groups`.

    An atomic skill is steered with its direction, and a composite with the mix of its parts.
    Vectors of zeros have no mix, so the composites run one step behind.
    """
    if done:
        return
    objective, room = Objective(engine, recipe), room_for_replays(engine.model) / len(groups)
    lessons = {skill: objective.lesson(examples, room) for skill, examples in groups.items()}
    atomic = [skill for skill in groups if skill not in composites]
    norms = torch.tensor(metadata.residual_norms, device=engine.model.device)

    def terms(vectors: Tensor, step: int) -> Iterator[Tensor]:
        def under(direction: Tensor, skill: str, batch: int) -> Iterator[Tensor]:
            steering = steering_along(direction, norms, recipe)
            return objective.terms(lessons[skill], batch, steering.edit)

        if step < recipe.steps:
            for row, skill in enumerate(atomic):
                yield from under(vectors[row], skill, step)
        if step > 0:
            for skill, parts in composites.items():
                rows = [atomic.index(part) for part in parts]
                yield from under(composed(vectors[rows]), skill, step - 1)

    vectors = fit_vectors(objective, len(atomic), terms, steps=recipe.steps + 1, label="joint")
    yield DirectionSet(dict(zip(atomic, vectors, strict=True)), metadata)
