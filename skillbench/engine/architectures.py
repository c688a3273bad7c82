"""What a model's architecture allows: the fast path, padding, or only one row at a time."""

from typing import Any

from torch import nn

from skillbench.engine.devices import misreads_pooled_attention
from skillbench.models.blocks import find_decoder, text_config

ARCHITECTURES = (
    "gemma", "gemma2", "gemma3", "gemma3_text", "gpt2", "gpt_neox", "granite", "granitemoehybrid",
    "llama", "ministral", "mistral", "mixtral", "olmo2", "olmo3", "phi", "phi3", "qwen2", "qwen3",
    "qwen3_moe", "smollm3",
)  # fmt: skip
"""The `model_type`s that the fast path covers. Each is tested against `generate`."""

MASKING_RECURRENCES = ("granitemoehybrid", "lfm2", "mamba", "qwen3_5_text")
"""The recurrent `model_type`s that keep padding out of their state. Each is tested likewise."""

_RECURRENT_LAYER_TYPES = {"conv", "hybrid", "hybrid_sliding", "linear_attention", "mamba"}


def obstacle(model: Any) -> str | None:
    """Why the fast path cannot serve this model exactly, or `None` if it can."""
    config = text_config(model)
    if (
        model.config.model_type not in ARCHITECTURES
        or "transformers_modules" in type(model).__module__
    ):
        return f"the fast path does not cover its architecture, {model.config.model_type}"
    if is_recurrent(model):
        return "it has recurrent blocks"
    if getattr(config, "use_bidirectional_attention", False):
        return "its attention is not causal"
    if rescales_positions(model):
        return "its position encoding changes with the length of the text"
    if misreads_pooled_attention(model.device):
        return "on MPS the fast path needs torch 2.13 or later"
    return None


def is_recurrent(model: Any) -> bool:
    """Whether any block carries the past in a state or a convolution, not in keys and values.

    transformers has no flag for it. RWKV and xLSTM show it by having no attention heads,
    RecurrentGemma by its convolutions, and most hybrids by their layer types.
    """
    config = text_config(model)
    return (
        not getattr(config, "num_attention_heads", None)
        or not _RECURRENT_LAYER_TYPES.isdisjoint(getattr(config, "layer_types", None) or ())
        or any(isinstance(module, nn.Conv1d) for module in find_decoder(model)[1].modules())
    )


def generates_alone(model: Any) -> bool:
    """Whether a batch could give a row other tokens than it gets alone, as under RWKV."""
    return is_recurrent(model) and text_config(model).model_type not in MASKING_RECURRENCES


def rescales_positions(model: Any) -> bool:
    """Whether the position encoding depends on the length of the longest text in a pass."""
    rope = getattr(text_config(model), "rope_parameters", None) or {}
    by_layer_type = [each for each in rope.values() if isinstance(each, dict)]
    return any(each.get("rope_type") in ("dynamic", "longrope") for each in (rope, *by_layer_type))
