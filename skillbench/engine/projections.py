"""Linear layers on a CPU, with their weights laid out once in the order that oneDNN reads them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeGuard

import torch
from torch import Tensor, nn

from skillbench.engine.devices import free_memory

_TYPICAL_ROWS = 128


class PackedProjections:
    """A packed copy of the weights for one run, if the memory for it is there."""

    def __init__(self, model: nn.Module) -> None:
        layers = [module for module in model.modules() if _packable(module)]
        if 3 * sum(layer.weight.nbytes for layer in layers) > free_memory(torch.device("cpu")):
            layers = []
        self._forwards = {
            layer: partial(_project, _pack(layer.weight), layer.bias) for layer in layers
        }

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Shadow each layer's `forward`. The modules, and the hooks on them, stay as they are."""
        for layer, forward in self._forwards.items():
            vars(layer)["forward"] = forward
        try:
            yield
        finally:
            for layer in self._forwards:
                del vars(layer)["forward"]


def _packable(module: nn.Module) -> TypeGuard[nn.Linear]:
    return (
        type(module) is nn.Linear
        and "forward" not in vars(module)  # accelerate's offloading shadows it too
        and type(module.weight) is nn.Parameter  # not quantised or sharded
        and module.weight.is_cpu
        and torch.backends.mkldnn.is_available()
        and not torch.is_autocast_enabled("cpu")
        and (
            module.weight.dtype == torch.float32
            or (
                module.weight.dtype == torch.bfloat16
                and torch.ops.mkldnn._is_mkldnn_bf16_supported()
            )
        )
    )


def _pack(weight: Tensor) -> Tensor:
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), _TYPICAL_ROWS)
    return packed


def _project(packed: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")
    return outputs
