"""The table of other tools' formats. A new format is a row, a reader and a writer."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from skillbench.exchange import readers, writers
from skillbench.exchange.containers import GGUF, NPY, NPZ, SAFETENSORS, SVEC, TORCH, Container
from skillbench.interventions.settings import Positions, Settings
from skillbench.tasks.inputs.errors import InputError, unknown

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Format:
    name: str
    container: Container
    read: Callable[[Any, Path], dict[str, readers.Stored]]
    write: Callable[[writers.Export], writers.Files] | None
    positions: Positions = "all"
    """Where the tool steers."""
    one_block: bool = False
    """Whether the tool steers one block at a time, of the many that it stores."""
    counts_inputs: bool = False
    """Whether the tool's layer N is the input of block N, where SkillBench's is its output."""
    settings: Callable[[Any], Settings] = lambda content: Settings()
    """The operation and strength that a file states, where it does more than add its vectors."""
    clamps: bool = False
    """Whether the tool can clamp, as well as add."""


FORMATS = {
    row.name: row
    for row in [
        Format("gguf", GGUF, readers.control_vector, writers.gguf),
        Format(
            "lm-eval",
            TORCH,
            readers.lm_eval,
            writers.lm_eval,
            settings=readers.lm_eval_settings,
            clamps=True,
        ),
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
"""Those that are both read and written."""
_REFUSAL = Format("refusal-direction", TORCH, readers.refusal_direction, None, counts_inputs=True)


def find_format(name: str) -> Format:
    known = FORMATS | {_REFUSAL.name: _REFUSAL}
    if name not in known:
        raise unknown("format", name, known)
    return known[name]


def formats_for(path: Path) -> list[Format]:
    """The formats that a file of this name can have."""
    suffix = path.suffix.lower()
    if formats := [row for row in FORMATS.values() if suffix in row.container.suffixes]:
        return formats
    raise InputError(f"its name shows no format; give --format, one of {', '.join(FORMATS)}")


def recognise(content: Any, path: Path, depth: int | None) -> Format:
    """The format of a file. Only those of PyTorch need more than the suffix to be told apart."""
    first, *others = formats_for(path)
    if not others:
        return first
    if isinstance(content, dict):
        if readers.is_numbered(content) or "layer_activations" in content:
            return FORMATS["steering-vectors"]
        if readers.has_hooks(content):
            return FORMATS["lm-eval"]
    elif readers.CAA_FILE.fullmatch(path.name):
        return FORMATS["caa"]
    elif path.name == readers.REFUSAL_FILE and getattr(content, "ndim", None) == 1:
        if path.with_name(readers.REFUSAL_METADATA).exists():
            return _REFUSAL
        logger.warning(
            "If %s is refusal_direction's, import it with --format %s: its layer N is block N - 1.",
            *(path, _REFUSAL.name),
        )
    elif isinstance(content, Tensor) and content.ndim == 2 and len(content) > 1:
        if depth is None:
            raise InputError(
                f"its {len(content)} rows can be [blocks + 1, width] or [blocks, width]; "
                "give --model, or import it with --format persona-vectors or pt"
            )
        if len(content) == depth + 1:
            return FORMATS["persona-vectors"]
    return FORMATS["pt"]
