"""The table of other tools' formats. A new format is a row, a reader and a writer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from skillbench.exchange import readers, writers
from skillbench.exchange.containers import GGUF, NPY, NPZ, SAFETENSORS, SVEC, TORCH, Container
from skillbench.interventions.settings import Positions
from skillbench.tasks.inputs.errors import InputError, unknown


@dataclass(frozen=True)
class Format:
    name: str
    container: Container
    read: Callable[[Any, Path], dict[str, readers.Stored]]
    write: Callable[[writers.Export], writers.Files]
    positions: Positions = "all"
    """Where the tool steers."""
    one_block: bool = False
    """Whether the tool steers one block at a time, of the many that it stores."""


FORMATS = {
    row.name: row
    for row in [
        Format("gguf", GGUF, readers.control_vector, writers.gguf),
        Format("lm-eval", TORCH, readers.lm_eval, writers.lm_eval),
        Format("steering-vectors", TORCH, readers.steering_vectors, writers.steering_vectors),
        Format("caa", TORCH, readers.caa, writers.caa, "response", one_block=True),
        Format(
            "persona-vectors",
            TORCH,
            readers.persona_vectors,
            writers.persona_vectors,
            "response",
            one_block=True,
        ),
        Format("aisteer360", SVEC, readers.control_vector, writers.aisteer360, one_block=True),
        Format("pt", TORCH, readers.plain, writers.one_array),
        Format("npy", NPY, readers.plain, writers.one_array),
        Format("npz", NPZ, readers.plain, writers.named_arrays),
        Format("safetensors", SAFETENSORS, readers.plain, writers.named_arrays),
    ]
}


def find_format(name: str) -> Format:
    if name not in FORMATS:
        raise unknown("format", name, FORMATS)
    return FORMATS[name]


def formats_for(path: Path) -> list[Format]:
    """The formats that a file of this name can have."""
    suffix = path.suffix.lower()
    if found := [row for row in FORMATS.values() if suffix in row.container.suffixes]:
        return found
    raise InputError(f"its name shows no format; give --format, one of {', '.join(FORMATS)}")


def recognise(content: Any, path: Path, depth: int | None) -> Format:
    """The format of a file. Only those of PyTorch need more than the suffix to be told apart."""
    first, *others = formats_for(path)
    if not others:
        return first
    if isinstance(content, dict):
        if readers.is_numbered(content) or "layer_activations" in content:
            return FORMATS["steering-vectors"]
        if any(isinstance(value, dict) for value in content.values()):
            return FORMATS["lm-eval"]
    elif readers.CAA_FILE.fullmatch(path.name):
        return FORMATS["caa"]
    elif isinstance(content, Tensor) and content.ndim == 2 and len(content) > 1:
        if depth is None:
            raise InputError(
                f"its {len(content)} rows can be [blocks + 1, width] or [blocks, width]; "
                "give --model, or import it with --format persona-vectors or pt"
            )
        if len(content) == depth + 1:
            return FORMATS["persona-vectors"]
    return FORMATS["pt"]
