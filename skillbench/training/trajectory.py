"""A folder of `reps` training: for each pair, a direction file for every step."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from typing import Self

import safetensors
import safetensors.torch
from tqdm.auto import tqdm

from skillbench.engine import Engine, open_engine
from skillbench.extraction.corpus import digest
from skillbench.extraction.datasets import CODE_SOURCE
from skillbench.interventions.direction_file import Addition, Metadata, TrainingData
from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.settings import Settings
from skillbench.leaderboard.runs.records import weights_differ
from skillbench.models.blocks import format_layers
from skillbench.tasks.code import items, training
from skillbench.tasks.code.exercises import exercise
from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.inputs.errors import InputError, first_line, unknown
from skillbench.tasks.inputs.files import check_writable, write_whole
from skillbench.tasks.suites import skill_names
from skillbench.training.examples import Example, tokenised
from skillbench.training.header import earlier_work, fingerprint_in, header
from skillbench.training.job import Job, refuse
from skillbench.training.reps import STRENGTH, Recipe, Trainer

logger = logging.getLogger(__name__)

_STATE, _STATE_HEADER = "optimiser.state", {"skillbench_reps": "1"}
_USUAL_STEP, _LONG_STEP = 0.05, 0.5
"""Shares of the residual norm. The default rate on the default model gives about the first."""
_CHECKPOINT = re.compile(r"step-(\d{3}|[1-9]\d{3,})\.safetensors")


def checkpoint_path(folder: Path, step: int) -> Path:
    return folder / f"step-{step:03}.safetensors"


def run(job: Job) -> str:
    refuse(recipe=job.recipe_name, suite=job.suite, columns=job.columns)
    recipe = job.recipe(Recipe)
    source, groups = _examples(job.data, job.skills, recipe.limit)
    for pair in groups:
        check_writable(job.output / pair / _STATE)
    reached, most = recipe.steps * recipe.batch_size, max(map(len, groups.values()))
    if reached < most:
        logger.warning("The steps reach only %d of %d triplets.", reached, most)
    engine = open_engine(job.model)
    for pair, examples in groups.items():
        triplets = list(map(_triplet, examples))
        metadata = _describe(engine, job, recipe, source, triplets)
        if pair == next(iter(groups)):
            _warn_of_a_long_first_step(recipe, metadata, engine.description.width)
        trainer = Trainer(engine.model, [tokenised(engine, t) for t in triplets], recipe)
        _train(job.output / pair, trainer, recipe.steps, metadata, engine.progress)
    return f"steps 0 to {recipe.steps} of {', '.join(groups)} to {job.output}"


@dataclass(frozen=True)
class Trajectories:
    """The checkpoints that one folder holds, for the evolution study."""

    folders: Mapping[str, Path]
    """The folder of each pair."""
    steps: Sequence[int]
    """The steps that all of the pairs have, in order."""

    @classmethod
    def find(cls, folder: Path, pairs: Collection[str] | None = None) -> Self:
        """`folder` is the one that training wrote, or one pair's folder within it."""
        if own := _steps(folder):
            present = dict.fromkeys(DirectionSet.load(checkpoint_path(folder, min(own))), folder)
        else:
            present = {pair: folder / pair for pair in DIRECTIONS if _steps(folder / pair)}
        if missing := [pair for pair in pairs or () if pair not in present]:
            raise InputError(f"{folder} has no checkpoints of {missing[0]}; train it, or drop it")
        folders = {pair: present[pair] for pair in pairs or present}
        steps = sorted(set.intersection(*map(_steps, folders.values()))) if folders else []
        if not any(steps):
            raise InputError(
                f"{folder} has no trained checkpoints; give --directions the folder that "
                "`skillbench train --method reps` wrote"
            )
        return cls(folders, steps)

    def at(self, step: int) -> DirectionSet:
        """Every pair's checkpoint in one set, each with its own settings."""
        sets = {p: DirectionSet.load(checkpoint_path(f, step)) for p, f in self.folders.items()}
        first, *others = sets.values()
        if len(models := {str(each.metadata.model) for each in sets.values()}) > 1:
            raise InputError(
                f"the pairs were trained on {' and '.join(sorted(models))}; choose with --skills"
            )
        fingerprints = [fingerprint_in(each.metadata) for each in sets.values()]
        if any(weights_differ(*two) for two in combinations(fingerprints, 2)):
            raise InputError("the pairs were trained on different weights; choose with --skills")
        added = [Addition(directions=list(each), **dict(each.metadata)) for each in others]
        metadata = first.metadata.model_copy(update={"added": added or None})
        return DirectionSet({pair: each[pair] for pair, each in sets.items()}, metadata)


def _steps(folder: Path) -> set[int]:
    return {int(m[1]) for path in folder.glob("step-*") if (m := _CHECKPOINT.fullmatch(path.name))}


def _examples(
    data: Path | None, skills: Sequence[str] | None, limit: int | None
) -> tuple[str, dict[str, list[training.Example]]]:
    """The name of the data, and each pair's training examples."""
    if data is None:
        pairs = skill_names(skills or DIRECTIONS)
        groups = {pair: training.examples(pair, "train", limit=limit) for pair in pairs}
        return CODE_SOURCE, groups
    examples = training.read_examples(data)
    pair = examples[0].pair
    if others := [name for name in skills or () if name not in (pair, "code")]:
        raise unknown(f"pair of {data}", others[0], [pair])
    if not (own := [example for example in examples if example.split == "train"][:limit]):
        raise InputError(f"{data} has no example of the split train; give some that split")
    return data.resolve().name, {pair: own}


def _triplet(example: training.Example) -> list[Example]:
    """The prompt of the evolution study, answered as it asks."""
    prompt = items.prompt(exercise(example, "a"))
    return [(prompt, f"```python\n{code.strip()}\n```") for code in (example.a, example.b)]


def _describe(
    engine: Engine, job: Job, recipe: Recipe, source: str, triplets: Sequence[list[Example]]
) -> Metadata:
    layers = format_layers(recipe.blocks(engine.description.depth))
    return header(
        engine,
        triplets[0],
        job.model.revision,
        method="reps",
        method_settings=asdict(recipe) | {"layers": layers, "limit": len(triplets), "step": 0},
        data=TrainingData(source=source, split="train", sha256=digest(triplets)),
        command=job.command,
        recommended=Settings(alpha=STRENGTH, scale="raw", layers=layers, positions="response"),
    )


def _warn_of_a_long_first_step(recipe: Recipe, metadata: Metadata, width: int) -> None:
    """The rate is absolute, and models' residual norms differ twentyfold."""
    norms = metadata.residual_norms
    assert norms
    share = recipe.first_push(width) / min(norms[block] for block in recipe.blocks(len(norms)))
    if share > _LONG_STEP:
        logger.warning(
            "The first step adds %.0f%% of this model's residual norm, which may ruin its text. "
            "--learning-rate %.1g would add about %.0f%%.",
            100 * share,
            recipe.learning_rate * _USUAL_STEP / share,
            100 * _USUAL_STEP,
        )


def _train(folder: Path, trainer: Trainer, steps: int, metadata: Metadata, progress: bool) -> None:
    """A step's file is written before the state that says so. A kill between them repeats it."""
    if start := earlier_work(checkpoint_path(folder, 0), metadata):
        metadata = start.metadata
        _resume(trainer, folder / _STATE)
    elif folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder} holds other files and no step 0; name another folder")

    def save(**about: float) -> None:
        settings = metadata.method_settings | {"step": trainer.step, **about}
        stamped = metadata.model_copy(update={"method_settings": settings})
        DirectionSet({folder.name: trainer.vectors()}, stamped).save(
            checkpoint_path(folder, trainer.step)
        )

    if not start:
        save()
    bar = tqdm(desc=folder.name, total=steps, initial=trainer.step, disable=not progress)
    with bar:
        while trainer.step < steps:
            save(loss=(loss := trainer.advance()))
            write_whole(folder / _STATE, safetensors.torch.save(trainer.state(), _STATE_HEADER))
            bar.set_postfix_str(f"loss {loss:.3f}", refresh=False)
            bar.update()


def _resume(trainer: Trainer, path: Path) -> None:
    if not path.exists():
        return
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            if file.metadata() != _STATE_HEADER:
                raise InputError("another format")
            trainer.restore({key: file.get_tensor(key).clone() for key in file.keys()})  # noqa: SIM118
    except (safetensors.SafetensorError, InputError, KeyError, RuntimeError, OSError) as error:
        raise InputError(
            f"cannot resume from {path} ({first_line(error)}); delete it to train from step 0"
        ) from None
