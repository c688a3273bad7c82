"""The header of a direction file, read and rewritten without torch."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import safetensors
from pydantic import BaseModel

from skillbench.tasks.inputs.errors import InputError, first_line

_KEY = "skillbench"


class _Data(BaseModel):
    source: str | None = None
    split: str | None = None


class Provenance(BaseModel):
    """The part of the header that says what the directions have seen."""

    data: _Data = _Data()
    tuning: _Data = _Data()
    added: list["Provenance"] = []

    def splits(self) -> list[str | None]:
        return [self.data.split, self.tuning.split, *(more.data.split for more in self.added)]


def read_provenance(path: Path) -> Provenance:
    try:
        with safetensors.safe_open(path, framework="np") as file:
            return Provenance.model_validate_json((file.metadata() or {})[_KEY])
    except (safetensors.SafetensorError, OSError, KeyError, ValueError) as error:
        raise InputError(
            f"{path.name} is not a direction file of SkillBench ({first_line(error)}); "
            "`skillbench directions import` makes one"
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
