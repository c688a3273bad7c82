"""A hash that tells models apart, even two checkpoints that were saved under one name."""

import json
import string
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from accelerate.utils import align_module_device
from torch import Tensor, nn
from transformers import PreTrainedConfig
from xxhash import xxh3_128

from skillbench.models.chat import end_tokens

VERSION = 2

# Fields of a configuration that change no response. The end tokens are hashed from their source.
_BOOKKEEPING = {
    *PreTrainedConfig().to_dict(), "use_cache", "initializer_range", "bos_token_id",
    "eos_token_id", "pad_token_id",
}  # fmt: skip
_SAMPLE_TEXT = f"It 's 12345.678 , isn't it ?\n\n    Ça ﬁnit: ½ × π² 数学 🙂 {string.printable}"


def fingerprint(model: Any, tokenizer: Any) -> str:
    """`2:` and a hash of every weight, the configuration, the tokenizer and the end tokens.

    It leaves out the model's name, and whatever an upgrade of transformers rewrites: the version,
    the names of modules, and fields at their defaults.
    """
    config = model.config
    try:
        defaults = type(config)().to_dict()
    except (TypeError, ValueError):  # a configuration that has none
        defaults = {}
    description = [
        config.model_type,
        _changed_fields(config.to_dict(), defaults),
        _adapter_states(model),
        _tokenizer_facts(tokenizer),
        sorted(end_tokens(model, tokenizer)),
    ]
    digest = xxh3_128(json.dumps(description, sort_keys=True, default=str).encode())
    for module in model.modules():
        with align_module_device(module):  # fetches weights that are offloaded
            for tensor in _tensors(module):
                digest.update(f"{tensor.dtype}{list(tensor.shape)}".encode())
                values = tensor.detach().cpu().contiguous().view(-1)
                digest.update(values.view(torch.uint8).numpy().data)
    return f"{VERSION}:{digest.hexdigest()}"


def _changed_fields(fields: Mapping[str, Any], defaults: Any) -> dict[str, Any]:
    """The fields that differ from their defaults, in nested configurations too."""
    defaults = defaults if isinstance(defaults, dict) else {}
    changed = {}
    for name in fields.keys() - _BOOKKEEPING:
        if isinstance(value := fields[name], dict):
            if inner := _changed_fields(value, defaults.get(name)):
                changed[str(name)] = inner
        elif value != defaults.get(name):
            changed[str(name)] = value
    return changed


def _tensors(module: nn.Module) -> Iterator[Tensor]:
    """A module's own weights, the buffers that a checkpoint saves, and its rotary frequencies.

    Other buffers are caches and masks, which come and go with versions of transformers.
    """
    yield from module.parameters(recurse=False)
    rope = str(getattr(module, "rope_type", ""))
    follows_length = "dynamic" in rope or "longrope" in rope
    for name, buffer in module.named_buffers(recurse=False):
        if name not in module._non_persistent_buffers_set:
            yield buffer
        elif name.endswith("inv_freq") and "original" not in name and not follows_length:
            yield buffer.half()  # they are computed at loading, so their last bits vary by machine


def _adapter_states(model: nn.Module) -> list[Any]:
    """Which of PEFT's adapters act, and how strongly. Their weights do not say."""
    layers: list[Any] = [m for m in model.modules() if hasattr(m, "adapter_layer_names")]
    return [(m.active_adapters, m.disable_adapters, getattr(m, "scaling", None)) for m in layers]


def _tokenizer_facts(tokenizer: Any) -> list[Any]:
    """Its tables, and what it does to a sample. How it stores its rules varies by version."""
    pieces = json.loads(tokenizer.backend_tokenizer.to_str())["model"] if tokenizer.is_fast else {}
    special = {token for token, added in tokenizer.added_tokens_decoder.items() if added.special}
    sample = tokenizer.encode(_SAMPLE_TEXT)
    return [
        tokenizer.get_vocab(),
        pieces.get("merges") or pieces.get("vocab"),  # a unigram model keeps its scores in `vocab`
        sorted(special.union(tokenizer.all_special_ids)),
        tokenizer.bos_token,
        tokenizer.chat_template,
        sample,
        tokenizer.decode(sample),
    ]
