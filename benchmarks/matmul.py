"""The yardstick: how fast this machine multiplies by the model's weights, and nothing else."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

import torch
from torch import nn

from skillbench.engine.projections import PackedProjections


def clock() -> float:
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter()


@contextmanager
def counting_flops(model: nn.Module) -> Iterator[list[int]]:
    """Collects the floating-point operations of every call to a linear layer."""
    flops: list[int] = []

    def count(layer: Any, _inputs: object, outputs: torch.Tensor) -> None:
        flops.append(2 * outputs.numel() * layer.in_features)

    with ExitStack() as hooks:
        for layer in _linear_layers(model):
            hooks.enter_context(layer.register_forward_hook(count))
        yield flops


@torch.inference_mode()
def bare_rate(model: Any) -> float:
    """Operations a second: the best over row counts, with and without packed weights."""
    layers, packed, rates = _linear_layers(model), PackedProjections(model), []
    for rows in (128, 512) if model.device.type == "cpu" else (1024, 8192):
        inputs = {m.in_features: torch.randn(rows, m.in_features).to(m.weight) for m in layers}
        for context in (nullcontext, packed.applied, packed.applied):
            with context(), counting_flops(model) as flops:
                start = clock()
                for layer in layers:
                    layer(inputs[layer.in_features])
                rates.append(sum(flops) / (clock() - start))
    return max(rates)


def _linear_layers(model: nn.Module) -> list[nn.Linear]:
    return [module for module in model.modules() if isinstance(module, nn.Linear)]
