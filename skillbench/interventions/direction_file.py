"""The safetensors file that holds a set of directions: its header and its tensors.

Version 1 holds a tensor for each direction. Version 2 adds what a reader of version 1 would
misread: a recommended operation other than `add`, and the matrices of low-rank edits.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import safetensors
import safetensors.torch
from pydantic import BaseModel, ConfigDict, Field, field_serializer
from torch import Tensor

from skillbench.interventions.direction import Direction
from skillbench.interventions.low_rank import LowRank
from skillbench.interventions.settings import Settings
from skillbench.tasks.inputs.errors import InputError

FORMAT_VERSION = 2
MAX_FILE_BYTES = 2**30
HEADER_KEY = "skillbench"

_MATRICES = ("R", "W", "b")


class Versioned(BaseModel):
    format_version: int = Field(default=1, ge=1)


class TrainingData(BaseModel):
    source: str
    split: str | None = None
    sha256: str


class Addition(BaseModel):
    """How some directions were made, where the rest of the header describes others."""

    directions: list[str]
    method: str | None = None
    method_settings: dict[str, Any] = {}
    data: TrainingData | None = None
    command: str | None = None


class Metadata(Versioned):
    """The JSON in the file's header."""

    model_config = ConfigDict(frozen=True, extra="allow")

    model: str | None = None
    revision: str | None = None
    method: str | None = None
    method_settings: dict[str, Any] = {}
    data: TrainingData | None = None
    command: str | None = None
    residual_norms: list[Annotated[float, Field(gt=0, allow_inf_nan=False)]] | None = None
    recommended: Settings = Settings()
    tuned: dict[str, Settings] = {}
    """Recommendations for single directions, which take precedence over the set's."""
    expressions: dict[str, str] = {}
    """The directions that an expression made. They keep the length that resulted."""
    # These two are `None` rather than empty, so that a file without them keeps its hash.
    added: list[Addition] | None = None
    steering_layers: dict[str, Annotated[int, Field(ge=0)]] | None = None
    """What `layers=auto` means, by direction."""

    def method_of(self, name: str) -> str | None:
        return next((a.method for a in self.added or [] if name in a.directions), self.method)

    @field_serializer("tuned", mode="wrap")
    def _keep_overrides(self, tuned: dict[str, Settings], dump: Any) -> Any:
        """Where the set recommends another operation, a direction's `add` has to be written."""
        if self.recommended.operation in (None, "add"):
            return dump(tuned)
        return {name: settings.stated() for name, settings in tuned.items()}


class _Placement(BaseModel):
    """Where a low-rank edit belongs. The file holds its matrices at these blocks only."""

    depth: int = Field(ge=1, le=10_000)
    blocks: list[Annotated[int, Field(ge=0)]]


class _Placements(BaseModel):
    low_rank: dict[str, _Placement] = {}


def version_for(directions: Mapping[str, Direction], metadata: Metadata) -> int:
    """The lowest format version under which no reader would misread the set."""
    settings = [metadata.recommended, *metadata.tuned.values()]
    settings += [direction.recommended for direction in directions.values()]
    return 1 if all(each.operation in (None, "add") for each in settings) else 2


def encode(directions: Mapping[str, Direction], metadata: Metadata) -> bytes:
    tensors: list[tuple[str, Tensor]] = []
    placements = {}
    for name, direction in directions.items():
        if direction.low_rank is None:
            tensors.append((name, direction.vectors.contiguous().clone()))
            continue
        placements[name] = {"depth": len(direction.vectors), "blocks": direction.blocks}
        for letter, matrix in zip(_MATRICES, direction.low_rank.matrices, strict=True):
            tensors.append((f"{name}.{letter}", matrix[direction.blocks].contiguous()))
    if len(dict(tensors)) < len(tensors):
        raise InputError("a direction is named like a low-rank edit's .R, .W or .b; rename it")
    header = metadata.model_copy(update={"low_rank": placements} if placements else {})
    return safetensors.torch.save(
        dict(tensors), {HEADER_KEY: header.model_dump_json(exclude_none=True)}
    )


def read(path: Path) -> tuple[dict[str, Tensor | LowRank], Metadata]:
    if not path.is_file():
        raise InputError("there is no such file; check the path")
    if not (size := path.stat().st_size):
        raise InputError("it is empty; copy or extract it again")
    if size > MAX_FILE_BYTES:
        raise InputError("it is over the limit of 1 GiB; split the set")
    with safetensors.safe_open(path, framework="pt") as file:
        header = (file.metadata() or {}).get(HEADER_KEY)
        if header is None:
            raise InputError("it has no SkillBench header; use `skillbench directions import`")
        if (version := Versioned.model_validate_json(header).format_version) > FORMAT_VERSION:
            raise InputError(f"its format version {version} is newer; upgrade SkillBench")
        # Cloned, because a tensor that still maps the file would change when the file does.
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    metadata = Metadata.model_validate_json(header)
    if version == 1:
        return dict(tensors), metadata
    (metadata.model_extra or {}).pop("low_rank", None)  # `encode` writes it anew from the edits
    placements = _Placements.model_validate_json(header).low_rank
    room = MAX_FILE_BYTES // max(1, len(placements))
    edits = {name: _take_low_rank(tensors, name, placements[name], room) for name in placements}
    return {**tensors, **dict(sorted(edits.items()))}, metadata


def _take_low_rank(tensors: dict[str, Tensor], name: str, place: _Placement, room: int) -> LowRank:
    """Remove the edit's matrices from `tensors`, and spread them over all of the model's blocks."""
    matrices = []
    for key in (f"{name}.{letter}" for letter in _MATRICES):
        stored = tensors.pop(key, None)
        blocks = [block for block in dict.fromkeys(place.blocks) if block < place.depth]
        if stored is None or blocks != place.blocks or stored.shape[:1] != (len(blocks),):
            raise InputError(
                f"its tensor {key!r} is missing or does not fit its header; train again"
            )
        if place.depth * stored.shape[1:].numel() * stored.element_size() > room:
            raise InputError("its low-rank edits are over the limit of 1 GiB; split the set")
        matrices.append(stored.new_zeros(place.depth, *stored.shape[1:]))
        matrices[-1][blocks] = stored
    return LowRank(*matrices)
