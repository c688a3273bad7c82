"""From what each tool's file holds to vectors by block. Lengths are kept as they are stored."""

import json
import re
import reprlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from skillbench.defaults import UNNAMED
from skillbench.interventions.settings import Settings
from skillbench.tasks.inputs.errors import InputError

Stored = dict[int, Tensor] | Tensor
"""Vectors by block, a row for every block, or one vector that does not say where it belongs."""

CAA_FILE = re.compile(r"vec_layer_(\d{1,9})_(.*?)(?:\.pth?)?")
REFUSAL_FILE, REFUSAL_METADATA = "direction.pt", "direction_metadata.json"
_KEYS_SHOWN = 4
_NUMBER = re.compile(r"(-?\d{1,18})")
_HOOKPOINT = re.compile(r"(?:(?:model|decoder|language_model)\.)*(?:layers|h|blocks)\.(\d{1,18})")


def is_numbered(content: Any) -> bool:
    return isinstance(content, dict) and all(_NUMBER.fullmatch(str(key)) for key in content)


def has_hooks(content: dict[Any, Any]) -> bool:
    return any(isinstance(hook, dict) and "steering_vector" in hook for hook in content.values())


def control_vector(content: Any, _path: Path) -> dict[str, Stored]:
    if _table(content).get("num_heads") is not None:
        raise _unsupported("it steers single heads (num_heads)")
    return _by_block(_table(content.get("directions")).items())


def lm_eval(content: Any, _path: Path) -> dict[str, Stored]:
    """Each vector times its coefficient. Under `clamp`, the unit vector times its target."""
    hooks = {point: _hook(point, hook) for point, hook in _table(content).items()}
    to_zero = lm_eval_settings(content).alpha == 0  # a row of zeros would lose the direction
    rows = ((p, hook.vector * (1 if to_zero else hook.factor)) for p, hook in hooks.items())
    return _by_block(rows, _HOOKPOINT)


def lm_eval_settings(content: Any) -> Settings:
    """SkillBench has one operation and one α for all blocks, so the hooks must agree on them."""
    hooks = [_hook(point, hook) for point, hook in _table(content).items()]
    if len({hook.action for hook in hooks}) > 1:
        raise InputError("it mixes the actions add and clamp; write a file for each")
    if not any(hook.action == "clamp" for hook in hooks):
        return Settings()
    if len({hook.factor == 0 for hook in hooks}) > 1:
        raise InputError(
            "it clamps to zero at some blocks and not at others; write a file for each"
        )
    return Settings(operation="clamp", alpha=1 if hooks[0].factor else 0)


def steering_vectors(content: Any, _path: Path) -> dict[str, Stored]:
    """`layer_activations`, alone or among the other fields of a `SteeringVector`."""
    if (layer_type := _table(content).get("layer_type", "decoder_block")) != "decoder_block":
        raise _unsupported(f"its layer_type is {reprlib.repr(layer_type)}")
    return _by_block(_table(content.get("layer_activations", content)).items())


def caa(content: Any, path: Path) -> dict[str, Stored]:
    named = CAA_FILE.fullmatch(path.name)
    return _by_block([(named[1], content)]) if named else {UNNAMED: _vector(content, "it")}


def persona_vectors(content: Any, _path: Path) -> dict[str, Stored]:
    """Row 0 belongs to the embedding, which is not a block."""
    if (rows := _numbers(content, "it")).ndim != 2:
        raise InputError(f"its shape {list(rows.shape)} is not [blocks + 1, width]; check --format")
    return {UNNAMED: rows[1:]}


def refusal_direction(content: Any, path: Path) -> dict[str, Stored]:
    """The tool's layer N is the input of block N, which is the output of block N − 1."""
    if not (metadata := path.with_name(REFUSAL_METADATA)).exists():
        return {UNNAMED: _vector(content, "it")}
    try:
        layer = int(json.loads(metadata.read_bytes())["layer"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{metadata.name} beside it names no layer; copy it again") from None
    return _by_block([(block_before(layer), content)])


def block_before(layer: int) -> int:
    if layer < 1:
        raise InputError(f"the tool's layer {layer} is no block's output; use layer 1 or above")
    return layer - 1


def plain(content: Any, _path: Path) -> dict[str, Stored]:
    """One array, or arrays by name. NumPy calls an array that has no name `arr_0`."""
    if is_numbered(content):
        return _by_block(content.items())
    arrays = content if isinstance(content, dict) else {UNNAMED: content}
    if list(arrays) == ["arr_0"]:
        arrays = {UNNAMED: arrays["arr_0"]}
    if isinstance(content, dict) and not all(isinstance(v, Tensor | list) for v in arrays.values()):
        raise InputError(
            f"it holds {_sketch(content)}, which is no format that SkillBench knows; "
            "save the one tensor that you mean, or a dict of tensors by name or by block"
        )
    return {str(name): _numbers(array, reprlib.repr(name)) for name, array in arrays.items()}


class _Hook(NamedTuple):
    action: str
    vector: Tensor
    factor: float


def _hook(point: object, content: Any) -> _Hook:
    where, hook = reprlib.repr(point), _table(content)
    if (action := hook.get("action", "add")) not in ("add", "clamp"):
        raise _unsupported(f"the action at {where} is {reprlib.repr(action)}")
    if hook.get("head_index") is not None:
        raise _unsupported(f"{where} steers a single head (head_index)")
    coefficient = _numbers(hook.get("steering_coefficient", 1), f"the coefficient at {where}")
    if coefficient.numel() != 1:
        raise InputError(f"the coefficient at {where} is not one number; write the file again")
    vector = _vector(hook.get("steering_vector"), f"the steering_vector at {where}")
    if action == "clamp":
        vector = vector / vector.norm()
    if hook.get("bias") is None:
        return _Hook(action, vector, coefficient.item())
    bias = _vector(hook["bias"], f"the bias at {where}")
    if action == "add" or bias.shape != vector.shape:
        raise _unsupported(f"{where} has a bias that lm-eval cannot apply")
    # lm-eval clamps h − bias and adds the bias back, which only moves the target.
    return _Hook(action, vector, (coefficient + bias @ vector).item())


def _by_block(
    entries: Iterable[tuple[Any, Any]], key_pattern: re.Pattern[str] = _NUMBER
) -> dict[str, Stored]:
    vectors: dict[int, Tensor] = {}
    for key, value in entries:
        if not (match := key_pattern.fullmatch(str(key))):
            raise _unsupported(f"{reprlib.repr(key)} does not name a block")
        if (block := int(match[1])) in vectors:
            raise InputError(f"it has two vectors for block {block}; keep one")
        vectors[block] = _vector(value, f"block {block}")
    return {UNNAMED: vectors}


def _vector(value: Any, where: str) -> Tensor:
    if (vector := _numbers(value, where)).ndim != 1:
        raise _unsupported(f"{where} has shape {list(vector.shape)}, as for positions or heads")
    return vector


def _numbers(value: Any, where: str) -> Tensor:
    """In float32, less any leading dimensions of size 1, which are there for broadcasting."""
    try:
        tensor = value if isinstance(value, Tensor) else torch.tensor(value)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        tensor = torch.empty(0)
    dense = tensor.layout == torch.strided and not (tensor.is_meta or tensor.is_quantized)
    if not dense or not tensor.numel() or tensor.is_complex() or tensor.dtype == torch.bool:
        raise InputError(f"{where} is not an array of real numbers; check the file and --format")
    while tensor.ndim > 1 and len(tensor) == 1:
        tensor = tensor[0]
    return tensor.detach().float()


def _sketch(content: Any, levels: int = 3) -> str:
    """Such as `{'calm': {'mean': tensor [32], 'count': int}}`."""
    if isinstance(content, dict) and levels:
        shown = islice(content.items(), _KEYS_SHOWN)
        entries = [f"{reprlib.repr(key)}: {_sketch(value, levels - 1)}" for key, value in shown]
        return "{" + ", ".join(entries + ["…"] * (len(content) > _KEYS_SHOWN)) + "}"
    return (
        f"tensor {list(content.shape)}" if isinstance(content, Tensor) else type(content).__name__
    )


def _table(content: Any) -> dict[Any, Any]:
    if not isinstance(content, dict):
        raise InputError("it has no table of vectors by block; check the file and --format")
    return content


def _unsupported(cause: str) -> InputError:
    return InputError(f"{cause}; give a file with one vector for the output of a whole block")
