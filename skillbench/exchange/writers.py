"""From what steering adds at each block to what each tool's files hold."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from skillbench.exchange.containers import TORCH
from skillbench.exchange.outline import Outline
from skillbench.exchange.readers import CAA_FILE
from skillbench.tasks.inputs.errors import InputError

logger = logging.getLogger(__name__)

Files = dict[Path, Any]


@dataclass(frozen=True)
class Export:
    named: dict[str, Tensor]
    """By direction, the offsets `[blocks, width]`, strength included."""
    path: Path
    model: Outline | None
    clamp_to: float | None = None
    """If the file is to clamp: to what multiple of each vector, which then holds no strength."""

    @property
    def offsets(self) -> Tensor:
        if len(self.named) > 1:
            raise InputError(
                f"this format holds one direction, not {len(self.named)}; "
                f"choose one, such as --select {next(iter(self.named))}"
            )
        return next(iter(self.named.values()))

    @property
    def by_block(self) -> dict[int, Tensor]:
        """Cloned, because `torch.save` stores the whole tensor behind a view."""
        return {block: row.clone() for block, row in enumerate(self.offsets) if row.any()}

    @property
    def model_type(self) -> str:
        return self.model.model_type if self.model else "unknown"


def gguf(export: Export) -> Files:
    vectors = export.by_block
    if vectors.pop(0, None) is not None:
        if not vectors:
            raise InputError("GGUF has no block 0; choose other --layers or another format")
        logger.warning("GGUF has no block 0, so the file leaves that block unsteered.")
    return {export.path: {"model_type": export.model_type, "directions": vectors}}


def aisteer360(export: Export) -> Files:
    return {export.path: {"model_type": export.model_type, "directions": export.by_block}}


def lm_eval(export: Export) -> Files:
    blocks = export.model.blocks_path if export.model else "layers"

    def hook(vector: Tensor) -> dict[str, Any]:
        action, coefficient = "add", 1.0
        if export.clamp_to is not None:
            action, coefficient = "clamp", export.clamp_to * vector.norm().item()
        fields = {"steering_vector": vector, "steering_coefficient": coefficient, "action": action}
        return fields | {"bias": None, "head_index": None}

    return {export.path: {f"{blocks}.{n}": hook(v) for n, v in export.by_block.items()}}


def steering_vectors(export: Export) -> Files:
    return {export.path: export.by_block}


def caa(export: Export) -> Files:
    """A folder with a file for each block, or one such file."""
    vectors = export.by_block
    if export.path.suffix.lower() not in TORCH.suffixes:
        model = Path(export.model.name).name if export.model else "model"
        return {export.path / f"vec_layer_{n}_{model}.pt": v for n, v in vectors.items()}
    named = CAA_FILE.fullmatch(export.path.name)
    if len(vectors) > 1 or (named and int(named[1]) not in vectors):
        raise InputError(
            f"{export.path.name} cannot hold blocks {list(vectors)}; "
            "name a folder, or choose its one block with --layers"
        )
    return {export.path: vectors.popitem()[1]}


def persona_vectors(export: Export) -> Files:
    return {export.path: torch.nn.functional.pad(export.offsets, (0, 0, 1, 0))}


def one_array(export: Export) -> Files:
    return {export.path: export.offsets}


def named_arrays(export: Export) -> Files:
    return {export.path: export.named}
