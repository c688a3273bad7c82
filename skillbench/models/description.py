"""What can be known of a model without holding its weights."""

import platform
from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoModelForCausalLM


@dataclass(frozen=True, kw_only=True)
class ModelDescription:
    """The model that a back end serves, and how it serves it."""

    name: str
    """Its name on the Hub, or its folder."""
    dtype: str
    """Such as `float32`."""
    depth: int
    width: int
    context: int | None
    """The most tokens that it takes, if its configuration says."""
    hardware: str
    fingerprint: str
    """Changes with anything about the model that can change a result."""
    path: str
    """The code that runs it: the engine's `fast` or `plain` path, or another back end's name."""


def hardware_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "cpu":
        return f"{platform.machine()} CPU, {torch.backends.cpu.get_cpu_capability()}"
    return device.type


def weightless_model(config: Any) -> Any:
    """The architecture alone, for a library that wants a model object while others run it."""
    with torch.device("meta"):
        return AutoModelForCausalLM.from_config(config)
