"""From data to a direction set, with a header that says how each direction was made."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

from skillbench.engine import Backend
from skillbench.extraction.corpus import Corpus
from skillbench.extraction.datasets import Dataset, find_datasets
from skillbench.extraction.methods import find_method
from skillbench.interventions.direction_file import Addition, Metadata, TrainingData
from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.settings import Settings, has_scale
from skillbench.models.blocks import parse_layers
from skillbench.models.description import ModelDescription
from skillbench.models.spec import commit_of
from skillbench.tasks.inputs.columns import Columns
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.tables import Data

logger = logging.getLogger(__name__)

_PUBLISHED = {
    "math": ("pca", Settings()),
    "code": ("mean_diff", Settings(alpha=1)),
    "classes": ("mean_diff", Settings()),
}


def extract(
    engine: Backend,
    method: str | None = None,
    *,
    skills: Iterable[str] | None = None,
    data: "Data | None" = None,
    columns: Columns = None,
    limit: int | None = None,
    labelled: bool = False,
    seed: int = 0,
    recommended: Settings | None = None,
    add_to: DirectionSet | None = None,
    revision: str = "main",
    cache: Path | None = None,
    command: str | None = None,
) -> DirectionSet:
    """A direction for each math skill, code pair or class, from the training split.

    `data` is `math`, `code`, `maze`, a folder of code examples, or a user's labelled texts, pairs
    or task, as a file, a pandas frame or a list of dicts. `columns` maps their column names.
    `skills` chooses among the directions. Without `data`, it may mix math skills and code pairs.
    `limit` counts the texts of each group: by default 500 for math, and all of any other data.

    The default method is `pca` for math and `mean_diff` otherwise; code pairs take no other.
    `mean_diff` contrasts a skill or class with all the others, whichever `skills` are asked for.
    In a user's task, it contrasts the questions after solved examples with the questions alone.
    `labelled` names the approach in the text of a code solution.
    `revision` and `command` are only recorded. With `cache`, a killed extraction resumes.
    """
    return extract_from(
        engine,
        find_datasets(data, skills, limit=limit, labelled=labelled, columns=columns),
        method,
        seed=seed,
        recommended=recommended,
        add_to=add_to,
        revision=revision,
        cache=cache,
        command=command,
    )


def extract_from(
    engine: Backend,
    datasets: Sequence[Dataset],
    method: str | None = None,
    *,
    seed: int = 0,
    recommended: Settings | None = None,
    add_to: DirectionSet | None = None,
    revision: str = "main",
    cache: Path | None = None,
    command: str | None = None,
) -> DirectionSet:
    """`extract` on data that is already read, so that bad data is refused before a model loads."""
    recommended, model = recommended or Settings(), engine.description
    _check_recommended(recommended, model.depth)
    for dataset in datasets:
        dataset.check_distinct()
    commit, sets = commit_of(model.name, revision), []
    if add_to is not None:
        _check_room(add_to, datasets, model, commit)
        sets.append(add_to)
    for dataset in datasets:
        usual, published = _PUBLISHED[dataset.kind]
        if dataset.kind == "code" and method not in (None, usual):
            logger.warning("The directions of code pairs are made by %s, not %s.", usual, method)
        chosen = usual if dataset.kind == "code" else method or usual
        if seed and chosen in ("pca", "mean_diff"):
            logger.warning("%s draws nothing at random, so the seed changes nothing.", chosen)
        corpus = Corpus(engine, dataset.groups, cache)
        vectors = find_method(chosen)(corpus, dataset.contrasts, seed)
        if zero := [name for name, vector in vectors.items() if not vector.any()]:
            raise InputError(
                f"{chosen} gives {zero[0]!r} a direction that is zero at every block; "
                "give it texts that differ for the model"
            )
        metadata = Metadata(
            model=model.name,
            revision=commit,
            method=chosen,
            method_settings={
                "limit": max(map(len, dataset.groups.values())),
                "seed": seed,
                "template": dataset.template,
                "dtype": model.dtype,
            },
            data=TrainingData(source=dataset.source, split=dataset.split, sha256=corpus.sha256()),
            command=command,
            residual_norms=corpus.residual_norms(),
            recommended=Settings(**recommended.over(published).complete().model_dump()),
        )
        sets.append(DirectionSet({name: vectors[name] for name in dataset.contrasts}, metadata))
    return reduce(_joined, sets)


def _check_recommended(recommended: Settings, depth: int) -> None:
    if recommended.layers == "auto":
        raise InputError("new directions have no steering layer; `skillbench run concepts` adds it")
    if recommended.operation == "low_rank":
        raise InputError(
            "extraction makes vectors; `skillbench train --method reft` makes low_rank"
        )
    if recommended.scale not in (None, "unit") and not has_scale(recommended.operation):
        raise InputError(f"a scale has no effect under {recommended.operation}; leave it out")
    parse_layers(recommended.complete().layers, depth)


def _check_room(
    old: DirectionSet, datasets: Sequence[Dataset], model: ModelDescription, commit: str | None
) -> None:
    if (old.depth, old.width) != (model.depth, model.width):
        raise InputError(
            f"the set to add to is for {old.depth} blocks of width {old.width}, but the model has "
            f"{model.depth} of width {model.width}; use the model that it was made for"
        )
    made_for, made_at = old.metadata.model, old.metadata.revision
    if made_for and made_for != model.name:
        raise InputError(f"the set to add to was made for {made_for}; use that model")
    if made_at and commit and made_at != commit:
        raise InputError(f"the set to add to was made at revision {made_at}; use that one")
    if taken := [name for dataset in datasets for name in dataset.contrasts if name in old]:
        raise InputError(f"the set to add to already has {', '.join(taken)}; add other directions")


def _joined(old: DirectionSet, new: DirectionSet) -> DirectionSet:
    """The header stays that of `old`, residual norms included, and gains an entry for `new`."""
    addition = Addition(directions=list(new), **dict(new.metadata))
    added = [*(old.metadata.added or []), addition]
    joined = {**old, **new}
    if old.metadata.recommended.operation:  # one that left `add` unsaid would inherit this
        joined |= {
            n: replace(d, recommended=Settings(**d.resolve().stated())) for n, d in new.items()
        }
    return DirectionSet(joined, old.metadata.model_copy(update={"added": added}))
