"""The header of a direction file, read and rewritten without torch."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors
from pydantic import BaseModel, ValidationError

from skillbench.tasks.inputs.errors import InputError, first_complaint, first_line

_KEY = "skillbench"


class _Data(BaseModel):
    split: str | None = None


class _MethodSettings(BaseModel):
    trained_composites: tuple[str, ...] = ()


class Origin(BaseModel):
    """How some directions were made."""

    method: str | None = None
    method_settings: _MethodSettings = _MethodSettings()
    data: _Data = _Data()


class _Addition(Origin):
    directions: list[str] = []


class Provenance(Origin):
    """The part of the header that says how the directions were made, and what they have seen."""

    tuning: _Data = _Data()
    added: list[_Addition] = []
    low_rank: dict[str, Any] = {}
    """By name, the directions that are low-rank edits. Each is stored as three tensors."""
    names: list[str] = []
    """The file's directions."""

    @classmethod
    def of(cls, header: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(header)
        except ValidationError as error:
            raise InputError(f"the directions' header has a bad {first_complaint(error)}") from None

    @property
    def origins(self) -> list[Origin]:
        return [self, *self.added]

    def splits(self) -> list[str | None]:
        return [self.data.split, self.tuning.split, *(more.data.split for more in self.added)]

    def tensors(self, direction: str) -> list[str]:
        return [f"{direction}.{f}" for f in "RWb"] if direction in self.low_rank else [direction]

    def origin(self, direction: str) -> Origin:
        return next((more for more in self.added if direction in more.directions), self)


def read_provenance(path: Path) -> Provenance:
    try:
        with safetensors.safe_open(path, framework="np") as file:
            provenance = Provenance.model_validate_json((file.metadata() or {})[_KEY])
            factors = {key for name in provenance.low_rank for key in provenance.tensors(name)}
            vectors = [key for key in list(file.keys()) if key not in factors]
            return provenance.model_copy(update={"names": [*vectors, *provenance.low_rank]})
    except (safetensors.SafetensorError, OSError, KeyError, ValueError) as error:
        raise InputError(
            f"{path.name} is not a direction file of SkillBench ({first_line(error)}); "
            "`skillbench directions import` makes one"
        ) from None


def count_parameters(path: Path, directions: Sequence[str]) -> int:
    """The mean number of values in these directions. Zeros steer nothing, and do not count."""
    keys = [key for tensors in map(read_provenance(path).tensors, directions) for key in tensors]
    try:
        with safetensors.safe_open(path, framework="np") as file:
            values = sum(int(np.count_nonzero(file.get_tensor(key))) for key in keys)
        return values // max(len(directions), 1)
    except (safetensors.SafetensorError, TypeError, ValueError) as error:
        raise InputError(
            f"cannot read the directions in {path.name} ({first_line(error)}); submit it again"
        ) from None


def with_header(content: bytes, change: Callable[[Any], Any]) -> bytes:
    """The same tensors under a changed header. If nothing changes, the bytes stay as they are."""
    end = 8 + int.from_bytes(content[:8], "little")
    table = json.loads(content[8:end])
    old = json.loads(table["__metadata__"][_KEY])
    if (new := change(old)) == old:
        return content
    table["__metadata__"][_KEY] = _compact(new)
    header = _compact(table).encode()
    header += b" " * (-len(header) % 8)
    return len(header).to_bytes(8, "little") + header + content[end:]


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
