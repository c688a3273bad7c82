"""The `likelihood` method: the direction under which the right responses are likeliest.

It is the benchmark's positive control. Each block's vector is held to one share of the residual
norm, so the result composes, and compares with a random direction, like an extracted one.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from tqdm.auto import tqdm

from skillbench.engine import Continuation, Engine, open_engine
from skillbench.extraction.corpus import digest
from skillbench.extraction.datasets import find_datasets
from skillbench.interventions.direction import unit
from skillbench.interventions.direction_set import DirectionSet, Metadata, TrainingData
from skillbench.interventions.settings import Settings
from skillbench.models.blocks import model_shape, parse_layers
from skillbench.tasks import math
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import check_writable
from skillbench.tasks.inputs.labelled import Text
from skillbench.tasks.suites import SUITES, skill_names
from skillbench.training.job import Example, Job, check_positive, earlier_work, header, tokenised
from skillbench.training.replay import Replay, frozen


@dataclass(frozen=True)
class Recipe:
    steps: int = 24
    batch_size: int = 12
    learning_rate: float = 0.3
    """How far the first step moves a vector, as a share of its final length."""
    alpha: float = 0.04
    """Each vector's final length, as a share of its block's residual norm."""
    layers: str | int = "50%"
    limit: int = 96
    """Examples for each direction."""

    def __post_init__(self) -> None:
        check_positive(self, self.steps, self.batch_size, self.learning_rate, self.alpha)


def run(job: Job) -> str:
    """Train into one file, which gains each direction as it is finished."""
    recipe = job.recipe(Recipe)
    check_writable(path := job.output / "directions.safetensors")
    if job.data:
        source, groups = job.data.name, labelled_examples(job.data, job.skills, recipe.limit)
    else:
        source = f"skillset_math v{math.VERSION}"
        groups = math_examples(skill_names(job.skills or math.SKILLS), recipe.limit)
    engine = open_engine(job.model)
    metadata = describe(engine, groups, recipe, source, job.model.revision)
    done = earlier_work(path, metadata)
    metadata = done.metadata if done else metadata.model_copy(update={"command": job.command})
    for directions in train(engine, groups, recipe, metadata, done):
        directions.save(path)
    return f"{len(groups)} directions to {path}"


def math_examples(skills: Iterable[str], limit: int) -> dict[str, list[Example]]:
    """Each skill's first training questions, answered at once in the form that the prompt asks."""
    suite = SUITES["math"]
    assert suite.reply
    return {
        skill: [
            (suite.prompt(doc, "base"), "".join(suite.reply(doc)))
            for doc in suite.docs(skill, "train", limit, 0)
        ]
        for skill in skills
    }


def labelled_examples(
    path: Path, labels: Iterable[str] | None, limit: int
) -> dict[str, list[Example]]:
    """Each label's first training chats, of which the last turn is learnt."""

    def example(chat: Text) -> Example:
        if isinstance(chat, str) or len(chat) < 2 or chat[-1].role != "assistant":
            opening = (chat if isinstance(chat, str) else chat[0].content)[:40]
            raise InputError(
                f"{path} has no response to learn for {opening!r}; give a prompt and a response, "
                "or messages that end with the assistant's"
            )
        return [message._asdict() for message in chat[:-1]], chat[-1].content

    if not path.is_file():
        raise InputError(f"there is no file {path}; name one in CSV or JSON Lines")
    (dataset,) = find_datasets(path, labels, limit=limit)
    return {label: list(map(example, dataset.groups[label])) for label in dataset.contrasts}


def describe(
    engine: Engine, groups: dict[str, list[Example]], recipe: Recipe, source: str, revision: str
) -> Metadata:
    return header(
        engine,
        [example for examples in zip(*groups.values(), strict=False) for example in examples],
        revision,
        method="likelihood",
        method_settings=asdict(recipe) | {"limit": max(map(len, groups.values()))},
        data=TrainingData(source=source, split="train", sha256=digest(groups)),
        recommended=Settings(
            alpha=recipe.alpha, scale="residual", layers=recipe.layers, positions="response"
        ),
    )


def train(
    engine: Engine,
    groups: dict[str, list[Example]],
    recipe: Recipe,
    metadata: Metadata,
    done: DirectionSet | None = None,
) -> Iterator[DirectionSet]:
    """The set so far, each time that it has gained a direction that `done` lacks."""
    vectors = {name: direction.vectors for name, direction in (done or {}).items()}
    rest = [name for name in groups if name not in vectors]
    lengths = recipe.alpha * torch.tensor(metadata.residual_norms)
    with tqdm(
        total=len(rest) * recipe.steps, desc="Training", disable=not engine.progress, smoothing=0
    ) as bar:
        for name in rest:
            examples = tokenised(engine, groups[name])
            for loss, vectors[name] in descend(engine.model, examples, recipe, lengths):
                bar.set_postfix_str(f"{name}, loss {loss:.3f}", refresh=False)
                bar.update()
            yield DirectionSet(vectors, metadata)


def descend(
    model: Any, examples: Sequence[Continuation], recipe: Recipe, lengths: Tensor
) -> Iterator[tuple[float, Tensor]]:
    """Each step's loss and unit directions: Adam from zero, projected onto the unit ball."""
    depth, width = model_shape(model)
    blocks, size = parse_layers(recipe.layers, depth), recipe.batch_size
    vectors = torch.zeros(depth, width, device=model.device, requires_grad=True)
    # Adam moves every coordinate by about its rate, and so a vector by √width times as much.
    optimiser = torch.optim.Adam([vectors], lr=recipe.learning_rate / width**0.5)
    decay = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, total_iters=recipe.steps)
    batches = (Replay(model, examples[i : i + size], blocks) for i in range(0, len(examples), size))

    def add(block: int, hidden: Tensor) -> Tensor:
        return hidden + (lengths[block].item() * vectors[block]).to(hidden)

    with frozen(model):
        for batch in islice(cycle(batches), recipe.steps):
            loss = -batch.logprobs(add).mean()
            if not loss.isfinite():
                raise InputError("the loss is not finite; lower alpha or use float32")
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            decay.step()
            with torch.no_grad():
                vectors /= vectors.norm(dim=1, keepdim=True).clamp(min=1)
            yield loss.item(), unit(vectors.detach().cpu())
