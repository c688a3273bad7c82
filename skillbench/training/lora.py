"""The `lora` baseline: what changing the weights can do with the examples that a direction saw."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial
from importlib.util import find_spec
from math import ceil
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from pydantic import BaseModel, PositiveInt, ValidationError
from torch import Tensor

from skillbench.engine import Backend, Continuation, Engine
from skillbench.extraction.corpus import digest
from skillbench.interventions.direction_file import Metadata
from skillbench.tasks.inputs.errors import InputError, first_complaint, first_line
from skillbench.tasks.inputs.files import cache_folder, write_whole
from skillbench.tasks.suite import Suite
from skillbench.training.descent import Lesson, descend, frozen
from skillbench.training.examples import Material, tokenised
from skillbench.training.recipe import Recipe
from skillbench.training.replay import unedited

ADAPTER: dict[str, Any] = {"r": 8, "lora_alpha": 16, "target_modules": "all-linear"}
LEARNING_RATE = 1e-3


class Exposure(BaseModel):
    """How much of a skill's training data a direction saw. It has no `steps` if extracted."""

    limit: PositiveInt = Recipe.limit
    batch_size: PositiveInt = Recipe.batch_size
    steps: PositiveInt | None = None
    own_responses: bool = False

    @classmethod
    def of(cls, metadata: Metadata, skill: str) -> "Exposure":
        made = next((a for a in metadata.added or [] if skill in a.directions), metadata)
        try:
            return cls.model_validate(made.method_settings)
        except ValidationError as error:
            raise InputError(
                f"lora cannot tell which examples the direction saw ({first_complaint(error)}); "
                "correct method_settings in its file, or drop the arm"
            ) from None


def check_adaptable(backend: Backend) -> None:
    """Raise unless `adapted` can work, so that a run can fail before its other arms."""
    if find_spec("peft") is None:
        raise InputError("lora needs PEFT; install SkillBench with its extra [lora]")
    if not isinstance(backend, Engine):
        raise InputError("lora needs the weights in this process; drop the arm, or run it locally")
    if getattr(backend.model, "peft_config", None):
        raise InputError("the model already has an adapter; merge it in, or drop the arm lora")


@contextmanager
def adapted(engine: Backend, suite: Suite, skill: str, metadata: Metadata) -> Iterator[Backend]:
    """An engine on the model with an adapter for `skill`. `metadata` is the direction file's.

    The adapter is in a copy of the model that shares its weights, so `engine` is never changed.
    """
    check_adaptable(engine)
    assert isinstance(engine, Engine)
    seen = Exposure.of(metadata, skill)
    material = Material.of_suite(suite, [skill], seen.limit)
    if seen.own_responses:
        material = material.with_own_responses(engine)
    examples = tokenised(engine, material.groups[skill])
    steps = seen.steps or max(Recipe.steps, ceil(len(examples) / seen.batch_size))
    texts = [(each.prompt, each.tokens) for each in examples]
    key = digest([engine.fingerprint, texts, steps, seen.batch_size, ADAPTER, LEARNING_RATE])
    path = cache_folder() / "lora" / f"{key}.safetensors"
    model, weights = _with_adapter(engine.model)
    if not _load(weights, path):
        label = f"LoRA for {skill}" if engine.progress else None
        _fit(model, weights, examples, steps, seen.batch_size, label)
        write_whole(path, safetensors.torch.save(weights))
    yield Engine(model, engine.tokenizer, batch_size=engine.batch_size, progress=engine.progress)


def _with_adapter(model: Any) -> tuple[Any, dict[str, Tensor]]:
    """A copy of `model` with a new adapter, and that adapter's weights, from a fixed seed."""
    from peft import LoraConfig, inject_adapter_in_model

    shared = {id(weight): weight for weight in model.parameters()}
    copy = deepcopy(model, dict(shared))
    with frozen(model), torch.random.fork_rng(devices=[]):  # `frozen` undoes PEFT's own freezing
        torch.default_generator.manual_seed(0)
        try:
            inject_adapter_in_model(LoraConfig(**ADAPTER), copy)
        except ValueError as error:
            raise InputError(
                f"PEFT cannot adapt this model ({first_line(error)}); drop the arm lora"
            ) from None
    weights = {name: weight for name, weight in copy.named_parameters() if id(weight) not in shared}
    for weight in weights.values():
        weight.data = weight.data.float()  # half precision would round small steps away
    return copy, weights


@torch.no_grad()
def _load(weights: Mapping[str, Tensor], path: Path) -> bool:
    """Whether the cache had the adapter. One that is damaged is simply trained again."""
    stored: dict[str, Tensor] = {}
    with suppress(OSError, safetensors.SafetensorError):
        stored = safetensors.torch.load(path.read_bytes())
    if stored.keys() != weights.keys():
        return False
    for name, weight in weights.items():
        weight.copy_(stored[name])
    return True


def _fit(
    model: Any,
    weights: Mapping[str, Tensor],
    examples: Sequence[Continuation],
    steps: int,
    batch_size: int,
    label: str | None,
) -> None:
    lesson = Lesson(model, examples, steps=steps, batch_size=batch_size, blocks=[], positions="all")
    losses = partial(lesson.losses, edit=unedited)
    descend(model, list(weights.values()), losses, steps=steps, rate=LEARNING_RATE, label=label)
