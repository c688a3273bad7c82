"""The study itself: from directions and held-out texts to what was found."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from skillbench.concepts.balance import Balance, check_balance
from skillbench.concepts.lens import Lens, logit_lens
from skillbench.concepts.projections import Projections, project
from skillbench.concepts.separation import Separation, auroc
from skillbench.concepts.sweep import Sweep, SweepSettings, sweep
from skillbench.engine import Engine
from skillbench.extraction.corpus import text_tokens
from skillbench.extraction.datasets import Dataset, Source, find_datasets, groups_in, open_source
from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.selection import Selector
from skillbench.interventions.settings import Settings
from skillbench.interventions.steering import Steering
from skillbench.leaderboard.runs.records import DRAWS
from skillbench.tasks import math
from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.inputs.columns import Columns
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.tables import Data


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
    """Its directions are numbered in the order of `concepts`, and their controls follow."""
    last_tokens: Mapping[str, Counter[str]]
    """Of each group's training texts."""
    sweep_settings: SweepSettings | None


def lens_block(depth: int) -> int:
    return 5 * depth // 6


def geometry_block(depth: int) -> int:
    return 2 * depth // 3


def find_splits(
    data: "Data | Source",
    skills: Iterable[str] | None,
    directions: DirectionSet | None,
    *,
    limit: int | None = None,
    held_out: int | None = None,
    columns: Columns = None,
) -> tuple[list[Dataset], Dataset]:
    """The training data, and the validation data as one set. `directions` narrows both."""
    if directions is not None and data is None and skills is None:
        skills = [name for name in (*math.SKILLS, *DIRECTIONS) if name in directions]
        if not skills:
            raise InputError("the file has no math or code direction; name its data with --data")
    names = None if skills is None else list(skills)
    source = open_source(data, columns)
    train = find_datasets(source, names, limit=limit)
    validation = _as_one(find_datasets(source, names, "validation", limit=held_out))
    if directions is not None:
        missing = [name for name in validation.contrasts if name not in directions]
        if missing and (names or len(missing) == len(validation.contrasts)):
            raise InputError(f"the file has no direction {missing[0]!r}; check --data and --skills")
        kept = {name: rest for name, rest in validation.contrasts.items() if name in directions}
        validation = replace(validation, contrasts=kept)
        for name in kept:
            if directions[name].low_rank:
                raise InputError(f"{name!r} is a low-rank edit, which has no axis; study a vector")
            if not directions[name].blocks:
                raise InputError(f"{name!r} is zero at every block; extract it again")
    if len(validation.groups) < 2:
        raise InputError(f"{validation.source} has only one class; add texts with another label")
    for group, texts in validation.groups.items():
        if len(texts) < 2:
            raise InputError(
                f"{validation.source} has one validation text of {group!r}, and two are needed; "
                "give the class at least 10 texts"
            )
    for dataset in train:
        dataset.check_distinct()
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
    Selector(directions, "own", Settings()).check(engine.description)
    tokenizer = engine.tokenizer
    controls = {
        name: [Steering(own).rotated(f"concepts/{name}/{draw}").offsets for draw in range(DRAWS)]
        for name, own in vectors.items()
    }
    groups, training = groups_in(held_out.contrasts), _as_one(train).groups
    tokens = {g: [text_tokens(tokenizer, text) for text in held_out.groups[g]] for g in groups}
    train_ends = {g: Counter(text_tokens(tokenizer, t)[-1] for t in training[g]) for g in groups}
    held_out_ends = {g: Counter(text[-1] for text in tokens[g]) for g in groups}

    projections = project(engine, tokens, [*vectors.values(), *chain(*controls.values())])
    norms, sweeps = directions.metadata.residual_norms or projections.residual_norms(), {}
    if sweep_settings:
        sweeps = sweep(engine, held_out, vectors, controls, norms, sweep_settings)

    concepts = {}
    for number, (name, others) in enumerate(held_out.contrasts.items()):
        separation = projections.separation(number, name, others)
        blocks = directions[name].blocks
        layer = separation.steering_layer(blocks)
        first_control = len(vectors) + number * DRAWS
        draws = range(first_control, first_control + DRAWS)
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
    model, studied = engine.description.name, DirectionSet(directions, metadata)
    return Findings(model, studied, concepts, held_out, projections, last_tokens, sweep_settings)
