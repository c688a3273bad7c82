"""What other tools' files leave unsaid about a model, found without loading its weights."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from skillbench.models.blocks import find_decoder, model_shape


@dataclass(frozen=True)
class Outline:
    name: str
    model_type: str
    depth: int
    width: int
    blocks_path: str
    """Where the blocks are within the base model: `layers`, or `h` for GPT-2."""


def outline_of(
    model: str | nn.Module, revision: str = "main", *, local_files_only: bool = False
) -> Outline:
    built: Any = _without_weights(model, revision, local_files_only)
    blocks = find_decoder(built)[1]
    path = next(name for name, module in built.base_model.named_modules() if module is blocks)
    return Outline(built.name_or_path, built.config.model_type, *model_shape(built), path)


def _without_weights(model: str | nn.Module, revision: str, local_files_only: bool) -> Any:
    if isinstance(model, nn.Module):
        return model
    # Imported here, because a SkillBench file can be read without them.
    from transformers import AutoConfig, AutoModelForCausalLM

    from skillbench.models.spec import loading

    with loading(model), torch.device("meta"):
        config = AutoConfig.from_pretrained(
            model, revision=revision, local_files_only=local_files_only, trust_remote_code=False
        )
        return AutoModelForCausalLM.from_config(config, trust_remote_code=False)
