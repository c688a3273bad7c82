"""Changes to a loaded model that leave its weights, and so its fingerprint, as they were."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from skillbench.engine import Engine

_PROBE = "Does the ones column of 47 + 38 produce a carry? It does, as 7 + 8 is 15."
_LIBRARIES = {
    "accelerate", "bitsandbytes", "kernels", "peft", "torch", "transformers",
    "transformers_modules",
}  # fmt: skip
"""The packages whose code does what a model's weights and configuration say."""


@torch.no_grad()
def probe(engine: Engine) -> Tensor:
    """The model's logits after a fixed sentence."""
    tokens = torch.tensor([engine.tokenizer.encode(_PROBE)], device=engine.model.device)
    logits: Tensor = engine.model.eval()(input_ids=tokens, use_cache=False).logits[0, -1]
    return logits.float().cpu()


def same_logits(ours: Tensor, theirs: Tensor) -> bool:
    return ours.shape == theirs.shape and torch.allclose(ours, theirs, atol=1e-3)


def foreign_code(model: nn.Module) -> str | None:
    """The place of the first hook or `forward` that is the user's own, if there is any.

    No probe can vouch for such code: it may act only on later tokens, or read a variable.
    """
    everywhere = nn.modules.module
    if everywhere._global_forward_pre_hooks or everywhere._global_forward_hooks:
        return "every module"
    for name, module in model.named_modules():
        if not all(_LIBRARIES.issuperset(_packages(code)) for code in _code_of(module)):
            return name or "the model itself"
    return None


def _code_of(module: nn.Module) -> Iterator[Callable[..., Any]]:
    yield module.forward
    yield from module._forward_pre_hooks.values()
    yield from module._forward_hooks.values()


def _packages(code: Any) -> Iterator[str]:
    """Where a function, and each one that it wraps, was written.

    `functools.wraps` overwrites a wrapper's `__module__`, but not its globals.
    """
    if isinstance(code, partial):
        yield from _packages(code.func)
    else:
        module = getattr(code, "__globals__", {}).get("__name__", type(code).__module__)
        yield module.partition(".")[0]
    if hasattr(code, "__wrapped__"):
        yield from _packages(code.__wrapped__)
