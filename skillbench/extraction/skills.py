"""A direction set for SkillSet-Math, with a header that says how it was made."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from torch import Tensor

from skillbench.blocks import model_shape, parse_layers
from skillbench.directions import DirectionSet, Metadata, TrainingData
from skillbench.engine import Engine
from skillbench.extraction.corpus import Corpus
from skillbench.extraction.methods import mean_diff, pca, random
from skillbench.models import commit_of
from skillbench.settings import Settings
from skillbench.tasks import math
from skillbench.tasks.errors import InputError, unknown
from skillbench.tasks.math.prompts import EXTRACTION_TEMPLATE, extraction_text

Method = Callable[[Corpus, Sequence[str], int], dict[str, Tensor]]
METHODS: dict[str, Method] = {"pca": pca, "mean_diff": mean_diff, "random": random}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    return METHODS[name]


def extract(
    engine: Engine,
    method: str = "pca",
    *,
    skills: Iterable[str] | None = None,
    limit: int = 500,
    seed: int = 0,
    recommended: Settings | None = None,
    revision: str = "main",
    cache: Path | None = None,
    command: str | None = None,
) -> DirectionSet:
    """A direction for each skill, from the first `limit` items of its training split.

    `mean_diff` contrasts a skill with all 33 others, whichever `skills` are asked for.
    `revision` and `command` are only recorded. With `cache`, a killed extraction resumes.
    """
    if limit < 1:
        raise InputError(f"the limit is {limit}; give 1 or more")
    settings = (recommended or Settings()).complete()
    parse_layers(settings.layers, model_shape(engine.model)[0])
    names, model = math.skill_names(skills), engine.model.name_or_path
    groups = {
        name: [extraction_text(item) for item in math.items(name, "train", limit=limit)]
        for name in math.SKILLS
    }
    corpus = Corpus(engine, groups, cache)
    vectors = find_method(method)(corpus, names, seed)
    metadata = Metadata(
        model=model,
        revision=commit_of(model, revision),
        method=method,
        method_settings={
            "limit": min(limit, math.SIZES["train"]),
            "seed": seed,
            "template": EXTRACTION_TEMPLATE,
            "dtype": str(engine.model.dtype).removeprefix("torch."),
        },
        data=TrainingData(
            source=f"skillset_math v{math.VERSION}", split="train", sha256=corpus.sha256()
        ),
        command=command,
        residual_norms=corpus.residual_norms(),
        recommended=Settings(**settings.model_dump()),
    )
    return DirectionSet({name: vectors[name] for name in names}, metadata)
