"""The study itself: from directions and held-out texts to what was found."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from skillbench.concepts.balance import Balance, check_balance
from skillbench.concepts.lens import Lens, logit_lens
from skillbench.concepts.projections import Projections, project
from skillbench.concepts.separation import Separation, auroc
from skillbench.concepts.sweep import Sweep, SweepSettings, sweep
from skillbench.engine import Engine
from skillbench.extraction.corpus import text_tokens
from skillbench.extraction.datasets import Dataset, find_datasets, groups_in
from skillbench.extraction.methods import gaussian
from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.selection import Selector
from skillbench.interventions.settings import Settings
from skillbench.leaderboard.runs.records import DRAWS
from skillbench.tasks import math
from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.inputs.errors import InputError


@dataclass(frozen=True)
class Concept:
    separation: Separation
    best_blocks: Sequence[int]
    layer: int
    random_auroc: float
    """The best that a random direction, of either sign, does at the steering layer."""
    balance: Balance
    lens: Lens
    sweep: Sweep | None


@dataclass(frozen=True)
class Findings:
    model: str
    directions: DirectionSet
    """The set that was studied, with its steering layers."""
    concepts: Mapping[str, Concept]
    held_out: Dataset
    projections: Projections
    """Its directions are numbered in the order of `concepts`."""
    last_tokens: Mapping[str, Counter[str]]
    """Of each group's training texts."""
    sweep_settings: SweepSettings | None


def lens_block(depth: int) -> int:
    return 5 * depth // 6


def geometry_block(depth: int) -> int:
    return 2 * depth // 3


def find_splits(
    data: str | os.PathLike[str] | None,
    skills: Iterable[str] | None,
    directions: DirectionSet | None,
    *,
    limit: int | None = None,
    held_out: int | None = None,
) -> tuple[list[Dataset], Dataset]:
    """The training data, and the validation data as one set. `directions` narrows both."""
    if directions is not None and data is None and skills is None:
        skills = [name for name in (*math.SKILLS, *DIRECTIONS) if name in directions]
        if not skills:
            raise InputError("the file has no math or code direction; name its data with --data")
    names = None if skills is None else list(skills)
    train = find_datasets(data, names, limit=limit)
    validation = _as_one(find_datasets(data, names, "validation", limit=held_out))
    if directions is not None:
        missing = [name for name in validation.contrasts if name not in directions]
        if missing and (names or len(missing) == len(validation.contrasts)):
            raise InputError(f"the file has no direction {missing[0]!r}; check --data and --skills")
        kept = {name: rest for name, rest in validation.contrasts.items() if name in directions}
        validation = replace(validation, contrasts=kept)
    if len(validation.groups) < 2:
        raise InputError(f"{validation.source} has only one class; add texts with another label")
    for group, texts in validation.groups.items():
        if len(texts) < 2:
            raise InputError(
                f"{validation.source} has one validation text of {group!r}, and two are needed; "
                "give the class at least 10 texts"
            )
    return train, validation


def _as_one(datasets: Sequence[Dataset]) -> Dataset:
    return replace(
        datasets[0],
        source=" and ".join(dataset.source for dataset in datasets),
        groups={name: texts for d in datasets for name, texts in d.groups.items()},
        contrasts={name: others for d in datasets for name, others in d.contrasts.items()},
    )


def study(
    engine: Engine,
    directions: DirectionSet,
    train: Sequence[Dataset],
    held_out: Dataset,
    sweep_settings: SweepSettings | None = None,
) -> Findings:
    """The model reads only `held_out`. Of the training texts, the last tokens are counted."""
    vectors = {name: directions[name].vectors for name in held_out.contrasts}
    Selector(directions, "own", Settings()).check(engine.model)
    shape, tokenizer = (directions.depth, directions.width), engine.tokenizer
    controls = [gaussian(shape, f"concepts/{draw}") for draw in range(DRAWS)]
    groups, training = groups_in(held_out.contrasts), _as_one(train).groups
    tokens = {g: [text_tokens(tokenizer, text) for text in held_out.groups[g]] for g in groups}
    train_ends = {g: Counter(text_tokens(tokenizer, t)[-1] for t in training[g]) for g in groups}
    held_out_ends = {g: Counter(text[-1] for text in tokens[g]) for g in groups}

    projections = project(engine, tokens, [*vectors.values(), *controls])
    norms, sweeps = directions.metadata.residual_norms or projections.residual_norms(), {}
    if sweep_settings:
        sweeps = sweep(engine, held_out, vectors, controls, norms, sweep_settings)

    concepts = {}
    for number, (name, others) in enumerate(held_out.contrasts.items()):
        separation = projections.separation(number, name, others)
        if not (blocks := directions[name].blocks):
            raise InputError(f"{name!r} is zero at every block; give its classes different texts")
        layer = separation.steering_layer(blocks)
        draws = range(len(vectors), len(vectors) + DRAWS)
        by_chance = [auroc(*projections.sides(draw, name, others))[layer] for draw in draws]
        concepts[name] = Concept(
            separation,
            separation.best_blocks(blocks),
            layer,
            float(max(max(area, 1 - area) for area in by_chance)),
            check_balance(train_ends, held_out_ends, name, others),
            logit_lens(engine, vectors[name][lens_block(directions.depth)]),
            sweeps.get(name),
        )
    chosen = {name: concept.layer for name, concept in concepts.items()}
    layers = (directions.metadata.steering_layers or {}) | chosen
    metadata = directions.metadata.model_copy(
        update={"steering_layers": layers, "residual_norms": norms}
    )
    last_tokens = {
        group: Counter(tokenizer.decode([token]) for token in ends.elements())
        for group, ends in train_ends.items()
    }
    model, studied = engine.model.name_or_path, DirectionSet(directions, metadata)
    return Findings(model, studied, concepts, held_out, projections, last_tokens, sweep_settings)
